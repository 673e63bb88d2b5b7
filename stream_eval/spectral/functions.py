"""`scp`, `lur` and `horizon_scp` for one series, on the same code as the stream.

Missing values (None or NaN) are interpolated up to a tenth of a sequence. Beyond that, and
wherever a denominator is zero, a result is NaN.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from stream_eval.arrays import Floats
from stream_eval.errors import InputError
from stream_eval.spectral.arguments import aligned, as_floats
from stream_eval.spectral.coherence import (
    BANDS,
    SHORTEST_BLOCK,
    SHORTEST_TRAJECTORY,
    block_lur,
    block_scp,
)
from stream_eval.spectral.gaps import fill_gaps
from stream_eval.spectral.linear import MINIMUM, linear_floor

_LONGEST_HORIZON = 1_000_000


@dataclass(frozen=True)
class Band:
    coherence: float
    share: float  # of the future's power


@dataclass(frozen=True)
class Scp:
    scp: float
    coherence: float
    mse_lb: float
    mean_shift: float
    bands: dict[str, Band]


@dataclass(frozen=True)
class Lur:
    lur: float
    bands: dict[str, float]


def scp(past: ArrayLike, future: ArrayLike) -> Scp:
    """Spectral coherence predictability of a block, given the equally long block before it.

    >>> day = np.sin(2 * np.pi * np.arange(96) / 24)
    >>> round(scp(day, day).scp, 6), scp(day, day + 5).scp
    (1.0, 0.0)
    """
    block = block_scp(*_blocks(SHORTEST_BLOCK, past=past, future=future))
    bands = map(Band, block.band_coherence[0].tolist(), block.band_share[0].tolist())
    return Scp(
        scp=block.scp.item(),
        coherence=block.coherence.item(),
        mse_lb=block.mse_lb.item(),
        mean_shift=block.mean_shift.item(),
        bands=dict(zip(BANDS, bands, strict=True)),
    )


def lur(past: ArrayLike, future: ArrayLike, forecast: ArrayLike) -> Lur:
    """Linear utilisation ratio: the power that a forecast explains, over what the past does.

    >>> past, future = np.random.default_rng(0).normal(size=(2, 24))
    >>> lur(past, future, forecast=past).lur
    1.0
    """
    blocks = _blocks(SHORTEST_TRAJECTORY, past=past, future=future, forecast=forecast)
    used, available = (np.append(sums.sum(), sums) for sums in block_lur(*blocks))
    overall, *bands = (used / np.where(available > 0, available, np.nan)).tolist()
    return Lur(overall, dict(zip(BANDS, bands, strict=True)))


def horizon_scp(values: ArrayLike, horizons: ArrayLike) -> Floats:
    """The share of the variance that the best linear forecast explains at each horizon.

    >>> noise = np.random.default_rng(0).normal(size=1000)
    >>> horizon_scp(noise, [1, 24]).round(2).tolist()
    [0.0, 0.0]
    """
    steps = as_floats("horizons", horizons)
    if not np.all((steps >= 1) & (steps <= _LONGEST_HORIZON) & (steps % 1 == 0)):
        raise InputError(f"horizons must be whole numbers of steps from 1 to {_LONGEST_HORIZON:,}")
    (history,) = _blocks(MINIMUM, values=values)
    variance, linear_mse = linear_floor(history, int(steps.max(initial=1)))
    explained: Floats = 1 - linear_mse[0] / variance
    return explained[steps.astype(np.int64) - 1]


def _blocks(shortest: int, **sequences: ArrayLike) -> Floats:
    """Each sequence as a batch of one instance; all NaN if any has too many gaps."""
    filled, usable = fill_gaps(np.stack(aligned(shortest, **sequences)))
    return np.where(usable.all(), filled, np.nan)[:, None]
