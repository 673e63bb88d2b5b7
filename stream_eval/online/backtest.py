"""A rolling-origin run of forecasters through the evaluator."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from stream_eval.errors import InputError
from stream_eval.evaluator import Evaluator
from stream_eval.online.rolling import Forecaster, as_rows, roll
from stream_eval.records import DEFAULT_MODEL
from stream_eval.spectral.arguments import as_floats


def backtest(
    forecaster: Forecaster | Mapping[str, Forecaster],
    values: ArrayLike,
    horizon: int,
    *,
    warm_up: int | None = None,
    every: int = 1,
    **settings: Any,
) -> Evaluator:
    """Forecast `horizon` steps ahead from every origin, and return the evaluator that scored it.

    `forecaster` is a River forecaster, a function of (history, horizon), or several by name. The
    first origin follows `warm_up` values (a third by default), and the rest are `every` steps
    apart. A missing value is not scored, and forecasters see the one before it in its place.
    Times are positions in `values`, and `settings` such as `season` count steps.

    >>> def last_value(history, horizon):
    ...     return [history[-1]] * horizon
    >>> backtest(last_value, range(30), horizon=2).scores(by=["horizon"])["mae"].to_list()
    [1.0, 2.0]
    """
    actuals = pl.Series("value", as_floats("values", values), nan_to_null=True)
    warm_up = max(1, len(actuals) // 3) if warm_up is None else warm_up
    _check(actuals, horizon=horizon, warm_up=warm_up, every=every)
    if "step" in settings:
        raise InputError("backtest counts in steps and takes no step; give season=24, for example")
    evaluator = Evaluator(**{"step": "1", "window": "all", **settings})

    seen = actuals.forward_fill().backward_fill().to_numpy()
    origins = range(warm_up - 1, len(seen) - 1, every)
    named = forecaster if isinstance(forecaster, Mapping) else {DEFAULT_MODEL: forecaster}
    for model, each in named.items():
        predictions = as_rows(roll(each, seen, origins, horizon), origins).select(
            "value",
            model=pl.lit(model),
            issue_time="origin",
            target_time=pl.col("origin") + pl.col("offset") + 1,
        )
        evaluator.add_predictions(predictions.filter(pl.col("target_time") < len(seen)))
    evaluator.add_actuals(pl.DataFrame({"time": np.arange(len(seen)), "value": actuals}))
    evaluator.close()
    return evaluator


def _check(actuals: pl.Series, **counts: int) -> None:
    for name, count in counts.items():
        if not isinstance(count, Integral) or not 1 <= count < len(actuals):
            raise InputError(
                f"{name} must be a whole number of steps, at least 1 and fewer than the "
                f"{len(actuals)} values, not {count!r}"
            )
    if actuals.head(counts["warm_up"]).is_null().all():
        raise InputError("the warm-up holds only missing values: give a longer warm_up")
