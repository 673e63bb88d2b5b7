"""A quick version of the study in benchmarks/."""

import numpy as np
import pytest

from benchmarks import drift_study as study


def missed(figures):
    return [figure for figure in figures if not figure.met]


def test_horizon_scp_meets_its_closed_forms():
    assert missed(study.closed_forms(np.random.default_rng(0), runs=60)) == []


def test_stationary_series_stay_quiet_at_any_scale():
    assert missed(study.false_alarms(np.random.default_rng(0), runs=20)) == []


@pytest.mark.parametrize("trajectories", [False, True])
def test_each_change_raises_its_own_alarm_well_before_adwin(trajectories):
    assert missed(study.detection(np.random.default_rng(0), 30, trajectories)) == []


def test_real_load_is_quiet(data):
    assert missed(study.real_load(next((data / "entsoe").glob("*.csv")))) == []
