"""From a table in any layout to records: one row per prediction and one per actual."""

import polars as pl

from stream_eval.inputs.columns import Cells, number
from stream_eval.inputs.hubverse import pivot_levels
from stream_eval.inputs.loaded import Loaded, merge, skip
from stream_eval.inputs.plans import Forecast, Plan
from stream_eval.records import DEFAULT_MODEL, DEFAULT_SERIES, quantile_column

_PREDICTION_FIELDS = ("series", "model", "issue_time", "horizon", "time", "offset", "labels", "row")
_ACTUAL_FIELDS = ("series", "time", "as_of", "labels", "row")
_HUB_FIELDS = ("output_type", "level")


def to_records(cells: Cells, plan: Plan, *, withdraw: bool) -> Loaded:
    """An empty actual is kept, to withdraw an earlier one, if it has `as_of` or on `withdraw`."""
    parts = [_predictions(cells, forecast) for forecast in plan.forecasts]
    parts += [_actuals(cells, plan, series, withdraw) for series in plan.actuals]
    loaded = merge(parts)
    if len(parts) > 1 and len(
        loaded.skipped
    ):  # a bad time is one fault, however many models share its row
        loaded.skipped = loaded.skipped.unique(maintain_order=True).sort("row", maintain_order=True)
    loaded.clocks, loaded.zones = cells.clocks, cells.zones
    return loaded


def _predictions(cells: Cells, forecast: Forecast) -> Loaded:
    numbers = {quantile_column(level): forecast.levels[level] for level in sorted(forecast.levels)}
    if forecast.value is not None:
        numbers = {"value": forecast.value, **numbers}
    rows, faults = _select(cells, _PREDICTION_FIELDS + _HUB_FIELDS, numbers)
    empty = None
    if all(rows[name].has_nulls() for name in numbers):
        empty = rows.select(pl.all_horizontal(pl.col(list(numbers)).is_null())).to_series()
    rows, skipped = _sift(cells, rows, faults, empty, forecast.columns)
    if "output_type" in rows.columns:
        rows, unsupported = pivot_levels(rows)
        skipped.append(unsupported)
    defaults = {
        "series": _constant(DEFAULT_SERIES),
        "model": _constant(forecast.model or DEFAULT_MODEL),
        "issue_time": pl.lit(None, pl.Int64),
        "value": pl.lit(None, pl.Float64),
    }
    return merge([Loaded(_fill(rows, defaults).rename({"time": "target_time"})), *skipped])


def _actuals(cells: Cells, plan: Plan, series: str | None, withdraw: bool) -> Loaded:
    column = plan.actuals[series]
    numbers = {"value": column} | {
        name: plan.fields[name] for name in plan.fields.keys() & {"price"}
    }
    # Beside predictions, labels describe those: they may differ between the rows of one actual.
    fields = tuple(name for name in _ACTUAL_FIELDS if name != "labels" or not plan.forecasts)
    rows, faults = _select(cells, fields, numbers)
    empty = None
    if rows["value"].has_nulls() and (plan.forecasts or not withdraw):
        empty = rows["value"].is_null()
        empty = empty & rows["as_of"].is_null() if "as_of" in rows.columns else empty
    rows, skipped = _sift(cells, rows, faults, empty, [column])
    if plan.forecasts and plan.fields.keys() & {"issue_time", "horizon", "model"}:
        # Each forecast of a target repeats its actual.
        distinct = rows.lazy().group_by(pl.exclude("row")).agg(pl.max("row"))
        rows = distinct.sort("row").collect(engine="streaming")
    rows = _fill(rows, {"series": _constant(series or DEFAULT_SERIES)})
    return merge([Loaded(actuals=rows), *skipped])


def _select(
    cells: Cells, fields: tuple[str, ...], numbers: dict[str, str]
) -> tuple[pl.DataFrame, list[pl.Series]]:
    sources = {name: name for name in fields if name in cells.values}
    sources |= {name: number(column) for name, column in numbers.items()}
    rows = pl.DataFrame([cells.values[source].alias(name) for name, source in sources.items()])
    faults = [cells.faults[source] for source in cells.faults if source in sources.values()]
    return rows, faults


def _sift(
    cells: Cells,
    rows: pl.DataFrame,
    faults: list[pl.Series],
    empty: pl.Series | None,
    columns: list[str],
) -> tuple[pl.DataFrame, list[Loaded]]:
    """Set aside the rows that are malformed or hold no number."""
    if not faults and empty is None:
        return rows, []
    # A row with nothing in it is empty, whatever its time says. One with a bad number is not.
    unread = [cells.faults[key] for key in ("row", *map(number, columns)) if key in cells.faults]
    no_fault = pl.lit(None, pl.String)
    is_empty = pl.lit(False if empty is None else empty) & pl.coalesce(*unread, no_fault).is_null()
    marks = rows.with_columns(empty=is_empty, fault=pl.coalesce(*faults, no_fault))
    bad = marks.filter(pl.col("fault").is_not_null() & ~pl.col("empty"))
    skipped = [
        skip(bad["row"], "malformed", bad["fault"]),
        skip(marks.filter("empty")["row"], "empty", f"{columns[0].strip()}: no value"),
    ]
    # By row number, because one bad step spoils its whole trajectory.
    return rows.filter(~marks["empty"] & ~rows["row"].is_in(bad["row"].implode())), skipped


def _constant(name: str) -> pl.Expr:
    return pl.lit(name, pl.Categorical)


def _fill(rows: pl.DataFrame, defaults: dict[str, pl.Expr]) -> pl.DataFrame:
    absent = {name: default for name, default in defaults.items() if name not in rows.columns}
    return rows.with_columns(**absent) if absent else rows
