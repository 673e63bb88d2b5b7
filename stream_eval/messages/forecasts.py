"""Turn the numbers of predictions into rows: one for a point, one per step for a trajectory."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

import numpy as np
import polars as pl

from stream_eval.arrays import Array, ranges
from stream_eval.messages.batch import Batch
from stream_eval.messages.models import Record
from stream_eval.messages.rejection import RefusalError
from stream_eval.records import Outcome, quantile_column

# Each level is a column of the whole batch, so a sender of random levels must not widen it freely.
_MOST_LEVELS = 1024
_NO_FORECAST = "value: give a value, values or quantiles"

Levels = tuple[float, ...]


def with_forecasts(heads: pl.DataFrame, batch: Batch) -> pl.DataFrame:
    """Add `value`, `offset` and the quantiles to a frame that has one row per record."""
    if not batch.has("values") and not batch.has("quantiles"):
        values = pl.Series("value", batch.column("value"), pl.Float64)
        if values.has_nulls():
            for index in values.is_null().arg_true():
                batch.reject(index, RefusalError(_NO_FORECAST))
        return heads.with_columns(values)

    lengths, by_levels = _shapes(batch)
    starts = np.cumsum(lengths) - lengths
    rows = heads[np.repeat(np.arange(len(lengths)), lengths)]
    if len(rows) > np.count_nonzero(lengths):
        rows = rows.with_columns(offset=ranges(np.zeros_like(lengths), lengths))

    columns: dict[str, Array] = defaultdict(lambda: np.full(len(rows), np.nan))
    columns["value"][:] = np.fromiter(_values(batch.records, lengths.tolist()), float, len(rows))
    for names, members in _admitted(by_levels, batch):
        places = ranges(starts[members], lengths[members])
        tables = [batch.records[index]["quantiles"] for index in members]
        for name, numbers in zip(names, _by_level(tables), strict=True):
            columns[name][places] = numbers
    return rows.with_columns(pl.Series(*column, nan_to_null=True) for column in columns.items())


def _shapes(batch: Batch) -> tuple[Array, dict[tuple[Levels, bool], list[int]]]:
    """Each record's number of rows, and the records that have each set of levels."""
    lengths = []
    by_levels = defaultdict(list)
    for index, record in enumerate(batch.records):
        try:
            steps = _steps(record)
        except RefusalError as refusal:
            batch.reject(index, refusal)
            lengths.append(0)
            continue
        lengths.append(steps or 1)
        if record.get("quantiles"):
            by_levels[tuple(record["quantiles"]), steps > 0].append(index)
    return np.array(lengths, np.int64), by_levels


def _steps(record: Record) -> int:
    """The length of a trajectory, or 0 for a point."""
    value, values, quantiles = record.get("value"), record.get("values"), record.get("quantiles")
    if value is not None and values:
        raise RefusalError("values: give either a value or values, not both")
    forecast = values or value
    if forecast is None and (forecast := next(iter((quantiles or {}).values()), None)) is None:
        raise RefusalError(_NO_FORECAST)
    steps = len(forecast) if isinstance(forecast, list) else 0
    if not quantiles:
        return steps
    if not steps and list in map(type, quantiles.values()):
        raise RefusalError("quantiles: each level of a point forecast must be one number")
    if steps and any(type(at) is float or len(at) != steps for at in quantiles.values()):
        raise RefusalError(f"quantiles: each level of this trajectory must be a list of {steps}")
    return steps


def _values(records: list[Record], lengths: list[int]) -> Iterator[float]:
    """Each row's point forecast; NaN where there are only quantiles."""
    return chain.from_iterable(
        record.get("values") or [np.nan if record.get("value") is None else record["value"]] * rows
        for record, rows in zip(records, lengths, strict=True)
        if rows
    )


def _admitted(
    by_levels: dict[tuple[Levels, bool], list[int]], batch: Batch
) -> Iterator[tuple[list[str], list[int]]]:
    """The columns and records of each usable set of levels, the commonest first."""
    seen: set[str] = set()
    for (levels, _), members in sorted(by_levels.items(), key=lambda item: -len(item[1])):
        names = [quantile_column(level) for level in levels]
        if len({*names, quantile_column(0.0), quantile_column(1.0)}) < len(names) + 2:
            refusal = RefusalError("quantiles: levels must be 1e-9 from each other, 0 and 1")
        elif len(seen.union(names)) > _MOST_LEVELS:
            detail = f"quantiles: past the limit of {_MOST_LEVELS:,} different levels in a batch"
            refusal = RefusalError(detail, Outcome.LIMIT_QUANTILES)
        else:
            seen.update(names)
            yield names, members
            continue
        for index in members:
            batch.reject(index, refusal)


def _by_level(tables: list[Record]) -> Iterator[Array]:
    """For quantile tables of the same levels and shape, each level's numbers end to end."""
    for column in zip(*map(dict.values, tables), strict=True):
        yield np.fromiter(chain.from_iterable(column) if type(column[0]) is list else column, float)
