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

# Elements handled at once: enough to hide NumPy's call overhead, few enough to stay in cache.
CHUNK = 1 << 15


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
    return _spans(changes(*keys))


def sort_order(*keys: Array) -> Ints:
    """A stable argsort by integer keys, the first one most significant.

    >>> sort_order(np.array([1, 0, 1]), np.array([9, 9, 2])).tolist()
    [1, 2, 0]
    """
    return sorted_runs(*keys)[0]


def sorted_runs(*keys: Array) -> tuple[Ints, Ints, Ints]:
    """`sort_order`, and the `runs` of the keys in that order.

    Keys and position are packed into one integer where they fit, because NumPy sorts plain
    integers many times faster than it sorts stably.
    """
    count = len(keys[0])
    bits = position_bits = count.bit_length()
    fields = []
    for key in reversed(keys if count else ()):
        low, span, unit = _extent(key)
        if span:
            fields.append((key, low, unit, bits))
            bits += span.bit_length()
    if bits > 63:
        order = np.lexsort(keys[::-1])
        return order, *runs(*(key.take(order) for key in keys))
    packed = np.arange(count)
    for part in blocks(count):
        for key, low, unit, shift in fields:
            digits = np.subtract(key[part], low, dtype=np.int64)
            packed[part] |= (digits // unit if unit > 1 else digits) << shift
    packed.sort()
    first = np.ones(count, dtype=bool)
    for part in blocks(count - 1):
        np.greater_equal(packed[1:][part] ^ packed[:-1][part], 1 << position_bits, first[1:][part])
    packed &= (1 << position_bits) - 1
    return packed, *_spans(first)


def groups(*keys: Array) -> tuple[Ints, Ints]:
    """The first element with each distinct key, in key order, and every element's group."""
    order, starts, lengths = sorted_runs(*keys)
    group = np.empty_like(order)
    group[order] = np.repeat(np.arange(len(starts)), lengths)
    return order.take(starts), group


def blocks(count: int) -> Iterator[slice]:
    """Slices that cover `count` elements, so that temporaries stay in cache."""
    return (slice(start, start + CHUNK) for start in range(0, count, CHUNK))


def take(columns: Columns, which: Ints | Bools | slice) -> Columns:
    return {name: column[which] for name, column in columns.items()}


def batches(sizes: Ints, limit: int) -> Iterator[slice]:
    """Cut items into consecutive slices whose sizes add up to about `limit`.

    >>> list(batches(np.array([3, 3, 3]), 4))
    [slice(0, 2, None), slice(2, 3, None)]
    """
    cuts = np.flatnonzero(changes((np.cumsum(sizes) - sizes) // limit)).tolist()
    return (slice(start, stop) for start, stop in pairwise([*cuts, len(sizes)]))


def _spans(first: Bools) -> tuple[Ints, Ints]:
    starts = np.flatnonzero(first)
    stops = np.empty_like(starts)
    stops[:-1], stops[-1:] = starts[1:], len(first)
    return starts, stops - starts


def _extent(key: Array) -> tuple[int, int, int]:
    """A key's least value, and its span in the greatest unit that is worth dividing by."""
    if key.strides == (0,):  # a constant, broadcast
        return 0, 0, 1
    low, high = int(key.min()), int(key.max())
    unit = int(np.gcd.reduce(key - low)) if (high - low) >> 24 else 1  # times share their step
    return low, (high - low) // unit, unit
