"""`--fail-if`: conditions on the scores that make the command fail."""

import re
from dataclasses import dataclass
from functools import reduce
from operator import and_

import polars as pl

from stream_eval.errors import InputError
from stream_eval.inputs.conditions import Condition
from stream_eval.outputs.terminal import format_column
from stream_eval.settings import Settings


@dataclass(frozen=True)
class Gate:
    """Conditions joined by `and`. The gate fails if they all hold on some row."""

    conditions: tuple[Condition, ...]

    @classmethod
    def parse(cls, text: str) -> "Gate":
        return cls(tuple(map(Condition.parse, re.split(r"\s+and\s+", text))))

    def __str__(self) -> str:
        return " and ".join(map(str, self.conditions))

    @property
    def columns(self) -> list[str]:
        return [condition.column for condition in self.conditions]

    def failure(self, scores: pl.DataFrame, keys: list[str], settings: Settings) -> str | None:
        """Where the gate fails. One that applies to no row is an error, and never a pass."""
        holds = {one: one.holds(scores[one.column], settings) for one in self.conditions}
        applies = [
            marks if one.column in keys else scores[one.column].is_not_null()
            for one, marks in holds.items()
        ]
        if not reduce(and_, applies).any():
            raise InputError(f"cannot check '{self}': no row has a value to compare")
        failing = scores.filter(*holds.values())
        if failing.is_empty():
            return None
        first = failing.select(list(dict.fromkeys([*keys, *self.columns]))).head(1)
        cells = ", ".join(f"{column.name} {format_column(column)[0]}" for column in first)
        return f"'{self}' holds on {len(failing):,} of {len(scores):,} rows, first on {cells}"
