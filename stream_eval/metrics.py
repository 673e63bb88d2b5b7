"""Every metric, declared once: a formula over parts that add up across pairs and workers.

Tables evaluate a formula on polars expressions and recording rules on PromQL, so the two cannot
disagree. `e` is forecast − actual and `y` the actual. A zero denominator leaves a value undefined.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import polars as pl

# Takes a function from a part's name to a term; terms support + − × /, `sqrt()` and `abs()`.
Formula: TypeAlias = Callable[[Callable[[str], Any]], Any]
Unit: TypeAlias = Literal["count", "ratio", "data", "data_squared", "cost"]

# The overlay curve is kept at these tolerances, in percent of the series' range.
TOLERANCES = (1, 2, 3, 5, 10, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90, 100)

# Named shares of |e|. They need every error, so they do not add up and are computed on request.
ERROR_QUANTILES = {"p50": 0.5, "p90": 0.9, "p99": 0.99}

# Besides these: `within_<tolerance>`, and `intervals_<width>` and `covered_<width>`.
PARTS = {
    "n": "Scored pairs",
    "pending": "Predictions without an actual that the watermark has not passed",
    "missing": "Predictions without an actual that the watermark has passed",
    "error": "Sum of e",
    "abs_error": "Sum of |e|",
    "squared_error": "Sum of e squared",
    "actual": "Sum of y",
    "abs_actual": "Sum of |y|",
    "nonzero_n": "Pairs whose actual is not zero",
    "relative_error": "Sum of |e / y| where y is not zero",
    "symmetric_error": "Sum of 2|e| / (|y| + |forecast|)",
    "scaled_n": "Pairs whose series has a scale",
    "scaled_abs_error": "Sum of |e| over the series' mean absolute seasonal difference",
    "scaled_squared_error": "Sum of e squared over the series' mean squared seasonal difference",
    "ranged_n": "Pairs whose series has a range R",
    "ranged_squared_error": "Sum of (e / R) squared",
    "overlap": "Sum of max(0, 1 - 2|e| / R)",
    "priced_error": "Sum of the price-weighted cost of e",
    "naive_n": "Pairs that have a naive baseline",
    "naive_model_error": "Sum of |e| on the pairs that have a naive baseline",
    "naive_error": "Sum of the naive baseline's absolute errors",
    "seasonal_n": "Pairs that have a seasonal baseline",
    "seasonal_model_error": "Sum of |e| on the pairs that have a seasonal baseline",
    "seasonal_error": "Sum of the seasonal baseline's absolute errors",
    "seasonal_model_cost": "The model's cost on the pairs that have a seasonal baseline",
    "seasonal_cost": "The seasonal baseline's cost",
    "quantile_n": "Pairs that have quantiles",
    "quantile_loss": "Sum of the mean pinball loss over each pair's levels",
    "crossed": "Pairs whose quantiles are out of order",
    "linear_n": "Pairs whose series has a linear floor at their horizon",
    "linear_variance": "Sum of the series' variance over the pairs that have a linear floor",
    "linear_error": "Sum of the linear floor over those pairs",
    "linear_model_error": "Sum of e squared over those pairs",
}


@dataclass(frozen=True)
class Metric:
    name: str
    unit: Unit
    meaning: str
    formula: Formula
    # Another metric, and the value below which it makes this one undefined.
    requires: "tuple[Metric, float] | None" = None

    @cached_property
    def parts(self) -> tuple[str, ...]:
        """The names of the parts that the formula reads."""
        return tuple(dict.fromkeys(self.formula(pl.col).meta.root_names()))


def _count(part: str) -> Metric:
    return Metric(part, "count", PARTS[part], lambda p: p(part))


def _ratio(top: str, bottom: str) -> Formula:
    return lambda p: p(top) / p(bottom)


def _root(top: str, bottom: str) -> Formula:
    return lambda p: (p(top) / p(bottom)).sqrt()


def _gain(loss: str, reference: str) -> Formula:
    return lambda p: 1 - p(loss) / p(reference)


_HORIZON_SCP = Metric(
    "horizon_scp",
    "ratio",
    "Share of the variance that a linear forecast from the series' own past can explain",
    _gain("linear_error", "linear_variance"),
)

METRICS = (
    _count("n"),
    _count("pending"),
    _count("missing"),
    Metric("bias", "data", "Mean error; positive is an over-forecast", _ratio("error", "n")),
    Metric("mae", "data", "Mean absolute error", _ratio("abs_error", "n")),
    Metric("mse", "data_squared", "Mean squared error", _ratio("squared_error", "n")),
    Metric("rmse", "data", "Root mean squared error", _root("squared_error", "n")),
    Metric(
        "mape", "ratio", "Mean |e / y| where y is not zero", _ratio("relative_error", "nonzero_n")
    ),
    Metric(
        "mape_left_out",
        "count",
        "Pairs left out of MAPE because the actual is zero",
        lambda p: p("n") - p("nonzero_n"),
    ),
    Metric("smape", "ratio", "Mean 2|e| / (|y| + |forecast|)", _ratio("symmetric_error", "n")),
    Metric("wape", "ratio", "Sum of |e| over sum of |y|", _ratio("abs_error", "abs_actual")),
    Metric(
        "nrmse",
        "ratio",
        "RMSE over |mean y|",
        lambda p: (p("squared_error") / p("n")).sqrt() / (p("actual") / p("n")).abs(),
    ),
    Metric(
        "nrmse_range",
        "ratio",
        "Root mean square of e over the series' range",
        _root("ranged_squared_error", "ranged_n"),
    ),
    Metric("mase", "ratio", "Mean absolute scaled error", _ratio("scaled_abs_error", "scaled_n")),
    Metric(
        "rmsse",
        "ratio",
        "Root mean squared scaled error",
        _root("scaled_squared_error", "scaled_n"),
    ),
    Metric(
        "mase_left_out",
        "count",
        "Pairs left out of MASE and RMSSE because their series has no usable scale",
        lambda p: p("n") - p("scaled_n"),
    ),
    Metric(
        "overlay_dx",
        "ratio",
        "Area under the overlay curve; 1 is a perfect forecast",
        _ratio("overlap", "ranged_n"),
    ),
    Metric(
        "skill",
        "ratio",
        "1 - MAE over the seasonal baseline's MAE; below 0 the baseline wins",
        _gain("seasonal_model_error", "seasonal_error"),
    ),
    Metric(
        "skill_naive",
        "ratio",
        "1 - MAE over the naive baseline's MAE",
        _gain("naive_model_error", "naive_error"),
    ),
    Metric("cost", "cost", "Total price-weighted cost of the errors", lambda p: p("priced_error")),
    Metric(
        "cost_skill",
        "ratio",
        "1 - cost over the seasonal baseline's cost",
        _gain("seasonal_model_cost", "seasonal_cost"),
    ),
    _count("quantile_n"),
    Metric("pinball", "data", "Mean pinball loss", _ratio("quantile_loss", "quantile_n")),
    Metric(
        "wis",
        "data",
        "Weighted interval score",
        lambda p: 2 * p("quantile_loss") / p("quantile_n"),
    ),
    _count("crossed"),
    Metric(
        "linear_mse",
        "data_squared",
        "The linear floor: MSE of the best linear forecast from the series' own past",
        _ratio("linear_error", "linear_n"),
    ),
    _HORIZON_SCP,
    Metric(
        "horizon_lur",
        "ratio",
        "Share of the linearly predictable variance that the model explains",
        lambda p: (
            (p("linear_variance") - p("linear_model_error"))
            / (p("linear_variance") - p("linear_error"))
        ),
        requires=(_HORIZON_SCP, 0.05),
    ),
)


def coverage(width: str) -> Metric:
    """The share of actuals inside the central interval of a width in percent, such as "95"."""
    meaning = f"Share of actuals inside the central {width}% interval"
    return Metric(
        f"coverage_{width}", "ratio", meaning, _ratio(f"covered_{width}", f"intervals_{width}")
    )


def interval_widths(parts: Iterable[str]) -> list[str]:
    """The central intervals that these parts describe, narrowest first."""
    prefix = "intervals_"
    return sorted({part[len(prefix) :] for part in parts if part.startswith(prefix)}, key=float)


def overlay_share(tolerance: int) -> Metric:
    """One point of the overlay curve."""
    meaning = f"Share of pairs within a band of {tolerance}% of the series' range"
    return Metric(f"share_{tolerance}", "ratio", meaning, _ratio(f"within_{tolerance}", "ranged_n"))
