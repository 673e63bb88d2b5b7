"""SCP and LUR (Feng et al., arXiv:2509.23074) of blocks given as finite [instances, N] arrays."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from stream_eval.arrays import Floats
from stream_eval.spectral import welch

BANDS = ("low", "mid", "high")

# The coherence of a single segment is always 1, so a block must hold more than one.
SHORTEST_BLOCK = 48
SHORTEST_TRAJECTORY = 16


class BlockScp(NamedTuple):
    """One entry per instance. What divides by a constant future's power is NaN."""

    scp: Floats
    coherence: Floats
    mean_shift: Floats
    mse_lb: Floats
    variance: Floats  # of the future block
    spike: Floats  # the largest share that one step has of either block's squared changes
    band_coherence: Floats  # [instances, band]
    band_share: Floats  # [instances, band]


def refresh_hop(block: int) -> int:
    """The steps between two refreshes of a sliding SCP: half a segment."""
    return welch.hop(_scp_segment(block))


@np.errstate(all="ignore")
def block_scp(past: Floats, future: Floats) -> BlockScp:
    """How much of each future block the past block before it can explain linearly."""
    segment = _scp_segment(past.shape[1])
    bands = _band_matrix(segment, first_bin=0)
    explained, power = np.empty((2, len(BANDS), len(past)))
    mean_shift, variance, spike = np.empty((3, len(past)))
    for chunk in welch.chunks(past):
        x, y = welch.centre(past[chunk]), welch.centre(future[chunk])
        source, target = welch.spectrum(x, segment), welch.spectrum(y, segment)
        explained[:, chunk] = bands @ welch.explained_power(source, target)
        power[:, chunk] = bands @ target.power
        mean_shift[chunk] = np.square((y.first - x.first) + (y.rest - x.rest))
        variance[chunk] = y.variance()
        spike[chunk] = np.fmax(_spike(x.values), _spike(y.values))
    total = np.where(variance > 0, power.sum(axis=0), np.nan)
    coherence = explained.sum(axis=0) / total
    mse_lb = mean_shift + (1 - coherence) * variance
    scp = np.maximum(0, 1 - mse_lb / variance)
    by_band = (explained / power).T, (power / total).T
    return BlockScp(scp, coherence, mean_shift, mse_lb, variance, spike, *by_band)


@np.errstate(all="ignore")
def block_lur(past: Floats, future: Floats, forecast: Floats) -> tuple[Floats, Floats]:
    """The future's power that the forecast explains, and that the past does: [instances, band].

    Both add up over bands and instances, and LUR is the ratio of their sums.
    """
    segment = max(8, past.shape[1] // 4)
    bands = _band_matrix(segment, first_bin=1)
    used, available = np.empty((2, len(BANDS), len(past)))
    for chunk in welch.chunks(past):
        target = welch.spectrum(welch.centre(future[chunk]), segment)
        for sums, blocks in ((used, forecast), (available, past)):
            source = welch.spectrum(welch.centre(blocks[chunk]), segment)
            sums[:, chunk] = bands @ welch.explained_power(source, target)
    return used.T, available.T


def _scp_segment(block: int) -> int:
    return max(32, block // 4)


@lru_cache(maxsize=32)
def _band_matrix(segment: int, first_bin: int) -> Floats:
    """[band, bin]: 1 where the bin counts towards the band."""
    bins = np.arange(segment // 2 + 1)
    members = np.minimum(2, 6 * bins // segment) == np.arange(len(BANDS))[:, None]
    return np.where(members & (bins >= first_bin), 1.0, 0.0)


def _spike(by_time: Floats) -> Floats:
    jumps = by_time[1:] - by_time[:-1]
    jumps *= jumps
    share: Floats = jumps.max(axis=0) / jumps.sum(axis=0)
    return share
