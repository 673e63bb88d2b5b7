"""Conditions such as `horizon >= 0`, which pick rows of a file or of a table of scores."""

import operator
import re
from dataclasses import dataclass

import polars as pl

from stream_eval.errors import InputError
from stream_eval.inputs.cells import is_text
from stream_eval.inputs.dates import to_iso
from stream_eval.inputs.names import read_names, trim_names
from stream_eval.inputs.numbers import read_numbers
from stream_eval.inputs.times import read_times
from stream_eval.settings import Settings

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONDITION = re.compile(r"\s*([^<>=!]+?)\s*(<=|>=|!=|==?|<|>)\s*([^<>=\s][^<>=]*?)\s*")
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*")


@dataclass(frozen=True)
class Condition:
    column: str
    sign: str
    value: str

    @classmethod
    def parse(cls, text: str) -> "Condition":
        """
        >>> Condition.parse("skill < 0")
        Condition(column='skill', sign='<', value='0')
        """
        match = _CONDITION.fullmatch(text)
        if not match:
            raise InputError(f"{text!r} is not a condition such as 'skill < 0' or 'site = north'")
        return cls(*match.groups())

    def __str__(self) -> str:
        return f"{self.column} {self.sign} {self.value}"

    def holds(self, column: pl.Series, settings: Settings) -> pl.Series:
        """Whether it holds for each cell; null where a cell cannot be compared."""
        ordering = _ORDERINGS.get(self.sign)
        values = pl.Series([self.value] if ordering else re.split(r"\s*,\s*", self.value))
        if _DATE.fullmatch(self.value):
            column = to_iso([column], settings.date_order)[0] if is_text(column) else column
            column, values = (read_times(one, settings).values for one in (column, values))
        elif ordering or column.dtype.is_numeric():
            column = read_numbers([column], settings.decimal)[0].values
            values = values.cast(pl.Float64, strict=False).fill_nan(None)
        else:
            column = trim_names(read_names(column).values).cast(pl.String)
        if values.has_nulls():
            raise InputError(f"'{self}' needs a number or a date such as 2026-03-01")
        if ordering:
            result: pl.Series = ordering(column, values.item())
            return result
        among = column.is_in(values.implode(), nulls_equal=True)
        return ~among if self.sign == "!=" else among
