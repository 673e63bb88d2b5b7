"""Check the sequences that users pass to the plain functions."""

import numpy as np
from numpy.typing import ArrayLike

from stream_eval.arrays import Floats
from stream_eval.errors import InputError


def as_floats(name: str, values: ArrayLike) -> Floats:
    """A list, array or Series as one row of floats, with NaN for what is missing."""
    try:
        array = np.asanyarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"they are of type {array.dtype}")
        array = np.asarray(np.ma.filled(array.astype(np.float64, copy=False), np.nan))
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be a sequence of numbers: {error}") from None
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{name} must be one sequence of numbers, not of shape {array.shape}")
    if np.isinf(array).any():
        raise InputError(f"{name} is infinite at position {np.isinf(array).argmax()}")
    return array


def aligned(shortest: int, **sequences: ArrayLike) -> list[Floats]:
    """Sequences of one length, which is at least `shortest`."""
    arrays = [as_floats(name, values) for name, values in sequences.items()]
    lengths = [len(array) for array in arrays]
    names = " and ".join(sequences)
    if len(set(lengths)) > 1:
        raise InputError(f"{names} must be equally long, not {' and '.join(map(str, lengths))}")
    if lengths[0] < shortest:
        raise InputError(f"{names} must have a length of at least {shortest}, not {lengths[0]}")
    return arrays
