"""Naive forecasts for each pair, from actuals dated no later than its issue time."""

import numpy as np

from stream_eval.arrays import Columns, Floats, Ints, take
from stream_eval.engine.scoring.pairs import Pairs
from stream_eval.engine.storage.store import Store


def baselines(pairs: Pairs) -> tuple[Floats, Floats]:
    """The naive and the seasonal-naive forecast; NaN where history has none."""
    store, profile = pairs.store, pairs.store.profile
    grid = profile.grid
    horizons = store.tracks.key.take(pairs.tracks)
    issued = pairs.target - pairs.per_pair(store.lead(horizons))
    if "jitter" in store.predictions.columns:
        issued += store.predictions.get("jitter", pairs.position)
    cutoff = np.minimum(issued, grid.shift(pairs.target, -1))
    if profile.delay.count:
        cutoff = grid.before(cutoff, profile.delay)
    # A fixed reach, so that a baseline does not depend on what happens to be retained.
    oldest = cutoff - profile.lookback * profile.step_length
    steps_back = np.maximum(horizons, 1) + grid.steps_in(profile.delay)
    seasons_back = -(-steps_back // profile.season)
    if not grid.regular or profile.delay.unit:  # then `steps_back` is only near the truth
        seasons_back -= 1
    position = pairs.actual_position
    naive = _latest(store, pairs.series, cutoff, oldest, position - pairs.per_pair(steps_back))
    cases = {"series": pairs.series, "target": pairs.target, "position": position}
    cases |= {"cutoff": cutoff, "oldest": oldest}
    return naive, _seasonal(
        store, cases, pairs.per_pair(np.maximum(seasons_back, 1) * profile.season)
    )


def _latest(store: Store, series: Ints, cutoff: Ints, oldest: Ints, guess: Ints) -> Floats:
    held = store.actuals
    at, exact = held.find(series, cutoff, guess)
    value = held.get("value", at)
    blank = np.flatnonzero(np.isnan(value))
    if not len(blank) and exact.all():
        return value
    start = held.start.take(series)
    while len(blank):  # step back over what was not observed
        blank = blank[(at[blank] > start[blank]) & (held.get("time", at[blank]) > oldest[blank])]
        at[blank] -= 1
        value[blank] = held.get("value", at[blank])
        blank = blank[np.isnan(value[blank])]
    value[(at < start) | (held.get("time", at) <= oldest)] = np.nan
    return value


def _seasonal(store: Store, cases: Columns, lag: Ints) -> Floats:
    """Starting `lag` steps before each target, go back a season at a time."""
    value, open_, lag = _at_lag(store, cases, lag)
    while len(open_):
        value[open_], again, lag = _at_lag(store, take(cases, open_), lag)
        open_ = open_[again]
    return value


def _at_lag(store: Store, cases: Columns, lag: Ints) -> tuple[Floats, Ints, Ints]:
    """The actuals at a lag; and the cases that may still find one further back, with their lag."""
    held, profile = store.actuals, store.profile
    series, oldest = cases["series"], cases["oldest"]
    wanted = profile.grid.shift(cases["target"], -lag)
    at, found = held.find(series, wanted, cases["position"] - lag)
    value = held.get("value", at)
    usable = found & (wanted <= cases["cutoff"]) & (wanted > oldest) & ~np.isnan(value)
    failed = np.flatnonzero(~usable)
    value[failed] = np.nan
    earlier = held.get("time", at[failed])
    possible = (at[failed] >= held.start[series[failed]]) & (earlier > oldest[failed])
    again = failed[possible]
    # Leap over gaps; one season short, as calendar seasons vary in length.
    gap = (wanted[again] - earlier[possible]) // (profile.season * profile.step_length)
    return value, again, lag[again] + np.maximum(gap - 1, 1) * profile.season
