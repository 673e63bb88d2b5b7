"""Small cases whose answers can be worked out by hand, and agreement with utilsforecast."""

from functools import partial

import numpy as np
import polars as pl
import pytest
from utilsforecast import losses

from stream_eval import Evaluator, InputError
from tests.support.frames import actuals, hour, one_step_ahead, predictions


def score(y, f, **settings):
    ev = Evaluator(step="1h", **settings)
    ev.add_predictions(one_step_ahead(f))
    ev.add_actuals(actuals(y))
    return ev.scores().row(0, named=True)


@pytest.mark.parametrize(
    ("y", "f", "settings", "expected"),
    [
        ([0, 0, 0, 0], [1, 1, 1, 9], {}, {"mae": 3, "rmse": 21**0.5, "wape": None, "mape": None}),
        ([0, 10], [5, 5], {}, {"mape": 0.5, "mape_left_out": 1, "overlay_dx": 0}),
        ([-10, -20], [-11, -18], {}, {"mape": 0.1, "wape": 0.1, "bias": 0.5}),
        ([0, 1], [0, 1], {}, {"smape": 0, "overlay_dx": 1}),
        ([-1, 1], [0, 0], {}, {"nrmse": None, "nrmse_range": 0.5}),
        (
            [7] * 99,
            [8] * 99,
            {},
            {"mase": None, "mase_left_out": 99, "overlay_dx": None, "skill": None},
        ),
        ([7, 7], [8, 8], {"range": 10}, {"overlay_dx": 0.8}),
        ([5, 5], [4, 7], {"cost_under": 10, "cost_over": 2}, {"cost": 14}),
    ],
)
def test_small_cases(y, f, settings, expected):
    found = score(y, f, **settings)
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_crossed_quantiles_are_scored_as_submitted_and_counted():
    ev = Evaluator(step="1h")
    ev.add_predictions({"target_time": hour(0), "quantiles": {"0.1": 12, "0.2": 10}})
    ev.add_actuals({"time": hour(0), "value": 11})
    found = ev.scores().row(0, named=True)
    assert (found["crossed"], found["quantile_n"], found["mae"]) == (1, 1, None)
    assert found["pinball"] == pytest.approx((0.9 + 0.2) / 2)


def test_the_median_is_the_point_forecast_and_interval_bounds_count_as_covered():
    ev = Evaluator(step="1h")
    ev.add_predictions({"target_time": hour(0), "quantiles": {"0.25": 1, "0.5": 2, "0.75": 5}})
    ev.add_actuals({"time": hour(0), "value": 5})
    assert ev.scores(metrics="mae,coverage_50,coverage_90").row(0)[2:] == (3, 1, None)


def test_metrics_agree_with_utilsforecast():
    rng = np.random.default_rng(0)
    ev, train, test = Evaluator(step="1h"), [], []
    for series in "abc":
        y, f = rng.gamma(2, 5, 148), rng.gamma(2, 5, 48)
        ev.add_actuals(actuals(y, series=series))
        ev.add_predictions(
            predictions(99, np.arange(100, 148), f, series).with_columns(
                quantiles=pl.struct(**{"0.8": pl.col("value")})
            )
        )
        frame = pl.DataFrame({"unique_id": series, "ds": range(148), "y": y})
        train.append(frame[:100])
        test.append(frame[100:].with_columns(m=f))
    ours = ev.scores(by="series")
    scaled = {"seasonality": 24, "train_df": pl.concat(train)}
    theirs = {
        "mae": losses.mae,
        "rmse": losses.rmse,
        "bias": losses.bias,
        "mase": partial(losses.mase, **scaled),
        "rmsse": partial(losses.rmsse, **scaled),
        "pinball": lambda frame, models: losses.quantile_loss(frame, {"m": "m"}, q=0.8),
    }
    for name, loss in theirs.items():
        assert ours[name].to_list() == pytest.approx(
            loss(pl.concat(test), ["m"]).sort("unique_id")["m"].to_list()
        ), name


@pytest.mark.parametrize("delay", [0, 5])
@pytest.mark.parametrize("horizon", [1, 7, 24, 30])
def test_an_actual_after_the_issue_time_never_changes_a_baseline(horizon, delay):
    y = np.random.default_rng(0).normal(size=200)
    target, issue = 150, 150 - horizon
    ev = Evaluator(step="1h", actuals_delay=delay)
    ev.add_predictions(predictions(issue, target, y[target] + 1))
    ev.add_actuals(actuals(y))
    seasonal = y[target - 24 * -(-(horizon + delay) // 24)]
    expected = [1 - 1 / abs(baseline - y[target]) for baseline in (seasonal, y[issue - delay])]
    assert ev.scores(by=[], metrics="skill,skill_naive").row(0)[:2] == pytest.approx(expected)
    ev.add_actuals(
        actuals(y + 100).filter(
            pl.col("time") > hour(issue - delay), pl.col("time") != hour(target)
        )
    )
    assert ev.scores(by=[], metrics="skill,skill_naive").row(0)[:2] == pytest.approx(expected)


def test_an_unknown_metric_is_named():
    with pytest.raises(InputError, match="unknown metric 'mea'"):
        Evaluator(step="1h").scores(metrics=["mea"])
