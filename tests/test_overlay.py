import math

import numpy as np
import pandas as pd
import polars as pl
import pytest

from stream_eval.errors import InputError
from stream_eval.overlay import overlay_dx


def test_nord_pool_matches_the_papers_package_and_the_exact_area(data):
    prices = pl.read_csv(data / "nordpool" / "Forecasts_NP_DNN_LEAR_ensembles.csv")
    for model, sampled, exact in pl.read_csv(data / "expected" / "nordpool_overlay.csv").rows():
        pair = prices["Real price"], prices[model]
        assert overlay_dx(*pair) == pytest.approx(exact, abs=1e-11)
        assert overlay_dx(*pair, step=0.1) == pytest.approx(sampled, abs=1e-6)


def test_the_grid_counts_errors_on_a_tolerance_as_within_it():
    # R = 8, so the tolerances at 50, 37.5 and 25% are 2, 1.5 and 1: the curve is 1, 2/3, 2/3.
    area = overlay_dx([0, 4, 8], [0, 5, 10], step=12.5, max_percentage=50, min_percentage=20)
    assert area == pytest.approx((5 / 6 + 2 / 3) * (25 / 3) / 50)


@pytest.mark.parametrize("kind", [list, tuple, np.array, pd.Series, pl.Series])
def test_any_sequence_will_do_and_missing_pairs_do_not_widen_the_range(kind):
    assert overlay_dx(kind([0.0, 10.0, 99.0, None]), kind([1.0, 30.0, None, 5.0])) == 0.4


def test_masked_values_are_missing():
    assert overlay_dx(np.ma.masked_equal([0, 10, -999], -999), [1, 10, 5]) == 0.9


def test_arguments_are_left_as_they_were():
    actual, forecast = np.array([3.0, 1, 2]), np.array([0.0, 1, 1])
    overlay_dx(actual, forecast, step=1)
    assert (actual.tolist(), forecast.tolist()) == ([3, 1, 2], [0, 1, 1])


def test_unsigned_integers_do_not_wrap():
    assert overlay_dx(np.uint8([1, 11]), np.uint8([0, 11])) == 0.9


def test_constant_actuals_need_a_fixed_range():
    assert math.isnan(overlay_dx([5, 5], [5, 6]))
    assert overlay_dx([5, 5], [5, 6], range=10) == 0.9


@pytest.mark.parametrize(
    ("actual", "forecast", "options", "cause"),
    [
        ([1, 2], [1], {}, "equally long, not 2 and 1"),
        ([], [], {}, "at least 1"),
        ([1, math.inf], [1, 2], {}, "actual is infinite at position 1"),
        ([1, 2], ["a", "b"], {}, "forecast must be a sequence of numbers"),
        (np.array([1, 2], "datetime64[D]"), [1, 2], {}, "datetime64"),
        ([[1, 2], [3, 4]], [[1, 2], [3, 4]], {}, "one sequence"),
        ([1, 2], [1, 2], {"range": 0}, "range must be a positive"),
        ([1, 2], [1, 2], {"step": 0}, "step must give"),
        ([1, 2], [1, 2], {"step": 1e-12}, "10,000,000"),
        ([1, 2], [1, 2], {"step": 1, "min_percentage": 100}, "below max_percentage"),
        ([1, 2], [1, 2], {"max_percentage": 50}, "give a step"),
    ],
)
def test_bad_input_names_its_cause(actual, forecast, options, cause):
    with pytest.raises(InputError, match=cause):
        overlay_dx(actual, forecast, **options)
