import math

import numpy as np
import pytest
from river import evaluate, linear_model, metrics, utils

from stream_eval.errors import InputError
from stream_eval.online.metric import OverlayDx
from stream_eval.overlay import overlay_dx


def test_rolling_equals_the_batch_value_as_an_outlier_enters_and_leaves():
    actual, forecast = np.random.default_rng(0).integers(-5, 5, (2, 200)).astype(float)
    actual[50], forecast[90] = 1e12, np.nan
    metric = utils.Rolling(OverlayDx, window_size=20)
    for end in range(1, 201):
        metric.update(actual[end - 1], forecast[end - 1])
        window = slice(max(0, end - 20), end)
        expected = overlay_dx(actual[window], forecast[window])
        assert metric.get() == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("make", "scored"),
    [
        (OverlayDx, slice(None)),
        (lambda: utils.Rolling(OverlayDx, window_size=30), slice(-30, None)),
    ],
)
def test_progressive_validation(make, scored):
    stream = [({"x": math.sin(step)}, 3 * math.sin(step)) for step in range(100)]
    model, forecasts = linear_model.LinearRegression(), []
    for x, y in stream:
        forecasts.append(model.predict_one(x))
        model.learn_one(x, y)
    metric = evaluate.progressive_val_score(stream, model.clone(), make())
    assert metric.get() == pytest.approx(
        overlay_dx([y for _, y in stream][scored], forecasts[scored])
    )


def test_it_joins_other_metrics_and_takes_weights():
    both = metrics.MAE() + OverlayDx(range=10)
    both.update(0, 1, w=3)
    both.update(0, 4)
    assert both.get() == pytest.approx([1.75, 0.65])
    assert both[1].bigger_is_better
    assert both[1].clone().range == 10
    assert math.isnan(both[1].clone().get())


def test_any_held_pair_can_be_reverted_and_no_other():
    metric = OverlayDx()
    for pair in [(0, 1), (99, 0), (10, 10)]:
        metric.update(*pair)
    metric.revert(99, 0)
    with pytest.raises(InputError, match="does not hold"):
        metric.revert(99, 0)
    with pytest.raises(InputError, match="cannot score"):
        metric.update(1, math.inf)
    assert metric.get() == 0.9
