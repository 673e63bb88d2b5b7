import math

import numpy as np
import pytest
from river.base import DriftDetector

from stream_eval import Evaluator
from stream_eval.errors import InputError
from stream_eval.online.detectors import CalibratedCusum, PredictabilityDrift

NOISE = np.random.default_rng(0).normal(size=2600)


def detections(detector, values):
    """How many values it had seen at each detection."""
    assert isinstance(detector, DriftDetector)
    assert detector.warming_up
    found = []
    for seen, value in enumerate(values, start=1):
        detector.update(value)
        if detector.drift_detected:
            found.append(seen)
    assert not detector.warming_up
    return found


def test_predictability_drift_fires_when_the_evaluator_does():
    steps = np.arange(len(NOISE))
    values = (3 * np.sin(2 * np.pi * steps / 24) + NOISE * (1 + (steps >= 2000))).tolist()
    values[500] = values[2100] = None
    evaluator = Evaluator(step="1")
    evaluator.add_actuals([{"time": time, "value": value} for time, value in enumerate(values)])
    (expected,) = evaluator.alarms()["time"]
    detector = PredictabilityDrift()
    assert detections(detector, values) == [expected]
    assert detector.active
    assert not detector.clone().active


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_cusum_finds_one_rise_in_a_sliding_mean_in_any_unit(unit):
    sliding = np.convolve(NOISE[:500] + 2 * (np.arange(500) >= 400), np.ones(6), "valid")
    (seen,) = detections(CalibratedCusum(overlap=6), sliding * unit)
    assert 400 < seen < 415


@pytest.mark.parametrize("level", [0.0, 0.1])
def test_the_cusum_sees_a_constant_signal_change_but_not_before(level):
    assert detections(CalibratedCusum(), [level] * 100 + [None] + [1.0] * 10) == [108]


def test_bad_arguments_name_their_cause():
    with pytest.raises(InputError, match="block"):
        PredictabilityDrift(block=10)
    with pytest.raises(InputError, match="overlap"):
        CalibratedCusum(overlap=0)
    with pytest.raises(InputError, match="infinite"):
        PredictabilityDrift().update(math.inf)
