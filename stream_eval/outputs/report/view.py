"""The frames behind one view, which is the fleet or one series. Each has a bounded cost."""

import re
from contextlib import suppress
from dataclasses import dataclass

import polars as pl

from stream_eval.errors import InputError
from stream_eval.tables import Tables

_SHOWN_TARGETS = 336
_FLOOR_HORIZONS = range(1, 49)
_SLICES = ("hour", "weekday", "month", "holiday", "load", "extremum", "regime")
_SLICED_LABELS = 4
# Labels that a table cannot have as a column: polars would read a pattern, or the name would clash.
_NO_COLUMN = re.compile(r"|\s.*|.*\s|\*|\^.*\$|horizon_(min|mean|max)", re.DOTALL)


@dataclass(frozen=True)
class Scope:
    series: str | None  # None for the fleet
    window: str
    windows: list[str]
    partial: bool  # whether settings can leave some of its series without this window
    ranking: pl.DataFrame  # a row for each series, the worst first
    scores: pl.DataFrame  # by series and model
    alarms: pl.DataFrame

    @property
    def featured(self) -> str:
        return str(self.ranking["series"][0])


@dataclass(frozen=True)
class View:
    scope: Scope
    skipped: list[str]  # series whose pairs are too many to visit
    parts: pl.DataFrame  # by model and horizon

    # Of the featured series, over its latest targets.
    actuals: pl.DataFrame
    forecasts: pl.DataFrame

    harder: pl.DataFrame  # a fleet's first series whose data got harder: its SCP over time

    # Of a sample of the series.
    sampled: int
    uneven: list[str]
    shared: pl.DataFrame | None  # scores on the pairs that all models have, if that differs
    histogram: pl.DataFrame
    slices: dict[str, pl.DataFrame]
    predictability: pl.DataFrame
    scp_history: pl.DataFrame
    floor: pl.DataFrame | None  # only when there are no horizons to take it from

    @property
    def sample_note(self) -> str:
        everyone = self.scope.ranking.height
        if self.sampled == everyone:
            return ""
        return f"From a sample of {self.sampled:,} of the {everyone:,} series."


def read_view(tables: Tables, scope: Scope, sample: list[str], too_long: frozenset[str]) -> View:
    """The pairs of the series that are `too_long` are not visited."""
    window = scope.window
    visited = [name for name in sample if name not in too_long]
    parts = tables.parts(("model", "horizon"), window=window, series=scope.series)
    pairs = tables.pairs(window=window, series=list({scope.featured} - too_long))
    actuals = _latest_actuals(tables.actuals(window=window, series=scope.featured), pairs)
    shared = None
    if uneven := tables.uneven_coverage(window=window, series=visited):
        shared = tables.scores("model", window=window, series=visited, metrics="n,mae", common=True)
    has_horizons = parts.filter(pl.col("horizon") > 0)["n"].sum() > 0
    harder = scope.ranking.filter(pl.col("alarms").list.contains("predictability"))["series"]
    harder_names = harder.head(1).to_list() if scope.series is None else []
    return View(
        scope=scope,
        skipped=sorted(too_long & {scope.featured, *sample}),
        parts=parts,
        actuals=actuals,
        forecasts=_freshest_forecasts(pairs, actuals),
        harder=tables.scp_history(window=window, series=harder_names),
        sampled=len(sample),
        uneven=uneven,
        shared=shared,
        histogram=tables.error_histogram(window=window, series=visited),
        slices=_slices(tables, window, visited),
        predictability=tables.predictability(window=window, series=sample),
        scp_history=tables.scp_history(window=window, series=sample),
        floor=None if has_horizons else tables.horizon_curve(_FLOOR_HORIZONS, series=sample),
    )


def _latest_actuals(actuals: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """The last ones that were forecast, or just the last ones if none was."""
    targets = pairs.drop_nulls("actual")["target_time"].unique()
    if len(targets):
        actuals = actuals.filter(pl.col("time").is_in(targets.implode()))
    return actuals.sort("time").tail(_SHOWN_TARGETS)


def _freshest_forecasts(pairs: pl.DataFrame, actuals: pl.DataFrame) -> pl.DataFrame:
    """One for each model and target: the shortest horizon, a nowcast only if there is no other."""
    return (
        pairs.filter(pl.col("target_time").is_in(actuals["time"].implode()))
        .sort("target_time", pl.col("horizon") < 1, pl.col("horizon").abs(), "issue_time")
        .unique(["model", "target_time"], keep="first", maintain_order=True)
    )


def _slices(tables: Tables, window: str, sample: list[str]) -> dict[str, pl.DataFrame]:
    labels = sorted(name for name in tables.label_names if not _NO_COLUMN.fullmatch(name))
    slices = {}
    for key in (*_SLICES, *labels[:_SLICED_LABELS]):
        # Some do not apply: the calendar to step numbers, or holidays without a country.
        with suppress(InputError):
            by = ("model", key)
            slices[key] = tables.scores(by, window=window, series=sample, metrics="n,mae,bias")
    return slices
