import numpy as np
import pytest
from river import linear_model, time_series

from stream_eval.errors import InputError
from stream_eval.online.backtest import backtest

VALUES = 10 + 3 * np.sin(np.arange(120) * np.pi / 6) + np.random.default_rng(0).normal(size=120)


def last_value(history, horizon):
    return [history[-1]] * horizon


def test_a_river_forecaster_scores_as_in_a_plain_loop():
    model = time_series.HoltWinters(alpha=0.3, beta=0.1, gamma=0.5, seasonality=12)
    scores = backtest(model.clone(), VALUES, 3, warm_up=24, every=5).scores(by=["horizon"])
    errors = [[], [], []]
    for origin, value in enumerate(VALUES):
        model.learn_one(value)
        if origin >= 23 and (origin - 23) % 5 == 0:
            for ahead, actual in enumerate(VALUES[origin + 1 : origin + 4]):
                errors[ahead].append(abs(model.forecast(3)[ahead] - actual))
    assert scores["n"].to_list() == [len(each) for each in errors]
    assert scores["mae"].to_list() == pytest.approx([np.mean(each) for each in errors])
    assert scores["missing"].sum() == 0


def test_named_functions_equal_the_built_in_baselines():
    models = {"last": last_value, "seasonal": lambda history, horizon: history[-12:][:horizon]}
    last, seasonal = backtest(models, VALUES, 6, season=12).scores(by=["model"]).to_dicts()
    assert (last["model"], seasonal["model"]) == ("last", "seasonal")
    assert [last["skill_naive"], seasonal["skill"]] == pytest.approx([0, 0], abs=1e-12)


def test_missing_values_are_not_scored_and_leak_nothing():
    scores = backtest(last_value, [None, 1, None, 7, 9], 1, warm_up=2).scores()
    assert scores.select("n", "missing", "mae").row(0) == (2, 1, 4.0)


def test_a_function_cannot_spoil_the_actuals():
    with pytest.raises(ValueError, match="read-only"):
        backtest(lambda history, horizon: history.sort(), VALUES, 1)


@pytest.mark.parametrize(
    ("forecaster", "options", "cause"),
    [
        (last_value, {"horizon": 0}, "horizon must be"),
        (last_value, {"warm_up": 120}, "fewer than the 120 values"),
        (last_value, {"every": 1.5}, "every must be"),
        (last_value, {"step": "1h"}, "takes no step"),
        (last_value, {"seasn": 12}, "unknown setting 'seasn'"),
        (last_value, {"values": [None] * 5 + [1.0] * 5}, "only missing values"),
        (lambda history, horizon: 1.0, {}, "position 39 must be 2 numbers, not 1"),
        (lambda history, horizon: [1.0, None], {}, "must be 2 numbers, not 1"),
        (linear_model.LinearRegression(), {}, "LinearRegression is neither"),
    ],
)
def test_bad_input_names_its_cause(forecaster, options, cause):
    with pytest.raises(InputError, match=cause):
        backtest(forecaster, **{"values": VALUES, "horizon": 2, **options})
