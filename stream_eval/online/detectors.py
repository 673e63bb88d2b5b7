"""The calibrated alarms behind River's drift-detector interface, on the stream's own code."""

import math
import sys
from collections import deque
from dataclasses import replace

import numpy as np
from river.base import DriftDetector

from stream_eval import drift
from stream_eval.drift import baseline
from stream_eval.drift.alarms import model_cusum
from stream_eval.errors import InputError
from stream_eval.settings import validate_settings
from stream_eval.spectral.coherence import block_scp, refresh_hop
from stream_eval.spectral.gaps import fill_gaps

_ONLY_ROW = np.zeros(1, dtype=np.int64)


class _Alarm(DriftDetector):
    """`drift_detected` is true after the one update that raises the alarm."""

    def __init__(self) -> None:
        super().__init__()
        self._state = {name: np.array([value]) for name, value in drift.DATA_STATE.items()}

    @property
    def active(self) -> bool:
        """True from then until the signal has recovered or become the new normal."""
        return bool(self._state["active"][0])


class PredictabilityDrift(_Alarm):
    """The `predictability` alarm of one series. Update it with the actual of every step.

    >>> noise = np.random.default_rng(0).normal(size=2400) * np.repeat([1, 2], [2000, 400])
    >>> detector = PredictabilityDrift()
    >>> for hour, error in enumerate(noise):
    ...     detector.update(3 * np.sin(2 * np.pi * hour / 24) + error)
    >>> detector.active
    True
    """

    def __init__(self, block: int = 96) -> None:
        super().__init__()
        self.block = validate_settings({"block": block}).block
        self._recent: deque[float] = deque(maxlen=2 * self.block)
        self._steps = 0

    @property
    def warming_up(self) -> bool:
        return bool(drift.warming_up(self._state, _ONLY_ROW, self.block)[0])

    def update(self, x: float | None) -> None:
        """Take the next actual, or None or NaN for a step that has none."""
        self._recent.append(_finite_or_nan(x))
        self._steps += 1
        self._drift_detected = False
        if self._steps >= 2 * self.block and self._steps % refresh_hop(self.block) == 0:
            both, usable = fill_gaps(np.reshape(self._recent, (2, self.block)))
            if usable.all():
                blocks = block_scp(both[:1], both[1:])
                events = drift.watch_data(self._state, _ONLY_ROW, blocks, self.block)
                self._drift_detected = bool(events.raised.any())


class CalibratedCusum(_Alarm):
    """The `model` alarm's test, for a rise in any statistic of a sliding window.

    `overlap` is the number of successive updates whose windows share an observation. The baseline's
    spread counts as at least `least_spread`, which is in the statistic's unit.
    """

    def __init__(self, overlap: int = 6, least_spread: float = 0.0) -> None:
        super().__init__()
        if not isinstance(overlap, int) or overlap < 1 or not 0 <= least_spread < math.inf:
            raise InputError("overlap must be a whole number from 1, and least_spread at least 0")
        self.overlap = overlap
        self.least_spread = least_spread

    @property
    def warming_up(self) -> bool:
        return bool(baseline.warming_up(self._state, _ONLY_ROW, self.overlap)[0])

    @np.errstate(over="ignore")
    def update(self, x: float | None) -> None:
        """Take the next value of the statistic. None and NaN are skipped."""
        signal = _finite_or_nan(x)
        # Rounding alone must not look like a rise in a constant signal.
        least_spread = max(self.least_spread, 1e-12 * abs(signal), sys.float_info.min)
        cusum = replace(model_cusum(self.overlap), least_spread=least_spread)
        pace = self.overlap / (self.overlap + 1)  # one update more than an outlier can reach
        events = cusum.watch(self._state, _ONLY_ROW, np.array([signal]), np.array([pace]))
        self._drift_detected = bool(events.raised.any())


def _finite_or_nan(x: float | None) -> float:
    if x is not None and math.isinf(x):
        raise InputError("a drift detector cannot take an infinite value")
    return math.nan if x is None else float(x)
