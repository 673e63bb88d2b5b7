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
Columns: TypeAlias = dict[str, Array]


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Concatenate `arange(start, start + length)` for each pair.

    >>> ranges(np.array([10, 3]), np.array([2, 3])).tolist()
    [10, 11, 3, 4, 5]
    """
    if len(lengths) and lengths.min() == lengths.max() == 1:
        return starts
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


def sort_order(*keys: Array) -> Ints:
    """A stable argsort by integer keys, the first one most significant.

    Keys and position are packed into one integer where they fit, because NumPy sorts plain
    integers many times faster than it sorts stably.

    >>> sort_order(np.array([1, 0, 1]), np.array([9, 9, 2])).tolist()
    [1, 2, 0]
    """
    count = len(keys[0])
    bits = position_bits = count.bit_length()
    packed = np.arange(count)
    for key in reversed(keys if count else ()):
        low, high = int(key.min()), int(key.max())
        if low == high:
            continue
        digits, span = np.subtract(key, low, dtype=np.int64), high - low
        if span >> 24:  # times, mostly, which share their step as a factor
            factor = int(np.gcd.reduce(digits))
            digits //= factor
            span //= factor
        if bits + span.bit_length() > 63:
            return np.lexsort(keys[::-1])
        digits <<= bits
        packed |= digits
        bits += span.bit_length()
    packed.sort()
    packed &= (1 << position_bits) - 1
    return packed


def groups(*keys: Array) -> tuple[Ints, Ints]:
    """The first element with each distinct key, in key order, and every element's group."""
    order = sort_order(*keys)
    starts, lengths = runs(*(key.take(order) for key in keys))
    group = np.empty_like(order)
    group[order] = np.repeat(np.arange(len(starts)), lengths)
    return order.take(starts), group


def take(columns: Columns, which: Ints | Bools | slice) -> Columns:
    return {name: column[which] for name, column in columns.items()}


def batches(sizes: Ints, limit: int) -> Iterator[slice]:
    """Cut items into consecutive slices whose sizes add up to about `limit`.

    >>> list(batches(np.array([3, 3, 3]), 4))
    [slice(0, 2, None), slice(2, 3, None)]
    """
    cuts = np.flatnonzero(changes((np.cumsum(sizes) - sizes) // limit)).tolist()
    return (slice(start, stop) for start, stop in pairwise([*cuts, len(sizes)]))
