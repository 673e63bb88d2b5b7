"""Hourly series that are a daily cycle plus noise, and forecasts that know the cycle."""

from datetime import UTC, datetime

import numpy as np
import polars as pl

START = datetime(2025, 1, 1, tzinfo=UTC)
BLOCK = 96
WARM = 22 * BLOCK  # hours after which the drift detectors are surely ready
DRIFTED = WARM + 4 * BLOCK


def hour(number):
    return pl.lit(START) + pl.duration(hours=number)


def _cycle(number):
    return 10 + 3 * (number * (2 * np.pi / 24)).sin()


def actuals(series, hours, *, seed=0, noisier_from=np.inf):
    """The noise has σ 1, and 3 from the hour `noisier_from`."""
    number = pl.int_range(hours)
    noise = pl.Series(np.random.default_rng(seed).normal(size=hours))
    sigma = pl.when(number >= noisier_from).then(3).otherwise(1)
    return pl.select(series=pl.lit(series), time=hour(number), value=_cycle(number) + sigma * noise)


def predictions(series, issued, horizons, *, model="m", bias=0.0, biased_from=0):
    """A forecast of each horizon at each of the hours in `issued`."""
    pairs = pl.DataFrame({"issued": issued}).join(pl.DataFrame({"ahead": horizons}), how="cross")
    target = pl.col("issued") + pl.col("ahead")
    return pairs.select(
        series=pl.lit(series),
        model=pl.lit(model),
        issue_time=hour(pl.col("issued")),
        target_time=hour(target),
        value=_cycle(target) + bias * (target >= biased_from),
    )


def with_interval(forecasts):
    """Add the quantiles of the 80% interval."""
    bounds = {"0.1": pl.col("value") - 1.28, "0.9": pl.col("value") + 1.28}
    return forecasts.with_columns(quantiles=pl.struct(**bounds))


def drifts(harder, stale):
    """Predictions and actuals of a series that turns noisy, and one whose model gains a bias."""
    issued = range(DRIFTED)
    return (
        predictions(harder, issued, [1]).vstack(
            predictions(stale, issued, [1], bias=3.0, biased_from=WARM)
        ),
        actuals(harder, DRIFTED, seed=1, noisier_from=WARM).vstack(actuals(stale, DRIFTED, seed=2)),
    )
