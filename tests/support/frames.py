"""Hourly predictions and actuals from arrays."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

START = datetime(2020, 1, 1, tzinfo=UTC)  # on the refresh grid of the default block


def hour(number):
    return START + timedelta(hours=int(number))


def hours(numbers):
    micros = (int(START.timestamp()) + np.asarray(numbers) * 3600) * 1_000_000
    return pl.Series(micros).cast(pl.Datetime("us", "UTC"))


def actuals(values, first=0, series="s"):
    """NaN is left out, as an actual that never came."""
    frame = pl.DataFrame(
        {"time": hours(first + np.arange(len(values))), "value": np.asarray(values, float)}
    )
    return frame.with_columns(series=pl.lit(series)).drop_nans("value")


def predictions(issued, targets, values, series="s", model="m"):
    issued, targets, values = (
        each.ravel() for each in np.broadcast_arrays(issued, targets, values)
    )
    frame = pl.DataFrame(
        {"issue_time": hours(issued), "target_time": hours(targets), "value": values.astype(float)}
    )
    return frame.with_columns(series=pl.lit(series), model=pl.lit(model))


def one_step_ahead(values, first=0, **names):
    targets = first + np.arange(len(values))
    return predictions(targets - 1, targets, values, **names)
