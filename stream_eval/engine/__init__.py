"""The columnar core: it joins, windows and settles records, and does no I/O."""

from stream_eval.engine.engine import Engine, Receipt

__all__ = ["Engine", "Receipt"]
