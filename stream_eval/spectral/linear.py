"""The linear floor: the error of the best causal linear forecast that a series' spectrum allows.

Welch spectrum -> autocorrelation -> autoregression -> impulse response -> error by horizon.
"""

import numpy as np

from stream_eval.arrays import Floats
from stream_eval.spectral import welch

HISTORY = 1024  # steps that a stream looks back
MINIMUM = 128  # steps needed

_SEGMENT = 256
_PENALTY = 3  # per coefficient; above Akaike's 2, so that white noise gets none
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
        spread = np.einsum("it,it->i", centred, centred) / length
        variance[chunk] = np.where(spread > welch.dust(values[chunk]), spread, np.nan)
        polynomial, innovation = _autoregression(_autocorrelation(centred), length)
        growth = np.cumsum(np.square(_impulse_response(polynomial, max_horizon)), axis=1)
        linear_mse[chunk] = variance[chunk, None] * np.minimum(1, innovation[:, None] * growth)
    return variance, linear_mse


def _autocorrelation(centred: Floats) -> Floats:
    """[lag, series], with the decay that the taper itself causes divided out."""
    segment = min(_SEGMENT, centred.shape[1] // 2)
    lags = segment * 3 // 8 + 1

    def lagged_products(segments: Floats) -> Floats:
        bins = np.fft.rfft(segments, 2 * segment)
        power = (np.square(bins.real) + np.square(bins.imag)).sum(axis=-2)
        return np.fft.irfft(power)[..., :lags]

    # Reversed, so that the values which fill no whole segment are the oldest.
    covariance = lagged_products(welch.tapered_segments(centred[:, ::-1], segment))
    covariance /= lagged_products(welch.hann(segment)[None])
    return np.ascontiguousarray(covariance.T / covariance[:, 0])


def _autoregression(correlation: Floats, observations: int) -> tuple[Floats, Floats]:
    """Levinson–Durbin: the best polynomial [series, lag], and the share of variance it leaves."""
    polynomial = np.zeros_like(correlation)
    polynomial[0] = 1
    error = np.ones(correlation.shape[1])
    best, best_error, best_cost = polynomial.copy(), error.copy(), np.zeros_like(error)
    for order in range(1, len(correlation)):
        reflection = np.einsum("li,li->i", polynomial[:order], correlation[order:0:-1]) / error
        polynomial[1 : order + 1] -= reflection * polynomial[order - 1 :: -1]
        # From its first unstable order on, a series' error is NaN and never the best.
        error = np.where(np.abs(reflection) < 1, error * (1 - reflection**2), np.nan)
        cost = observations * np.log(error) + _PENALTY * order
        better = np.flatnonzero(cost < best_cost)
        best[: order + 1, better] = polynomial[: order + 1, better]
        best_error[better], best_cost[better] = error[better], cost[better]
    return best.T, best_error


def _impulse_response(polynomial: Floats, length: int) -> Floats:
    """The power series of 1 / polynomial, by FFT. Damping it first stops it wrapping around."""
    size = 1 << max(4 * length, polynomial.shape[1]).bit_length()
    damping = 1e-12 ** (np.arange(size) / size)
    transfer = 1 / np.fft.rfft(polynomial * damping[: polynomial.shape[1]], size)
    response: Floats = np.fft.irfft(transfer)[:, :length] / damping[:length]
    return response
