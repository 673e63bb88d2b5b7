"""The frames behind one view, which is the fleet or one series. Each has a bounded cost."""

import json
from dataclasses import dataclass

import polars as pl

from stream_eval.tables import Tables

SHOWN_TARGETS = 336
FLOOR_HORIZONS = 48
SLICED_LABELS = 4
_CALENDAR_SLICES = ("hour", "weekday", "month")
_DATA_SLICES = ("load", "extremum", "regime")


@dataclass(frozen=True)
class View:
    series: str | None
    ranking: pl.DataFrame  # a row for each series, the worst first
    scores: pl.DataFrame  # by series and model
    alarms: pl.DataFrame
    parts: pl.DataFrame  # by model and horizon
    overlay: pl.DataFrame

    # Of the first series in the ranking, over its latest targets.
    actuals: pl.DataFrame
    forecasts: pl.DataFrame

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
    def featured(self) -> str:
        return str(self.ranking["series"][0])

    @property
    def sample_note(self) -> str:
        if self.sampled == self.ranking.height:
            return ""
        return f"From a sample of {self.sampled:,} of the {self.ranking.height:,} series."


def read_view(
    tables: Tables,
    window: str,
    series: str | None,
    sample: list[str],
    ranking: pl.DataFrame,
    scores: pl.DataFrame,
    alarms: pl.DataFrame,
) -> View:
    parts = tables.parts(("model", "horizon"), window=window, series=series)
    featured = ranking["series"][0]
    pairs = tables.pairs(window=window, series=featured)
    actuals = _latest_actuals(tables.actuals(window=window, series=featured), pairs)
    uneven = tables.uneven_coverage(window=window, series=sample)
    shared = None
    if uneven:
        shared = tables.scores(
            ("model",), window=window, series=sample, metrics=("n", "mae"), common=True
        )
    has_horizons = (parts.filter(pl.col("horizon") > 0)["n"] > 0).any()
    horizons = range(1, FLOOR_HORIZONS + 1)
    return View(
        series=series,
        ranking=ranking,
        scores=scores,
        alarms=alarms,
        parts=parts,
        overlay=tables.overlay_curve(("model",), window=window, series=series),
        actuals=actuals,
        forecasts=_freshest_forecasts(pairs, actuals),
        sampled=len(sample),
        uneven=uneven,
        shared=shared,
        histogram=tables.error_histogram(window=window, series=sample),
        slices={
            key: tables.parts(("model", key), window=window, series=sample)
            for key in _slice_keys(tables, pairs)
        },
        predictability=tables.predictability(window=window, series=sample),
        scp_history=tables.scp_history(window=window, series=sample),
        floor=None if has_horizons else tables.horizon_curve(horizons, series=sample),
    )


def _latest_actuals(actuals: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """The last ones that were forecast, or just the last ones if none was."""
    targets = pairs.drop_nulls("actual")["target_time"].unique()
    if len(targets):
        actuals = actuals.filter(pl.col("time").is_in(targets.implode()))
    return actuals.sort("time").tail(SHOWN_TARGETS)


def _freshest_forecasts(pairs: pl.DataFrame, actuals: pl.DataFrame) -> pl.DataFrame:
    """One for each model and target: the shortest horizon, a nowcast only if there is no other."""
    return (
        pairs.filter(pl.col("target_time").is_in(actuals["time"].implode()))
        .sort("target_time", pl.col("horizon") < 1, pl.col("horizon").abs(), "issue_time")
        .unique(["model", "target_time"], keep="first", maintain_order=True)
    )


def _slice_keys(tables: Tables, pairs: pl.DataFrame) -> list[str]:
    """The slices that apply, with the record labels that the featured series has."""
    keys = [*_DATA_SLICES]
    if pairs["target_time"].dtype.is_temporal():
        keys += _CALENDAR_SLICES
        if tables.settings and tables.settings.country:
            keys.append("holiday")
    label_sets = pairs["labels"].drop_nulls().head(1000).unique()
    labels = {name for text in label_sets for name in json.loads(text)}
    return keys + sorted(labels - {*keys, *pairs.columns})[:SLICED_LABELS]
