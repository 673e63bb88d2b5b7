"""overlay_dx (Ngo et al., arXiv:2609.24586): the area under the curve of the share of forecasts
that lie within a tolerance band, as the band grows from nothing to the range of the actuals."""

import math

import numpy as np
from numpy.typing import ArrayLike

from stream_eval.arrays import Floats
from stream_eval.errors import InputError
from stream_eval.spectral.arguments import aligned

_MOST_TOLERANCES = 10_000_000


def overlap(abs_error: Floats, range: Floats | float) -> Floats:
    """Each pair's exact contribution to the area, max(0, 1 − 2|e| / R). NaN where R is NaN."""
    area = abs_error / range
    area *= -2
    area += 1
    return np.maximum(area, 0, out=area)


def overlay_dx(
    actual: ArrayLike,
    forecast: ArrayLike,
    *,
    range: float | None = None,
    step: float | None = None,
    max_percentage: float = 100,
    min_percentage: float = 0,
) -> float:
    """The exact area, 1 for a perfect forecast; or, with `step`, the paper's sampled one.

    `range` fixes R, such as a plant's capacity; without it, constant actuals give NaN. Pairs with
    a missing value (None or NaN) are not scored. The percentages bound the paper's grid.

    >>> overlay_dx([0, 10], [1, 10])
    0.9
    >>> round(overlay_dx([0, 10], [0, 10], step=0.1), 3)
    0.998
    """
    check_range(range)
    if step is None and (max_percentage, min_percentage) != (100, 0):
        raise InputError("max_percentage and min_percentage bound the paper's grid: give a step")
    percentages = None if step is None else _grid(max_percentage, min_percentage, step)

    y, f = aligned(1, actual=actual, forecast=forecast)
    abs_error = f - y
    np.abs(abs_error, out=abs_error)
    if np.isnan(abs_error.max()):
        scored = ~np.isnan(abs_error)
        y, abs_error = y[scored], abs_error[scored]
    if not len(y) or not (range := range or float(y.max() - y.min())):
        return math.nan
    if percentages is not None:
        return _sampled_area(abs_error, range, percentages)
    # Up to R / 2 the overlap is linear in the error, so it can be taken of the mean.
    np.minimum(abs_error, range / 2, out=abs_error)
    return overlap(abs_error.mean(keepdims=True), range).item()


def check_range(range: float | None) -> None:
    if range is not None and not 0 < range < math.inf:
        raise InputError(f"range must be a positive number, not {range}")


def _grid(highest: float, lowest: float, step: float) -> Floats:
    if not 0 <= lowest < highest < math.inf:
        raise InputError("min_percentage must be at least 0 and below max_percentage")
    if not (highest - lowest) / _MOST_TOLERANCES <= step < highest - lowest:
        raise InputError(f"step must give from 2 to {_MOST_TOLERANCES:,} tolerances, not {step}")
    return np.arange(highest, lowest, -step, dtype=np.float64)


def _sampled_area(abs_error: Floats, range: float, percentages: Floats) -> float:
    """The paper's algorithm, with one sort in place of a pass over the pairs per tolerance."""
    tolerances = percentages / 100 * range / 2
    tolerances[tolerances == 0] = 1
    abs_error.sort()
    curve = np.searchsorted(abs_error, tolerances, side="right") / len(abs_error)
    width = (percentages[0] - percentages[-1]) / len(percentages)
    return float(np.trapezoid(curve, dx=width) / percentages[0])
