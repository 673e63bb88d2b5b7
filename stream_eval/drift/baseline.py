"""What is normal for a signal: the centre and spread of one sample from each of its recent blocks.

The baseline never stops learning, so a lasting change becomes the new normal by itself, and a
dip that comes back every weekend is part of the spread.
"""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stream_eval.arrays import Bools, Floats, Ints, ranges, runs

State: TypeAlias = Mapping[str, Floats]

_WARM_UP = 12  # blocks
_MEMORY = 32  # blocks
_EXTREMES = 2  # samples tamed at either end: an outlier passes through two blocks
_SAMPLES = tuple(f"sample_{age}" for age in range(_MEMORY, -1, -1))  # oldest first

COLUMNS = dict.fromkeys(("seen", *_SAMPLES), 0.0)


def warming_up(state: State, rows: Ints, per_block: int) -> Bools:
    return state["seen"][rows] < _WARM_UP * per_block


def follow(state: State, rows: Ints, signal: Floats, per_block: int) -> tuple[Floats, Floats]:
    """Learn from each entry, and return the centre and spread it is judged by (NaN in warm-up)."""
    starts, lengths = runs(rows)
    detectors = rows[starts]
    seen = ranges(state["seen"][detectors].astype(np.int64), lengths)
    state["seen"][detectors] += lengths
    blocks, phase = np.divmod(seen, per_block)
    sampled = phase == 0

    # One timeline holds each detector's stored samples, followed by its new ones.
    oldest = np.cumsum(sampled) + np.repeat(np.arange(len(starts)) * len(_SAMPLES), lengths)
    timeline = np.empty(oldest[-1] + len(_SAMPLES))
    first, last = oldest[starts] - sampled[starts], oldest[starts + lengths - 1]
    timeline[oldest[sampled] + _MEMORY] = signal[sampled]
    for offset, name in enumerate(_SAMPLES):
        timeline[offset:][first] = state[name][detectors]
    for offset, name in enumerate(_SAMPLES):
        state[name][detectors] = timeline[offset:][last]

    # The newest sample is left out: it overlaps the entries that are being judged.
    centre, spread = np.full((2, len(rows)), np.nan)
    warm = np.flatnonzero(blocks >= _WARM_UP)
    starts, lengths = runs(oldest[warm])
    samples = sliding_window_view(timeline, _MEMORY)[oldest[warm[starts]]]
    moments = _winsorised(samples, np.minimum(blocks[warm[starts]], _MEMORY))
    centre[warm], spread[warm] = np.repeat(moments, lengths, axis=1)
    return centre, spread


def _winsorised(samples: Floats, count: Ints) -> tuple[Floats, Floats]:
    """The mean and Yuen's standard deviation of the last `count` samples of each row."""
    unused = np.arange(_MEMORY) < (_MEMORY - count)[:, None]
    samples[unused] = -np.inf
    samples.sort(axis=1)
    lowest = samples[np.arange(len(count)), _MEMORY - count + _EXTREMES]
    tamed = np.clip(samples, lowest[:, None], samples[:, -1 - _EXTREMES, None])
    mean = tamed.sum(axis=1, where=~unused) / count
    squares = np.square(tamed - mean[:, None]).sum(axis=1, where=~unused)
    return mean, np.sqrt(squares * (count - 1)) / (count - 1 - 2 * _EXTREMES)
