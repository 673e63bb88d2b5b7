"""The simulated meters. All of it is a function of the hour, so a restart sees the same world."""

from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from stream_eval.arrays import Bools, Floats, Ints
from stream_eval.records import encode_labels
from stream_eval.timegrid import HOUR, SECOND


class Site(NamedTuple):
    name: str
    sector: str
    level: float
    noise: float  # standard deviation; the daily cycle is about four times as large
    peak_hour: int


SITES = (
    Site("airport", "transport", 120, 6, 9),
    Site("campus", "public", 80, 4, 13),
    Site("foundry", "industry", 150, 7, 11),
    Site("harbour", "transport", 100, 5, 7),
    Site("hospital", "public", 90, 4, 15),
    Site("mill", "industry", 110, 5, 18),
)

# Hour 0. Accelerated time needs decades of room before it reaches the present.
START = int(datetime(2001, 1, 1, tzinfo=UTC).timestamp()) * SECOND

# After a calm start that warms the detectors up, each episode troubles two other sites.
CALM = 72 * 24
EPISODE = 28 * 24
NOISY, STALE = 0, 3  # the sites at which the two stories begin

_LOUDER = 2.5
_MEMORY = 0.5 ** np.arange(8)[::-1]  # the weight of recent shocks in the noise
_MISSING, _LATE, _REVISED = 0.005, 0.02, 0.03  # shares of the readings
_DELAY = 9  # hours until a late or revised reading is sent; past the default lateness


def time_of(hour: pl.Expr) -> pl.Expr:
    return START + hour * HOUR


def hour_of(time: int) -> int:
    return (time - START) // HOUR


def troubled(story: int, hours: Ints) -> Bools:
    """[site, hour]: where a story is playing."""
    site = (story + (hours - CALM) // EPISODE) % len(SITES)
    playing: Bools = (hours >= CALM) & (site == np.arange(len(SITES))[:, None])
    return playing


def load(start: int, stop: int) -> Floats:
    """[site, hour]: the true values."""
    hours = np.arange(start, stop)
    level, spread, peak = np.array([site[2:] for site in SITES]).T[:, :, None]
    angle = 2 * np.pi * (hours - peak) / 24
    shocks = (_chance(start - len(_MEMORY) + 1, stop)[:2].sum(axis=0) - 1) * np.sqrt(6)
    noise = sliding_window_view(shocks, len(_MEMORY), axis=1) @ _MEMORY / np.linalg.norm(_MEMORY)
    noise[troubled(NOISY, hours)] *= _LOUDER
    values: Floats = level + spread * (4 * np.cos(angle) + np.cos(2 * angle + 1) + noise)
    return values.round(1)


def readings(start: int, stop: int) -> pl.DataFrame:
    """The actuals that are sent in these hours: a few late, a few twice and a few never."""
    first = max(start - _DELAY, 0)
    hour, value, fate = pl.col("hour"), pl.col("value"), pl.col("fate")
    meters = pl.DataFrame(
        {
            "series": np.repeat([site.name for site in SITES], stop - first),
            "hour": np.tile(np.arange(first, stop), len(SITES)),
            "value": load(first, stop).ravel(),
            "fate": _chance(first, stop)[2].ravel(),
        }
    ).filter(fate >= _MISSING)
    estimates = meters.filter(fate > 1 - _REVISED).with_columns(
        value=(value * 0.96).round(1), sent=hour, labels=_quality("estimated")
    )
    delayed = (fate < _MISSING + _LATE) | (fate > 1 - _REVISED)
    final = meters.with_columns(sent=hour + _DELAY * delayed, labels=_quality("measured"))
    sent = pl.concat([estimates, final]).filter(pl.col("sent").is_between(start, stop - 1))
    return sent.sort("sent", maintain_order=True).select(
        "series",
        "value",
        "labels",
        time=time_of(hour),
        as_of=time_of(pl.col("sent")),
        price=pl.when((hour % 24).is_between(8, 19)).then(0.12).otherwise(0.07),
    )


def _quality(quality: str) -> pl.Expr:
    return pl.lit(encode_labels({"quality": quality}))


def _chance(start: int, stop: int) -> Floats:
    """[3, site, hour]: uniform numbers that depend on the hour alone."""
    draws = 3 * len(SITES)
    generator = np.random.Generator(np.random.PCG64(1).advance(draws * start % 2**128))
    return generator.random((stop - start, 3, len(SITES))).transpose(1, 2, 0)
