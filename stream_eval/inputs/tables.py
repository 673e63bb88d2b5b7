"""Read a table held in Python: polars, pandas, Arrow, a list of dicts or one dict."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import polars as pl

from stream_eval.errors import InputError
from stream_eval.inputs.ambiguities import refuse_hidden_key
from stream_eval.inputs.columns import Dialect, parse_columns, plan_for
from stream_eval.inputs.derived import date_with_time, issue_from_horizons, mapped_columns
from stream_eval.inputs.loaded import RIDERS, ROW, Loaded, merge, skip
from stream_eval.inputs.nesting import flatten
from stream_eval.inputs.objects import dict_columns, to_columns
from stream_eval.inputs.plans import no_such_column
from stream_eval.inputs.reshape import to_records
from stream_eval.inputs.times import check_clocks
from stream_eval.inputs.wording import as_keywords, errors_in_keywords
from stream_eval.records import Kind
from stream_eval.settings import Settings

__all__ = ["Loaded", "read_table"]


@errors_in_keywords()
def read_table(table: Any, kind: Kind, settings: Settings) -> Loaded:
    """Bad rows are skipped. A frame that cannot be understood at all raises `InputError`."""
    if isinstance(table, Mapping):
        table = [table]
    if isinstance(table, list | tuple):
        return _read_dicts(table, kind, settings)
    frame = _to_frame(table)
    if frame.is_empty():
        return Loaded()
    loaded = _read_frame(frame.with_row_index(ROW), kind, settings, Dialect())
    check_clocks(loaded.clocks, settings)
    return loaded


def _read_frame(frame: pl.DataFrame, kind: Kind, settings: Settings, dialect: Dialect) -> Loaded:
    frame = flatten(frame, kind, settings)
    frame = frame.with_columns(mapped_columns(frame.columns, settings)) if settings.map else frame
    if joined := date_with_time(frame):
        frame = frame.with_columns(joined[0]).drop(joined[1])
    plan = plan_for(frame, kind, settings, dialect.infer)
    for name in ("series", "model", "issue_time", "horizon") if plan.forecasts else ("series",):
        if settings.map.get(name) and name not in plan.fields:
            raise no_such_column(settings.map[name], [c for c in frame.columns if c not in RIDERS])
    if dialect.infer:  # dicts mean what each would mean alone
        refuse_hidden_key(frame, plan, settings)
    loaded = to_records(parse_columns(frame, plan, settings, dialect), plan, withdraw=True)
    issue_from_horizons(loaded, settings.step, settings.overrides, settings.timezone)
    return loaded


def _to_frame(table: Any) -> pl.DataFrame:
    if isinstance(table, pl.DataFrame):
        return table
    if isinstance(table, pl.LazyFrame):
        return table.collect()
    if hasattr(table, "reset_index"):
        return _from_pandas(table)
    if hasattr(table, "__arrow_c_stream__"):
        return pl.DataFrame(table)
    raise InputError(
        f"expected a polars, pandas or Arrow table, or dicts, not {type(table).__name__}"
    )


def _from_pandas(table: Any) -> pl.DataFrame:
    """Column by column, so that mixed objects, or the lack of pyarrow, stop nothing."""
    if table.ndim == 1 or any(table.index.names) or table.index.dtype.kind != "i":
        table = table.reset_index(drop=set(table.index.names) <= set(getattr(table, "columns", ())))
    columns = [one for name, column in table.items() for one in _from_series(str(name), column)]
    if len({column.name for column in columns}) < len(columns):
        raise InputError("two columns of the table, or of its index, have the same name")
    return pl.DataFrame(columns)


def _from_series(name: str, column: Any) -> list[pl.Series]:
    if str(column.dtype).startswith("period"):
        column = column.dt.to_timestamp()
    if column.dtype != object:
        with suppress(ImportError):
            return [pl.Series(name, column)]
    return to_columns(name, column.astype(object).where(column.notna(), None).tolist())


def _read_dicts(records: Sequence[Any], kind: Kind, settings: Settings) -> Loaded:
    """Dicts with the same keys are read together, so each means what it would mean alone."""
    tables = _by_keys(records)

    def read(live: bool) -> Loaded:
        dialect = Dialect(infer=False, live=live)
        return merge(_read_or_skip(table, kind, settings, dialect) for table in tables)

    # How dicts are batched is chance, so their order cannot tell a repeated hour apart.
    loaded = read(live=settings.timezone is not None)
    if {"instant", "wall"} <= loaded.clocks:
        loaded = read(live=True)
    if len(tables) > 1:
        loaded.predictions, loaded.actuals = (
            None if frame is None else frame.sort("row", maintain_order=True)
            for frame in (loaded.predictions, loaded.actuals)
        )
        loaded.skipped = loaded.skipped.sort("row", maintain_order=True)
    return loaded


def _by_keys(records: Sequence[Any]) -> list[pl.DataFrame]:
    if set(map(type, records)) == {dict} and set(map(len, records)) == {len(set().union(*records))}:
        return [pl.DataFrame(dict_columns(records, records[0])).with_row_index(ROW)]
    shapes: dict[tuple[Any, ...], list[int]] = {}
    for row, record in enumerate(records):
        shapes.setdefault(tuple(record) if isinstance(record, Mapping) else (), []).append(row)
    return [
        pl.DataFrame(
            [pl.Series(ROW, rows, pl.UInt32), *dict_columns([records[row] for row in rows], keys)]
        )
        for keys, rows in shapes.items()
    ]


def _read_or_skip(table: pl.DataFrame, kind: Kind, settings: Settings, dialect: Dialect) -> Loaded:
    if table.width == 1:
        return skip(table[ROW], "malformed", "is not a dict of fields")
    try:
        return _read_frame(table, kind, settings, dialect)
    except InputError as error:
        return skip(table[ROW], "malformed", as_keywords(str(error)))
