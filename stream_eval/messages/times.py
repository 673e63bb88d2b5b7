"""Read the times of messages by the same rules as those of files."""

from types import NoneType

import polars as pl

from stream_eval.inputs.times import read_times
from stream_eval.messages.batch import Batch
from stream_eval.messages.rejection import RefusalError
from stream_eval.settings import Settings

_DTYPES = {str: pl.String, int: pl.Int64, float: pl.Float64}


def time_column(batch: Batch, field: str, series: pl.Series, settings: Settings) -> pl.Series:
    """One field of every record in microseconds. Records whose time is at fault are refused."""
    cells = batch.column(field)
    types = set(map(type, cells))
    column = pl.Series(dtype=pl.Int64).clear(len(cells))
    for form in types - {NoneType}:
        alike = cells if len(types) == 1 else [c if type(c) is form else None for c in cells]
        times = read_times(pl.Series(alike, dtype=_DTYPES[form]), settings, series, live=True)
        column = times.values if len(types) == 1 else column.fill_null(times.values)
        if times.faults is not None:
            for index in times.faults.is_not_null().arg_true():
                batch.reject(index, RefusalError(f"{field}: {times.faults[index]}"))
    return column.alias(field)
