"""overlay_dx as a River metric."""

import math
from array import array

import numpy as np
from river.metrics.base import RegressionMetric

from stream_eval.errors import InputError
from stream_eval.overlay import check_range, overlap


class OverlayDx(RegressionMetric):
    """The exact area under the overlay curve: 1 for a perfect forecast, NaN while undefined.

    Every pair's share changes when the range of the actuals does, so the pairs are kept and `get`
    passes over them. `river.utils.Rolling` bounds both. `range` fixes the range instead.

    >>> metric = OverlayDx()
    >>> for actual, forecast in [(0, 1), (10, 10)]:
    ...     metric.update(actual, forecast)
    >>> metric
    OverlayDx: 0.9
    """

    def __init__(self, range: float | None = None) -> None:
        check_range(range)
        self.range = range
        self._pairs = array("d")  # actual, absolute error and weight of each

    @property
    def bigger_is_better(self) -> bool:
        return True

    def update(self, y_true: float, y_pred: float, w: float = 1.0) -> None:
        self._pairs.extend(_pair(y_true, y_pred, w))

    def revert(self, y_true: float, y_pred: float, w: float = 1.0) -> None:
        pair = _pair(y_true, y_pred, w)
        for start in range(0, len(self._pairs) + 1, 3):  # a rolling window reverts the oldest
            if self._pairs[start : start + len(pair)] == pair:
                del self._pairs[start : start + len(pair)]
                return
        raise InputError(f"cannot revert ({y_true}, {y_pred}), which the metric does not hold")

    def get(self) -> float:
        actual, abs_error, weight = np.array(self._pairs).reshape(-1, 3).T
        if not len(actual) or not (span := self.range or float(np.ptp(actual))):
            return math.nan
        return float(np.average(overlap(abs_error, span), weights=weight))


def _pair(actual: float | None, forecast: float | None, weight: float) -> "array[float]":
    """What is kept of a pair: nothing if a value is missing or it has no weight."""
    if actual is None or forecast is None:
        return array("d")
    if math.isinf(actual) or math.isinf(forecast) or not 0 <= weight < math.inf:
        raise InputError(f"cannot score ({actual}, {forecast}) with a weight of {weight}")
    error = abs(float(forecast) - float(actual))
    return array("d", () if math.isnan(error) or not weight else (actual, error, weight))
