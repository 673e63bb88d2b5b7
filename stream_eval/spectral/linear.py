"""The linear floor: the error of the best linear forecast of a series from its own past."""

import math

import numpy as np

from stream_eval.arrays import Floats, Ints
from stream_eval.spectral import burg, welch

HISTORY = 1024  # steps that a stream looks back
MINIMUM = 128  # steps needed

_HIGHEST_ORDER = 96
_SERIES_AT_ONCE = 256


@np.errstate(all="ignore")
def linear_floor(values: Floats, max_horizon: int) -> tuple[Floats, Floats]:
    """The variance [series] and `linear_mse` [series, h = 1..max_horizon] of finite rows.

    Both are NaN for rows that are constant or shorter than `MINIMUM`.
    """
    count, length = values.shape
    variance, linear_mse = np.full(count, np.nan), np.full((count, max_horizon), np.nan)
    for start in range(0, count if length >= MINIMUM else 0, _SERIES_AT_ONCE):
        chunk = slice(start, start + _SERIES_AT_ONCE)
        centred = welch.centre(values[chunk])
        variance[chunk] = centred.variance()
        linear_mse[chunk] = _unexplained(np.ascontiguousarray(centred.values.T), max_horizon)
    variance[variance == 0] = np.nan
    linear_mse *= variance[:, None]
    return variance, linear_mse


def _unexplained(centred: Floats, max_horizon: int) -> Floats:
    """The share of the variance that is left at each horizon."""
    polynomial, error, order = _best_fit(centred)
    growth = np.cumsum(np.square(_impulse_response(polynomial, max_horizon)), axis=1)
    # Every coefficient that reaches as far as a horizon has also fitted a little noise.
    fitted = np.maximum(order[:, None] - np.arange(max_horizon), 0)
    share: Floats = error[:, None] * growth / (1 - fitted / centred.shape[1])
    return np.minimum(share, 1)


def _best_fit(centred: Floats) -> tuple[Floats, Floats, Ints]:
    """The polynomials [series, lag], the share of variance that each leaves, and their orders."""
    count, length = centred.shape
    orders = min(_HIGHEST_ORDER, length // 3)
    best = np.eye(1, orders + 1).repeat(count, axis=0)
    best_error, best_cost, best_order = np.ones(count), np.zeros(count), np.zeros(count, np.int64)
    for order, (polynomial, error) in enumerate(burg.fits(centred, orders), start=1):
        cost = length * np.log(error) + _penalty(order, length)
        better = np.flatnonzero(cost < best_cost)
        best[better, : order + 1] = polynomial[:, better].T
        best_error[better], best_cost[better], best_order[better] = (
            error[better],
            cost[better],
            order,
        )
    return best, best_error, best_order


def _penalty(order: int, length: int) -> float:
    """Steep at first, so that white noise gets no coefficient, then gentle: it takes many small
    ones to carry a faint cycle far ahead."""
    return 7 * math.sqrt(order) - 0.6 * length * math.log1p(-order / length)


def _impulse_response(polynomial: Floats, length: int) -> Floats:
    """The power series of 1 / polynomial, by FFT. Damping it first stops it wrapping around."""
    size = 1 << max(4 * length, polynomial.shape[1]).bit_length()
    damping = 1e-12 ** (np.arange(size) / size)
    transfer = 1 / np.fft.rfft(polynomial * damping[: polynomial.shape[1]], size)
    response: Floats = np.fft.irfft(transfer)[:, :length] / damping[:length]
    return response
