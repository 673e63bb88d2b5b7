"""Evenly spaced blocks of a series' actuals, and their SCP."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stream_eval.arrays import Bools, Floats, Ints, changes, runs
from stream_eval.engine.storage.store import Store
from stream_eval.spectral.coherence import BlockScp, block_scp
from stream_eval.spectral.gaps import fill_gaps

_VALUES_AT_ONCE = 1 << 18


def step_values(store: Store, series: Ints, ends: Ints, length: int) -> Floats:
    """For each series, the earliest actual in each of the steps before `end`; NaN if none."""
    # Blocks that follow on from each other are read from the store once, as one strip.
    advance = np.diff(ends, prepend=0)
    new_strip = changes(series) | (advance < 0) | (advance > length)
    firsts, counts = runs(np.cumsum(new_strip))
    begin, end = ends[firsts] - length, ends[firsts + counts - 1]
    origin = np.cumsum(end - begin) - end  # where step 0 would be, among all strips end to end

    profile = store.profile
    strip, at = store.actuals.select(series[firsts], profile.end_of(begin), profile.end_of(end))
    value = store.actuals.get("value", at)
    place = profile.grid.index(store.actuals.time.take(at)) + origin.take(strip)
    if np.isnan(value).any():
        place, value = place[~np.isnan(value)], value[~np.isnan(value)]
    earliest = changes(place)
    strips = np.full(max(int((end - begin).sum()), length), np.nan)
    strips[place[earliest]] = value[earliest]
    return sliding_window_view(strips, length)[np.repeat(origin, counts) + ends - length]


def block_pairs(store: Store, series: Ints, ends: Ints, size: int) -> tuple[Floats, Floats, Bools]:
    """The block before each end, the block before that, and whether both are whole enough."""
    values = step_values(store, series, ends, 2 * size)
    filled, usable = fill_gaps(values.reshape(-1, size))
    filled = filled.reshape(-1, 2, size)
    return filled[:, 0], filled[:, 1], usable[::2] & usable[1::2]


def portions(count: int, width: int) -> Iterator[slice]:
    """Slices of `count` items of `width` values each, at least one, that fit in cache."""
    size = max(_VALUES_AT_ONCE // width, 1)
    return (slice(start, start + size) for start in range(0, max(count, 1), size))


def scp_at(store: Store, series: Ints, ends: Ints) -> BlockScp:
    block = store.profile.block
    results = []
    for part in portions(len(series), 2 * block):
        past, future, usable = block_pairs(store, series[part], ends[part], block)
        results.append(block_scp(past, future))
        for column in results[-1]:
            column[~usable] = np.nan
    return BlockScp(*map(np.concatenate, zip(*results, strict=True)))


def refreshes(store: Store, series: Ints, after: Ints, until: Ints) -> tuple[Ints, Ints]:
    """The series and refresh points in (after, until], both in steps, that follow an actual.

    The others close a gap too long to bridge, and there can be millions of them.
    """
    profile = store.profile
    which, at = store.actuals.select(series, profile.end_of(after), profile.end_of(until))
    ends = (profile.grid.index(store.actuals.time.take(at)) // profile.hop + 1) * profile.hop
    distinct = changes(which, ends)
    return series[which[distinct]], ends[distinct]
