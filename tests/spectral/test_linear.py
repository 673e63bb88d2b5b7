import numpy as np
import pytest
from scipy.signal import lfilter

from stream_eval.errors import InputError
from stream_eval.spectral import burg
from stream_eval.spectral.functions import horizon_scp
from stream_eval.spectral.linear import MINIMUM, linear_floor


def autoregressive(length, coefficient=0.8):
    return lfilter([1], [1, -coefficient], np.random.default_rng(0).normal(size=length))


def test_burg_matches_the_textbook_lattice():
    values = autoregressive(200)
    forward, backward = values[1:], values[:-1]
    for polynomial, _ in burg.fits(values[None], 60):
        reflection = -2 * forward @ backward / (forward @ forward + backward @ backward)
        assert polynomial[-1, 0] == pytest.approx(reflection, abs=1e-7)
        forward, backward = (
            (forward + reflection * backward)[1:],
            (backward + reflection * forward)[:-1],
        )


def test_a_long_autoregression_meets_its_closed_form():
    horizons = np.array([5, 1, 2, 5000])
    found = horizon_scp(autoregressive(50_000), horizons)
    assert found == pytest.approx(0.8 ** (2 * horizons), abs=0.02)


@pytest.mark.parametrize("period", [2, 7, 24, 37.5])
def test_a_cycle_without_noise_is_fully_predictable(period):
    cycle = np.cos(2 * np.pi * np.arange(1024) / period)
    assert horizon_scp(cycle, range(1, 200)) == pytest.approx(1, abs=1e-3)


def test_the_floor_does_not_depend_on_how_far_it_is_asked_for():
    walk = autoregressive(1024, coefficient=1)[None]
    assert linear_floor(walk, 3)[1] == pytest.approx(linear_floor(walk, 4000)[1][:, :3], rel=1e-7)


def test_unit_offset_and_neighbours_do_not_matter():
    values = np.round(autoregressive(1024) * 64) / 64
    rows = np.stack([values, values * 1e-100, values * 1e100, values + 1e12, 0 * values + 0.1])
    variance, linear_mse = linear_floor(np.tile(rows, (60, 1)), 24)
    shares = (linear_mse / variance[:, None]).reshape(60, 5, 24)
    assert variance[0] == pytest.approx(values.var())
    np.testing.assert_allclose(shares[:, :4] / shares[0, 0], 1)
    assert np.isnan(shares[:, 4]).all()


def test_a_short_history_has_no_floor():
    values = autoregressive(MINIMUM - 1)
    assert np.isnan(linear_floor(values[None], 2)[1]).all()
    with pytest.raises(InputError, match=f"at least {MINIMUM}"):
        horizon_scp(values, [1])


@pytest.mark.parametrize("horizon", [0, -1, 1.5, None, 10**9])
def test_horizons_are_whole_positive_steps(horizon):
    with pytest.raises(InputError, match="whole numbers of steps from 1 to 1,000,000"):
        horizon_scp(autoregressive(200), [horizon])
