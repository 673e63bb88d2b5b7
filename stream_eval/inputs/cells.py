"""What all readers of a column share: missing cells, faults, and work done once per value."""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl

MISSING = (
    *("", "-", "--", "–", "—", ".", "..", "?"),
    *("na", "n/a", "n.a.", "n/e", "#n/a", "<na>", r"\n"),
    *("nan", "nat", "nil", "none", "null", "missing"),
)
NESTED = "(a list or an object)"  # stands for one in a column of plain cells
_QUOTED_LENGTH = 60


class Parsed(NamedTuple):
    """A column's values, null where a cell is missing or at fault."""

    values: pl.Series
    faults: pl.Series | None = None  # why a cell cannot be read; null where it can


def is_text(column: pl.Series) -> bool:
    return column.dtype in (pl.String, pl.Categorical, pl.Enum)


def tidy(column: pl.Series) -> pl.Series:
    """Text without padding or full-width forms, and null for each spelling of "missing"."""
    text = pl.first().cast(pl.String).str.normalize("NFKC").str.strip_chars(' \t\r\n"')
    present = ~text.str.to_lowercase().is_in(MISSING)
    return column.to_frame().select(pl.when(present).then(text)).to_series()


def complaint(cell: pl.Expr, problem: str | pl.Expr) -> pl.Expr:
    """A fault that quotes the start of its cell."""
    problem = pl.lit(problem) if isinstance(problem, str) else problem
    return pl.format("'{}' {}", cell.cast(pl.String).str.head(_QUOTED_LENGTH), problem)


def wrong_type(column: pl.Series, wanted: str, dtype: type[pl.DataType]) -> Parsed:
    """Fault every cell that is not null."""
    fault = pl.when(column.is_not_null()).then(pl.lit(f"holds {column.dtype}, not {wanted}"))
    return Parsed(pl.Series(dtype=dtype).clear(len(column)), any_faults(pl.select(fault)[:, 0]))


def any_faults(faults: pl.Series) -> pl.Series | None:
    return faults if faults.null_count() < len(faults) else None


def per_distinct(column: pl.Series, work: Callable[[pl.Series], pl.DataFrame]) -> pl.DataFrame:
    """Do costly work on each distinct value, and spread its results over the rows."""
    distinct = column.unique(maintain_order=True)
    results = work(distinct).with_columns(_key=distinct)
    rows = column.to_frame("_key")
    spread = rows.join(results, on="_key", how="left", nulls_equal=True, maintain_order="left")
    return spread.drop("_key")
