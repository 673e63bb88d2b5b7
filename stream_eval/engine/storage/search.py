"""Many searches at once, each in its own sorted stretch of one array."""

import numpy as np

from stream_eval.arrays import Bools, Ints

_INTERPOLATIONS = 3


def last_at_most(
    keys: Ints, starts: Ints, stops: Ints, wanted: Ints, guess: Ints | None = None
) -> Ints:
    """The position of the last key ≤ `wanted` in each `keys[start:stop]`, or `start - 1`.

    Times are mostly evenly spaced, so a guess or an interpolation is usually right, and only
    the searches that it misses go on to bisection.

    >>> keys = np.array([10, 20, 30, 5, 99])
    >>> last_at_most(keys, np.array([0, 3]), np.array([3, 5]), np.array([25, 4])).tolist()
    [1, 2]
    """
    if guess is None:  # go by the spacing of the last two keys, which are the likeliest in cache
        last = keys.take(stops - 1, mode="clip")
        spacing = np.maximum(last - keys.take(stops - 2, mode="clip"), 1)
        guess = stops - 1 + (wanted - last) // spacing
    found = np.maximum(np.minimum(guess, stops - 1), starts - 1)
    return _corrected(keys, starts, stops, wanted, found, _INTERPOLATIONS)


def _corrected(keys: Ints, starts: Ints, stops: Ints, wanted: Ints, at: Ints, tries: int) -> Ints:
    wrong = np.flatnonzero(~_is_answer(keys, starts, stops, wanted, at))
    if len(wrong):
        search = keys, starts.take(wrong), stops.take(wrong), wanted.take(wrong)
        if tries:
            at[wrong] = _corrected(*search, _interpolate(*search, at.take(wrong)), tries - 1)
        else:
            at[wrong] = _bisect(*search)
    return at


def _is_answer(keys: Ints, starts: Ints, stops: Ints, wanted: Ints, at: Ints) -> Bools:
    following = at + 1
    right: Bools = (keys.take(at, mode="clip") <= wanted) | (at < starts)
    right &= (keys.take(following, mode="clip") > wanted) | (following == stops)
    return right


def _interpolate(keys: Ints, starts: Ints, stops: Ints, wanted: Ints, at: Ints) -> Ints:
    """Move from `at` by the stretch's mean spacing. No stretch is empty."""
    last = stops - 1
    at = np.maximum(at, starts)
    density = (last - starts) / np.maximum(keys.take(last) - keys.take(starts), 1)
    moved = at + np.rint((wanted - keys.take(at)) * density)
    found: Ints = np.minimum(np.maximum(moved, starts), last).astype(np.int64)
    return found - (keys.take(found) > wanted)


def _bisect(keys: Ints, starts: Ints, stops: Ints, wanted: Ints) -> Ints:
    found = starts - 1
    for bit in reversed(range(int((stops - starts).max()).bit_length())):
        probe = found + (1 << bit)
        np.copyto(found, probe, where=(probe < stops) & (keys.take(probe, mode="clip") <= wanted))
    return found
