"""Burg's autoregression of many series at once, in Vos's form that works from lagged products.

Unlike a fit to a tapered spectrum, it is always stable and does not damp a steady cycle.
Arrays are laid out [lag, series].
"""

from collections.abc import Iterator

import numpy as np

from stream_eval.arrays import Floats

# A trace of white noise, so that a series without any still has a solution.
_LOADING = 1e-9


def fits(centred: Floats, orders: int) -> Iterator[tuple[Floats, Floats]]:
    """For each order from 1, the polynomial and the share of the variance that it leaves.

    Each polynomial is overwritten by the next.
    """
    products = 2 * _lagged_products(centred, orders + 2)
    products[0] *= 1 + _LOADING
    # The first values and the last, each from the edge inwards. A higher order uses fewer of them.
    edges = np.array([centred.T[: orders + 1], centred.T[: -orders - 2 : -1]], order="C")
    polynomial, gradient = np.zeros((2, *products.shape))
    polynomial[0] = 1
    gradient[:2] = products[0] - _dot(edges[:, 0], edges[:, 0]), products[1]
    error = np.ones(len(centred))
    for order in range(1, orders + 1):
        a, g, edge = polynomial[: order + 1], gradient[: order + 1], edges[:, order::-1]
        reflection = -_dot(a, g[::-1]) / _dot(a, g)
        a += reflection * a[::-1]
        # Only rounding can make an order unstable. That series then takes no further part.
        error = np.where(np.abs(reflection) < 1, error * (1 - reflection**2), np.nan)
        yield a, error
        g += reflection * g[::-1]
        g -= np.einsum("eli,ei->li", edge, np.einsum("eli,li->ei", edge, a))
        products[1 : order + 1] -= np.einsum("eli,ei->li", edge[:, 1:], edge[:, 0])
        gradient[order + 1] = _dot(a, products[order + 1 : 0 : -1])


def _lagged_products(centred: Floats, lags: int) -> Floats:
    size = -((centred.shape[1] + lags) // -128) * 128  # has small factors, and does not wrap
    bins = np.fft.rfft(centred, size)
    bins *= bins.conj()
    return np.ascontiguousarray(np.fft.irfft(bins, size)[:, :lags].T)


def _dot(a: Floats, b: Floats) -> Floats:
    sums: Floats = np.einsum("li,li->i", a, b)
    return sums
