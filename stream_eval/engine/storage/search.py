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
    if guess is None:
        return _interpolate(keys, starts, stops, wanted, stops - 1, _INTERPOLATIONS)
    found = np.maximum(np.minimum(guess, stops - 1), starts - 1)
    missed = np.flatnonzero(~_is_answer(keys, starts, stops, wanted, found))
    if len(missed):
        found[missed] = _interpolate(
            keys, starts[missed], stops[missed], wanted[missed], found[missed], _INTERPOLATIONS
        )
    return found


def _is_answer(keys: Ints, starts: Ints, stops: Ints, wanted: Ints, at: Ints) -> Bools:
    following = at + 1
    right: Bools = (keys.take(at, mode="clip") <= wanted) | (at < starts)
    right &= (keys.take(following, mode="clip") > wanted) | (following == stops)
    return right


def _interpolate(keys: Ints, starts: Ints, stops: Ints, wanted: Ints, at: Ints, tries: int) -> Ints:
    if not tries:
        return _bisect(keys, starts, stops, wanted)
    last = stops - 1
    spread = keys.take(last, mode="clip") - keys.take(starts, mode="clip")
    density = (last - starts) / np.maximum(spread, 1)
    jump = np.rint((wanted - keys.take(at, mode="clip")) * density)
    found: Ints = np.minimum(np.maximum(at + jump, starts), last).astype(np.int64)
    found -= (keys.take(found, mode="clip") > wanted) & (starts < stops)
    missed = np.flatnonzero(~_is_answer(keys, starts, stops, wanted, found))
    if len(missed):
        found[missed] = _interpolate(
            keys, starts[missed], stops[missed], wanted[missed], found[missed], tries - 1
        )
    return found


def _bisect(keys: Ints, starts: Ints, stops: Ints, wanted: Ints) -> Ints:
    found = starts - 1
    for bit in reversed(range(int((stops - starts).max()).bit_length())):
        probe = found + (1 << bit)
        np.copyto(found, probe, where=(probe < stops) & (keys.take(probe, mode="clip") <= wanted))
    return found
