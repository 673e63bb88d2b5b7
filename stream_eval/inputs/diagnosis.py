"""Say why few or no predictions find an actual."""

from difflib import get_close_matches

import numpy as np
import polars as pl

from stream_eval.inputs.layouts import plain
from stream_eval.inputs.names import distinct_names
from stream_eval.inputs.plans import listed
from stream_eval.inputs.steps import duration, neighbours, spacing
from stream_eval.inputs.time_forms import counts_steps
from stream_eval.records import DEFAULT_SERIES
from stream_eval.settings import Settings
from stream_eval.timegrid import DAY, HOUR, Grid, Span

ENOUGH = 0.5  # the share of predictions that should find an actual

_SERIES_SAMPLED = 50
_NAMES_SHOWN = 3
_NAMES_COMPARED = 2000
_WIDEST_UTC_OFFSET = 14 * HOUR


def diagnose(
    predictions: pl.DataFrame | None, actuals: pl.DataFrame | None, settings: Settings
) -> list[str]:
    """Likely causes, one sentence each; none if most predictions find an actual."""
    if predictions is None or predictions.is_empty():
        return []
    if actuals is None or actuals.is_empty():
        return ["there are no actuals"]
    forecast, observed = (set(distinct_names(frame["series"])) for frame in (predictions, actuals))
    few_shared = len(forecast & observed) < ENOUGH * len(forecast)
    causes = _names_differ(forecast, observed) if few_shared else []
    shared = sorted(forecast & observed)[:_SERIES_SAMPLED]
    if shared:
        targets = _times(predictions.rename({"target_time": "time"}), shared)
        compare = _off_step_starts if settings.resample and settings.step else _times_differ
        causes += compare(targets, _times(actuals, shared), settings)
    return causes


def cautions(predictions: pl.DataFrame, actuals: pl.DataFrame, settings: Settings) -> list[str]:
    """What may be amiss even though most predictions find an actual."""
    forecast, observed = (set(distinct_names(frame["series"])) for frame in (predictions, actuals))
    return _names_differ(forecast, observed) + _finer_actuals(actuals, settings)


def _finer_actuals(actuals: pl.DataFrame | None, settings: Settings) -> list[str]:
    """A warning if actuals come several times a step, since a forecast may mean their total."""
    if settings.step is None or settings.resample or counts_steps(settings):
        return []
    step = Span.parse(settings.step)
    earlier, later = neighbours(actuals, "time")
    if not len(earlier) or np.median(later - earlier) > 0.6 * step.length:
        return []
    finer = spacing(earlier, later, Grid(step, settings.timezone or "UTC"))
    return [
        f"actuals come every {finer} but the step is {step}, and only those at a target's exact "
        "time are scored: to score whole steps, set resample (--resample) to sum or mean"
    ]


def _times(records: pl.DataFrame, series: list[str]) -> pl.DataFrame:
    times = records.select("series", "time").filter(pl.col("series").is_in(series)).unique()
    return times.with_columns(pl.col("series").cast(pl.String)).sort("time")


def _names_differ(forecast: set[str], observed: set[str]) -> list[str]:
    def alike(name: str) -> str:
        return plain(name).lstrip("0")

    lone = sorted(forecast - observed)
    if not lone:
        return []
    if {DEFAULT_SERIES} in (forecast, observed):
        return ["only one side names its series: name the column with --map series=COLUMN"]
    cause = f"series names differ: no actuals for {listed(lone, _NAMES_SHOWN)}"
    others = sorted(observed - forecast) or sorted(observed)
    spellings = {alike(name): name for name in others[:_NAMES_COMPARED]}
    if close := get_close_matches(alike(lone[0]), spellings, 1, cutoff=0.9):
        return [f"{cause}; is {lone[0]!r} the actuals' {spellings[close[0]]!r}?"]
    return [f"{cause}; the actuals have {listed(others, _NAMES_SHOWN)}"]


def _off_step_starts(targets: pl.DataFrame, actuals: pl.DataFrame, settings: Settings) -> list[str]:
    """Resampled actuals are dated at the start of their step, wherever their readings lie."""
    grid = Grid(Span.parse(settings.step or ""), settings.timezone or "UTC")
    times = grid.ends_to_starts(targets["time"].to_numpy())
    starts = grid.start(grid.index(times))
    if np.mean(times == starts) >= ENOUGH:
        combined = actuals.with_columns(time=grid.start(grid.index(actuals["time"].to_numpy())))
        return _times_differ(targets.with_columns(time=starts), combined, settings)
    first = int(np.argmax(times != starts))
    target, start = _shown(pl.Series([times[first], starts[first]]), settings)
    weeks = " (weeks run from Monday to Sunday)" if grid.step.unit == "w" else ""
    return [
        f"resample dates each step at its start{weeks}, but a prediction is for {target}, "
        f"within the step that starts at {start}: date predictions at their step's start, "
        "or combine the actuals into your own periods and leave out resample"
    ]


def _times_differ(targets: pl.DataFrame, actuals: pl.DataFrame, settings: Settings) -> list[str]:
    nearest = targets.join_asof(
        actuals.with_columns(nearest="time"),
        on="time",
        by="series",
        strategy="nearest",
        check_sortedness=False,
    )
    offsets = nearest["nearest"] - nearest["time"]
    if (offsets == 0).sum() >= ENOUGH * len(offsets):
        return []
    causes = _finer_actuals(actuals, settings)
    if not counts_steps(settings):
        grid = Grid(Span(1, "mo"), settings.timezone or "UTC")
        edges = [_month_edge(frame, grid) for frame in (targets, actuals)]
        if None not in edges and edges[0] != edges[1]:
            return [
                f"predictions are dated at month {edges[0]} and actuals at month {edges[1]}, "
                "but only equal times are joined: date both the same way"
            ]
        causes += _constant_offset(offsets, settings)
    spans = [_span(frame["time"], settings) for frame in (targets, actuals)]
    return causes or [
        f"few times are shared: predictions are for {spans[0]}, actuals for {spans[1]}"
    ]


def _month_edge(times: pl.DataFrame, grid: Grid) -> str | None:
    dates = pl.Series(grid.to_local(times["time"].to_numpy())).cast(pl.Datetime("us"))
    if (dates.dt.day() == 1).all():
        return "starts"
    return "ends" if (dates.dt.day() == dates.dt.days_in_month()).all() else None


def _constant_offset(offsets: pl.Series, settings: Settings) -> list[str]:
    """Halfway between two actuals either may be the nearest, so sizes are compared, not signs."""
    unmatched = offsets.filter(offsets != 0)
    size, count = unmatched.abs().alias("size").value_counts().sort("count", "size").row(-1)
    step = Span.parse(settings.step).length if settings.step else DAY
    # Daylight saving splits a zone's offset in two. Past a step, the actuals have only run out.
    if count < 0.4 * len(unmatched) or size >= step:
        return []
    side = "after" if (unmatched == size).sum() >= (unmatched == -size).sum() else "before"
    like_a_zone = size % (HOUR // 4) == 0 and size <= _WIDEST_UTC_OFFSET
    hint = ": check each side's time zone, and whether it stamps a step's start or end"
    return [
        f"actuals are at a constant offset, {duration(size)} {side} the target times, "
        f"but only equal times are joined{hint if like_a_zone else ''}"
    ]


def _span(times: pl.Series, settings: Settings) -> str:
    return " to ".join(_shown(times.gather([0, -1]), settings))


def _shown(times: pl.Series, settings: Settings) -> pl.Series:
    if counts_steps(settings):
        return times.cast(pl.String)
    return times.cast(pl.Datetime("us", settings.timezone)).dt.to_string("%F %R")
