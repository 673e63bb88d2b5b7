"""Read the times of messages by the same rules as those of files."""

import polars as pl

from stream_eval.inputs.times import read_times
from stream_eval.messages.batch import Batch
from stream_eval.messages.rejection import RefusalError, shorten
from stream_eval.settings import Settings


def time_column(batch: Batch, field: str, series: pl.Series, settings: Settings) -> pl.Series:
    """One field of every record in microseconds. Records whose time is at fault are refused."""
    given = _as_column(batch.column(field))
    times = read_times(given, settings, series, live=True)
    if times.values.null_count() > given.null_count():
        for index in (times.values.is_null() & given.is_not_null()).arg_true():
            fault = None if times.faults is None else times.faults[index]
            fault = fault or f"{shorten(given[index])!r} is not a time"
            batch.reject(index, RefusalError(f"{field}: {fault}"))
    return times.values.alias(field)


def _as_column(cells: list[str | int | float | None]) -> pl.Series:
    types = set(map(type, cells)) - {type(None)}
    if types == {int}:
        return pl.Series(cells, dtype=pl.Int64)
    if types - {str}:
        cells = [None if cell is None else str(cell) for cell in cells]
    return pl.Series(cells, dtype=pl.String)
