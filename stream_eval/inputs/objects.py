"""Turn Python objects into columns. A column of mixed types becomes text, to be read by cell."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from itertools import chain
from operator import attrgetter
from types import NoneType
from typing import Any

import numpy as np
import polars as pl

from stream_eval.inputs.cells import NESTED
from stream_eval.inputs.zones import SOME_OFFSET
from stream_eval.timegrid import SECOND

_SEQUENCES = (list, tuple, np.ndarray)
_MOST_KEYS = 1000


def dict_columns(
    rows: Sequence[Mapping[Any, Any]], keys: Iterable[Any], prefix: str = ""
) -> list[pl.Series]:
    columns: dict[str, pl.Series] = {}
    for key in keys:
        for column in to_columns(f"{prefix}{key}", [row.get(key) for row in rows]):
            same = columns.get(column.name)  # the keys 0.5 and "0.5" share a column
            columns[column.name] = (
                column if same is None else pl.select(pl.coalesce(same, column))[:, 0]
            )
    return list(columns.values())


def all_keys(rows: Iterable[Mapping[Any, Any]]) -> list[Any]:
    return list(dict.fromkeys(chain.from_iterable(rows)))


def to_columns(name: str, cells: list[Any]) -> list[pl.Series]:
    """One column, and one more for each key of the cells that are dicts, named `name.key`."""
    types = set(map(type, cells)) - {NoneType}
    if not any(issubclass(one, Mapping) for one in types):
        listed = [issubclass(one, _SEQUENCES) for one in types]
        is_trajectory = name == "values" or name.startswith("quantiles.") or all(listed)
        column = _to_lists(cells) if any(listed) and is_trajectory else _to_column(cells, types)
        return [column.alias(name)]
    nested = [cell if isinstance(cell, Mapping) else {} for cell in cells]
    keys = all_keys(nested)
    if name.lower() == "labels" or len(keys) > _MOST_KEYS:
        return [_to_json(cells).alias(name)]
    stand_in = None if name == "quantiles" else NESTED
    rest = to_columns(name, [stand_in if isinstance(cell, Mapping) else cell for cell in cells])
    return rest + dict_columns(nested, keys, f"{name}.")


def _to_column(cells: list[Any], types: set[type]) -> pl.Series:
    try:
        if not types:
            return pl.Series(dtype=pl.Null).clear(len(cells))
        if types == {str}:
            return pl.Series(cells, dtype=pl.String)
        if types == {int}:
            return pl.Series(cells, dtype=pl.Int64)
        if types <= {int, float, np.float64}:
            return pl.Series(cells, dtype=pl.Float64)
        if types == {date}:
            return pl.Series(cells, dtype=pl.Date)
        if types == {datetime} and (typed := _to_datetimes(cells)) is not None:
            return typed
    except (ArithmeticError, AttributeError, TypeError, ValueError):
        pass  # a null among datetimes, an integer past 64 bits, text that is not Unicode
    return pl.Series([None if cell is None else _to_text(cell) for cell in cells], dtype=pl.String)


def _to_text(cell: Any) -> str:
    if isinstance(cell, (Mapping, *_SEQUENCES)):
        return NESTED
    return str(cell).encode(errors="replace").decode()


def _to_datetimes(cells: list[datetime]) -> pl.Series | None:
    zones = set(map(type, map(attrgetter("tzinfo"), cells)))
    if NoneType in zones:
        return pl.Series(cells, dtype=pl.Datetime("us")) if len(zones) == 1 else None
    seconds = np.fromiter(map(datetime.timestamp, cells), np.float64, len(cells))
    zone = getattr(cells[0].tzinfo, "key", None) or (SOME_OFFSET if cells[0].utcoffset() else "UTC")
    return pl.Series(np.rint(seconds * SECOND).astype(np.int64)).cast(pl.Datetime("us", zone))


def _to_lists(cells: list[Any]) -> pl.Series:
    """A lone number counts as a list of one, so points and trajectories can share a column."""
    cells = [cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in cells]
    lists = [c if isinstance(c, _SEQUENCES) else () if c is None else (c,) for c in cells]
    flat = list(chain.from_iterable(lists))
    items = _to_column(flat, set(map(type, flat)) - {NoneType})
    owners = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    grouped = pl.DataFrame({"owner": owners, "item": items}).group_by("owner").agg("item")
    rows = pl.DataFrame({"owner": np.arange(len(lists))})
    return rows.join(grouped, on="owner", how="left", maintain_order="left")["item"]


def _to_json(cells: list[Any]) -> pl.Series:
    """Few sets of labels recur many times, so each is encoded once."""
    shown = list(map(repr, cells))
    encoded = {text: _dump(cell) for text, cell in dict(zip(shown, cells, strict=True)).items()}
    return pl.Series([encoded[text] for text in shown], dtype=pl.String)


def _dump(cell: Any) -> str | None:
    if isinstance(cell, Mapping):
        return json.dumps({_to_text(key): value for key, value in cell.items()}, default=str)
    return None if cell is None else _to_text(cell)
