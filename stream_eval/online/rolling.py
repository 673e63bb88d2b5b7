"""Roll a forecast origin over a series: learn one value, forecast from there, and repeat."""

from collections.abc import Callable, Iterable
from typing import Protocol, TypeAlias, runtime_checkable

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from stream_eval.arrays import Floats
from stream_eval.errors import InputError
from stream_eval.spectral.arguments import as_floats


@runtime_checkable
class Learner(Protocol):
    """The verbs of a River forecaster."""

    def learn_one(self, y: float, /) -> object: ...

    def forecast(self, horizon: int, /) -> ArrayLike: ...


# Or a plain function of the history so far and the horizon.
Forecaster: TypeAlias = Learner | Callable[[Floats, int], ArrayLike]


def roll(forecaster: Forecaster, values: Floats, origins: range, horizon: int) -> Floats:
    """[origin, step ahead]. Each forecast has seen the values up to its origin, and no later one.

    A learner sees all the values, so that a second call can go on where this one ends.
    """
    if isinstance(forecaster, Learner):
        forecasts = _learn_and_forecast(forecaster, values, origins, horizon)
    elif callable(forecaster):
        history = values.view()
        history.flags.writeable = False
        forecasts = (forecaster(history[: origin + 1], horizon) for origin in origins)
    else:
        raise InputError(
            "a forecaster has the methods learn_one(y) and forecast(horizon), or is a function "
            f"of (history, horizon); a {type(forecaster).__name__} is neither"
        )
    trajectories = np.empty((len(origins), horizon))
    for row, forecast in enumerate(forecasts):
        trajectories[row] = _checked(forecast, origins[row], horizon)
    return trajectories


def as_rows(trajectories: Floats, origins: range) -> pl.DataFrame:
    """One row per value: its `origin`, its `offset` from the first step ahead, and the `value`."""
    count, horizon = trajectories.shape
    return pl.DataFrame(
        {
            "origin": np.repeat(np.array(origins, dtype=np.int64), horizon),
            "offset": np.tile(np.arange(horizon), count),
            "value": trajectories.ravel(),
        }
    )


def _learn_and_forecast(
    learner: Learner, values: Floats, origins: range, horizon: int
) -> Iterable[ArrayLike]:
    for position, value in enumerate(values.tolist()):
        learner.learn_one(value)
        if position in origins:
            yield learner.forecast(horizon)


def _checked(forecast: ArrayLike, origin: int, horizon: int) -> Floats:
    name = f"the forecast from position {origin}"
    values = as_floats(name, np.atleast_1d(forecast))
    if len(values) != horizon or np.isnan(values).any():
        raise InputError(
            f"{name} must be {horizon} numbers, not {np.count_nonzero(~np.isnan(values))}"
        )
    return values
