"""From a frame of additive parts to the metrics that they make."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

import polars as pl

from stream_eval.errors import InputError
from stream_eval.metrics import (
    ERROR_QUANTILES,
    METRICS,
    PARTS,
    TOLERANCES,
    Metric,
    coverage,
    interval_widths,
    overlay_share,
)

_BY_NAME = {metric.name: metric for metric in (*METRICS, *map(overlay_share, TOLERANCES))}
_QUANTILE_METRICS = ("quantile_n", "pinball", "wis", "crossed")
_DYNAMIC_PARTS = ("within_", "intervals_", "covered_")


def is_part(name: str) -> bool:
    return name in PARTS or name.startswith(_DYNAMIC_PARTS)


def is_metric(name: str) -> bool:
    return name in _BY_NAME or name in ERROR_QUANTILES or name.startswith("coverage_")


@cache
def metric_named(name: str) -> Metric:
    if match := re.fullmatch(r"coverage_(\d+(\.\d+)?)", name):
        return coverage(match[1])
    if name not in _BY_NAME:
        known = ", ".join([*(metric.name for metric in METRICS), "coverage_NN", *ERROR_QUANTILES])
        raise InputError(f"unknown metric {name!r}; there are {known}")
    return _BY_NAME[name]


def default_metrics(part_names: Iterable[str]) -> list[str]:
    """All metrics, those of quantiles only if there are any."""
    parts = list(part_names)
    names = [m.name for m in METRICS if "quantile_n" in parts or m.name not in _QUANTILE_METRICS]
    return names + [coverage(width).name for width in interval_widths(parts)]


def add_up(parts: pl.DataFrame, by: Sequence[str], *others: pl.Expr) -> pl.DataFrame:
    sums = [*(pl.col(name).sum() for name in parts.columns if is_part(name)), *others]
    return parts.group_by(by).agg(sums) if by else parts.select(sums)


def evaluate(parts: pl.DataFrame, keep: Sequence[str], metrics: Sequence[str]) -> pl.DataFrame:
    needed = {part for name in metrics for part in metric_named(name).parts}
    absent = [pl.lit(0.0).alias(part) for part in needed.difference(parts.columns)]
    return (parts.with_columns(absent) if absent else parts).select(
        *keep, *map(_expression, metrics)
    )


def in_order(frame: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    return frame.sort(by, nulls_last=True) if by else frame


def finish(
    parts: pl.DataFrame, by: Sequence[str], metrics: Sequence[str] | None = None
) -> pl.DataFrame:
    """Add up parts by some of their columns, and evaluate metrics on the sums."""
    names = default_metrics(parts.columns) if metrics is None else metrics
    return in_order(evaluate(add_up(parts, by), by, names), by)


@cache
def _expression(name: str) -> pl.Expr:
    metric = metric_named(name)
    value: pl.Expr = metric.formula(pl.col)
    if metric.unit == "count":
        return value.cast(pl.Int64).alias(name)
    defined = value.is_finite()
    if metric.requires:
        other, least = metric.requires
        defined &= other.formula(pl.col) >= least
    return pl.when(defined).then(value).alias(name)
