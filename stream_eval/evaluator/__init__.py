"""The Python API: add tables or single records, and read scores at any time."""

from stream_eval.evaluator.account import RejectedRecordsWarning
from stream_eval.evaluator.evaluator import Evaluator

__all__ = ["Evaluator", "RejectedRecordsWarning"]
