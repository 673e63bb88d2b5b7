"""Naive forecasts for each pair, from actuals dated no later than its issue time."""

import numpy as np

from stream_eval.arrays import Floats, Ints
from stream_eval.engine.scoring.pairs import Pairs
from stream_eval.engine.storage.store import Store


def baselines(pairs: Pairs) -> tuple[Floats, Floats]:
    """The naive and the seasonal-naive forecast; NaN where history has none."""
    store, profile = pairs.store, pairs.store.profile
    grid = profile.grid
    horizons = store.tracks.key.take(pairs.tracks)
    issued = pairs.target - pairs.per_pair(store.lead(horizons))
    if "early" in store.predictions.columns:
        issued -= store.predictions.get("early", pairs.position)
    cutoff = np.minimum(issued, grid.shift(pairs.target, -1))
    if profile.delay.count:
        cutoff = grid.before(cutoff, profile.delay)
    # A fixed reach, so that a baseline does not depend on what happens to be retained.
    oldest = cutoff - profile.lookback * profile.step_length
    steps_back = np.maximum(horizons, 1) + grid.steps_in(profile.delay)
    seasons_back = -(-steps_back // profile.season) - (not grid.regular or bool(profile.delay.unit))
    return (
        _latest(
            store, pairs.series, cutoff, oldest, pairs.actual_position - pairs.per_pair(steps_back)
        ),
        _seasonal(pairs, cutoff, oldest, pairs.per_pair(np.maximum(seasons_back, 1))),
    )


def _latest(store: Store, series: Ints, cutoff: Ints, oldest: Ints, guess: Ints) -> Floats:
    held = store.actuals
    at, start = held.latest(series, cutoff, guess), held.start.take(series)
    value = held.get("value", at)
    blank = np.flatnonzero(np.isnan(value))
    while len(blank):  # step back over what was not observed
        blank = blank[(at[blank] > start[blank]) & (held.get("time", at[blank]) > oldest[blank])]
        at[blank] -= 1
        value[blank] = held.get("value", at[blank])
        blank = blank[np.isnan(value[blank])]
    value[(at < start) | (held.get("time", at) <= oldest)] = np.nan
    return value


def _seasonal(pairs: Pairs, cutoff: Ints, oldest: Ints, seasons: Ints) -> Floats:
    held, profile = pairs.store.actuals, pairs.store.profile
    cycle = profile.season * profile.step_length
    series, target, position = pairs.series, pairs.target, pairs.actual_position
    result, open_ = np.empty(len(pairs)), np.arange(len(pairs))
    while len(open_):
        lag = seasons * profile.season
        wanted = profile.grid.shift(target, -lag)
        at = held.latest(series, wanted, position - lag)
        time, value = held.get("time", at), held.get("value", at)
        possible = (at >= held.start.take(series)) & (time > oldest)
        value[~possible | (time != wanted) | (wanted > cutoff)] = np.nan
        result[open_] = value
        again = np.flatnonzero(np.isnan(value) & possible)
        # Leap over gaps; one short, as calendar seasons vary in length.
        seasons = seasons[again] + np.maximum((wanted[again] - time[again]) // cycle - 1, 1)
        open_, series, target, position, cutoff, oldest = (
            column[again] for column in (open_, series, target, position, cutoff, oldest)
        )
    return result
