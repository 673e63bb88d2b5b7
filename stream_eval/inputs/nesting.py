"""Flatten nested columns: structs to `parent.child`, and trajectories to a row per step."""

import numpy as np
import polars as pl

from stream_eval.arrays import ranges
from stream_eval.inputs.layouts import own_level, plain
from stream_eval.inputs.loaded import FAULT, OFFSET
from stream_eval.inputs.plans import find_column
from stream_eval.records import Kind
from stream_eval.settings import Settings


def needs_flattening(schema: pl.Schema) -> bool:
    names = {"quantiles", "values"}
    return any(dtype.is_nested() or name in names for name, dtype in schema.items())


def flatten(frame: pl.DataFrame, kind: Kind, settings: Settings) -> pl.DataFrame:
    if not needs_flattening(frame.schema):
        return frame
    while structs := [c.name for c in frame if c.dtype == pl.Struct and plain(c.name) != "labels"]:
        frame = frame.unnest(structs, separator=".")
    if kind == "actuals":
        return frame
    frame = _check_levels(frame)
    lists = [c.name for c in frame if own_level(c.name) and c.dtype in (pl.List, pl.Array)]
    values = find_column(settings.map.get("values", "values"), frame.columns)
    if values is not None and frame[values].dtype in (pl.List, pl.Array):
        frame, lists = _as_value(frame, values), ["value", *lists]
    elif values is not None and "value" not in frame.columns:
        frame = frame.rename({values: "value"})
    return _unroll(frame, lists, settings.limits.trajectory) if lists else frame


def _fault(frame: pl.DataFrame, holds: pl.Expr | pl.Series, problem: str) -> pl.DataFrame:
    earlier = [FAULT] if FAULT in frame.columns else []
    return frame.with_columns(
        pl.coalesce(*earlier, pl.when(holds).then(pl.lit(problem))).alias(FAULT)
    )


def _check_levels(frame: pl.DataFrame) -> pl.DataFrame:
    """Fault the rows whose `quantiles` hold anything but levels, and give each level one column."""
    levels: dict[float | None, list[str]] = {}
    for name in frame.columns:
        if name.partition(".")[0] == "quantiles":
            levels.setdefault(own_level(name), []).append(name)
    if bad := levels.pop(None, None):
        filled = pl.any_horizontal(pl.col(bad).is_not_null())
        problem = 'quantiles: the keys must be levels between 0 and 1, as in {"0.1": 38.0}'
        frame = _fault(frame, filled, problem).drop(bad)
    for first, *others in levels.values():
        frame = frame.with_columns(pl.coalesce(first, *others)).drop(others) if others else frame
    return frame


def _as_value(frame: pl.DataFrame, values: str) -> pl.DataFrame:
    """Move trajectories to `value`, where the points among them become lists of one."""
    trajectory = pl.col(values)
    if values != "value" and "value" in frame.columns:
        point = pl.concat_list("value")
        both = trajectory.is_not_null() & pl.col("value").is_not_null()
        frame = _fault(frame, both, "has both value and values")
        trajectory = trajectory.fill_null(pl.when(pl.col("value").is_not_null()).then(point))
    return frame.with_columns(value=trajectory).drop({values} - {"value"})


def _unroll(frame: pl.DataFrame, names: list[str], limit: int) -> pl.DataFrame:
    lists = [c.arr.to_list() if c.dtype == pl.Array else c for c in frame.select(names)]
    lengths = np.array([column.list.len().fill_null(0) for column in lists], dtype=np.int64)
    steps = np.maximum(lengths.max(axis=0), 1)
    uneven = ((lengths != 0) & (lengths != steps)).any(axis=0)
    for column in frame:
        if (own_level(column.name) or column.name == "value") and column.name not in names:
            uneven |= column.is_not_null().to_numpy() & (steps > 1)
    frame = _fault(frame, pl.Series(uneven), "its values and quantiles differ in length")
    too_long = f"has more values than limits.trajectory, which is {limit}"
    frame = _fault(frame, pl.Series(steps > limit), too_long)
    steps[frame[FAULT].is_not_null().to_numpy()] = 1

    rows = np.repeat(np.arange(len(steps)), steps)
    offsets = ranges(np.zeros_like(steps), steps)
    items = []
    for column, length in zip(lists, lengths, strict=True):
        positions = pl.Series((np.cumsum(length) - length)[rows] + offsets)
        flat = column.filter(length > 0).explode()
        items.append(flat.gather(positions.set(pl.Series(length[rows] == 0), None)))
    return frame.drop(names)[rows].with_columns(*items, pl.Series(OFFSET, offsets))
