"""Array types, and the idioms for working on runs of a flat array without a Python loop."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Concatenate `arange(start, start + length)` for each pair.

    >>> ranges(np.array([10, 3]), np.array([2, 3])).tolist()
    [10, 11, 3, 4, 5]
    """
    positions = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    positions += np.arange(len(positions))
    return positions


def changes(*keys: Array) -> Bools:
    """Mark the first element of each run of equal keys."""
    first = np.ones(len(keys[0]), dtype=bool)
    np.not_equal(keys[0][1:], keys[0][:-1], out=first[1:])
    for key in keys[1:]:
        first[1:] |= key[1:] != key[:-1]
    return first


def runs(*keys: Array) -> tuple[Ints, Ints]:
    """The start and the length of each run of equal keys.

    >>> [part.tolist() for part in runs(np.array([7, 7, 2, 7]))]
    [[0, 2, 3], [2, 1, 1]]
    """
    starts = np.flatnonzero(changes(*keys))
    lengths = np.empty_like(starts)
    lengths[:-1] = starts[1:]
    lengths[-1:] = len(keys[0])
    return starts, lengths - starts


def group_order(groups: Ints) -> Ints:
    """A stable argsort of small non-negative integers.

    Each index rides in the low bits of its key, because NumPy sorts plain integers several
    times faster than it sorts stably.
    """
    bits = len(groups).bit_length()
    packed = np.left_shift(groups, bits, dtype=np.int64)
    packed |= np.arange(len(groups))
    packed.sort()
    packed &= (1 << bits) - 1
    return packed


def batches(sizes: Ints, limit: int) -> Iterator[slice]:
    """Cut items into consecutive slices whose sizes add up to about `limit`.

    >>> list(batches(np.array([3, 3, 3]), 4))
    [slice(0, 2, None), slice(2, 3, None)]
    """
    cuts = np.flatnonzero(changes((np.cumsum(sizes) - sizes) // limit)).tolist()
    return (slice(start, stop) for start, stop in pairwise([*cuts, len(sizes)]))
