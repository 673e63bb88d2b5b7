"""Bridge the missing values of blocks, when there are few enough."""

import numpy as np

from stream_eval.arrays import Bools, Floats, runs


def fill_gaps(values: Floats) -> tuple[Floats, Bools]:
    """Interpolate the NaNs in each row, and say which rows lack at most a tenth of their values.

    A gap at either end repeats the nearest value. Unusable rows come back as zeros.

    >>> filled, usable = fill_gaps(np.array([[0, np.nan, 4, 4, 4, 4, 4, 4, 4, 4]]))
    >>> filled[0, :3].tolist(), usable.tolist()
    ([0.0, 2.0, 4.0], [True])
    """
    missing = np.isnan(values)
    if not missing.any():
        return values, np.ones(len(values), dtype=bool)
    length = values.shape[1]
    usable = missing.sum(axis=1) <= length // 10
    filled = values.copy()
    filled[~usable] = 0
    missing[~usable] = False

    row, column = np.divmod(np.flatnonzero(missing), length)
    # Along one gap, the column and the position in this list rise together.
    starts, lengths = runs(row, column - np.arange(len(column)))
    left, right = np.repeat([column[starts] - 1, column[starts] + lengths], lengths, axis=1)
    low = filled[row, np.where(left < 0, right, left)]
    high = filled[row, np.where(right == length, left, right)]
    filled[row, column] = low + (high - low) * (column - left) / (right - left)
    return filled, usable
