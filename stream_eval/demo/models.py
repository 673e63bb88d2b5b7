"""The fleet's forecasters: two that learn online with River, and a naive one."""

import math
from collections.abc import Hashable
from statistics import NormalDist

import numpy as np
import polars as pl
from river import linear_model, optim, time_series

from stream_eval.arrays import Floats
from stream_eval.demo import world
from stream_eval.online.rolling import Forecaster, as_rows, roll
from stream_eval.records import encode_labels, quantile_column

HORIZON = 24
STALE_MODEL = "regression"
STALE_HOURS = 3

_QUANTILE_MODEL = "holt-winters"
_LEVELS = (0.1, 0.5, 0.9)
_TRAINING = 10 * 24  # hours that the models learn from before their first forecast
_DAY: list[dict[Hashable, float]] = [
    {
        f"{wave.__name__}{k}": wave(k * math.tau * hour / 24)
        for k in (1, 2)
        for wave in (math.sin, math.cos)
    }
    for hour in range(24)
]


class DailyRegression:
    """A regression on the hour of the day, whose latest error fades out over the horizon."""

    def __init__(self) -> None:
        self._regression = linear_model.LinearRegression(optim.SGD(0.01), intercept_lr=0.02)
        self._hour = 0
        self._error = 0.0

    def learn_one(self, y: float) -> None:
        self._hour += 1
        self._error = y - self._expected(0)
        self._regression.learn_one(_DAY[self._hour % 24], y)

    def forecast(self, horizon: int) -> list[float]:
        return [self._expected(ahead) + self._error * 0.5**ahead for ahead in range(1, horizon + 1)]

    def _expected(self, ahead: int) -> float:
        return float(self._regression.predict_one(_DAY[(self._hour + ahead) % 24]))


def last_value(history: Floats, horizon: int) -> Floats:
    return np.full(horizon, history[-1])


class Forecasters:
    """Every site's models, trained up to `hour`."""

    def __init__(self, hour: int) -> None:
        self._hour = hour
        self._models = [_new_models() for _ in world.SITES]
        for models, history in zip(self._models, world.load(hour - _TRAINING, hour), strict=True):
            for forecaster in models.values():
                roll(forecaster, history, range(0), HORIZON)

    def issue_until(self, stop: int) -> pl.DataFrame:
        """One trajectory from each site, model and hour up to `stop`, as prediction records."""
        hours, self._hour = range(self._hour, stop), stop
        stale = world.troubled(world.STALE, np.array(hours))
        issued = []
        for number, values in enumerate(world.load(hours.start, stop)):
            for model, forecaster in self._models[number].items():
                forecasts = roll(forecaster, values, range(len(hours)), HORIZON)
                if model == STALE_MODEL:
                    forecasts[stale[number]] = np.roll(forecasts[stale[number]], STALE_HOURS, 1)
                issued.append(_records(world.SITES[number], model, as_rows(forecasts, hours)))
        return pl.concat(issued, how="diagonal")


def _new_models() -> dict[str, Forecaster]:
    return {
        STALE_MODEL: DailyRegression(),
        _QUANTILE_MODEL: time_series.HoltWinters(alpha=0.1, beta=0.005, gamma=0.2, seasonality=24),
        "naive": last_value,
    }


def _records(site: world.Site, model: str, rows: pl.DataFrame) -> pl.DataFrame:
    value, origin = pl.col("value"), pl.col("origin")
    # The intervals are right for calm times, and too narrow for a site that has turned noisy.
    errors = NormalDist(sigma=1.2 * site.noise)
    levels = _LEVELS if model == _QUANTILE_MODEL else ()
    return rows.select(
        "offset",
        value.round(1),
        *(
            (value + errors.inv_cdf(level)).round(1).alias(quantile_column(level))
            for level in levels
        ),
        series=pl.lit(site.name),
        model=pl.lit(model),
        issue_time=world.time_of(origin),
        target_time=world.time_of(origin + 1),
        labels=pl.lit(encode_labels({"sector": site.sector})),
    )
