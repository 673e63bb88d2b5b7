"""The records of one batch that fit the model, read by column."""

from itertools import repeat
from typing import Any

import numpy as np

from stream_eval.messages.models import Record
from stream_eval.messages.rejection import RefusalError, Rejection


class Batch:
    def __init__(self, records: list[Record], rejections: dict[int, Rejection]) -> None:
        self.records = records
        self.rejections = rejections  # by message
        everything = np.arange(len(records) + len(rejections), dtype=np.uint32)
        self.messages = np.delete(everything, list(rejections))  # where each record came from
        self._fields: set[str] = set().union(*records)

    def has(self, field: str) -> bool:
        return field in self._fields

    def column(self, field: str) -> list[Any]:
        return list(map(dict.get, self.records, repeat(field)))

    def reject(self, index: int, refusal: RefusalError) -> None:
        """Refuse a record. Its first fault is the one reported."""
        message = int(self.messages[index])
        self.rejections.setdefault(message, refusal.of(message))
