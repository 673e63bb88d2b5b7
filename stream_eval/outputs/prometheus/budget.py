"""Bounds on the number of samples: which series, horizons and labels get rows of their own."""

from collections.abc import Sequence
from itertools import pairwise

import polars as pl

OTHER = "__other__"

# The last horizon of each bucket, unless the settings give others.
_DEFAULT_BUCKETS = (*range(-25, 193), 384, 768)


def bucket_horizons(frame: pl.DataFrame, buckets: Sequence[int]) -> pl.DataFrame:
    """Replace each horizon with the name of its bucket.

    >>> frame = pl.DataFrame({"horizon": [-1, 1, 2, 6, 7, None]})
    >>> bucket_horizons(frame, [1, 6])["horizon"].to_list()
    ['..0', '1', '2..6', '2..6', '7..', None]
    """
    ends = (0, *buckets) if buckets else _DEFAULT_BUCKETS
    inner = [f"{end}" if end == last + 1 else f"{last + 1}..{end}" for last, end in pairwise(ends)]
    names = pl.Series([f"..{ends[0]}", *inner, f"{ends[-1] + 1}.."])
    horizons = frame["horizon"].cast(pl.Int64)
    bucket = names.gather(pl.Series(ends).search_sorted(horizons.fill_null(0)))
    return frame.with_columns(horizon=pl.when(horizons.is_not_null()).then(bucket))


def pool_rare_labels(
    parts: pl.DataFrame, labels: Sequence[str], limit: int
) -> tuple[pl.DataFrame, int]:
    """Keep the label sets with the most pairs and pool the rest. Also says how many those were."""
    if not labels:
        return parts, 0
    # Prometheus cannot tell an empty label from an absent one, so they must be one group here.
    parts = parts.with_columns(pl.col(labels).cast(pl.String).fill_null(""))
    sets = parts.group_by(labels).agg(_pairs=pl.sum("n")).sort(-pl.col("_pairs"), *labels)
    kept = pl.struct(labels).is_in(sets.head(limit).select(pl.struct(labels)).to_series().implode())
    pooled = (pl.when(kept).then(name).otherwise(pl.lit(OTHER)).alias(name) for name in labels)
    return parts.with_columns(pooled), max(0, len(sets) - limit)


def choose_series(
    status: pl.DataFrame, scores: pl.DataFrame, alarms: pl.DataFrame, budget: int
) -> list[str]:
    """Alarmed series, then overdue ones, then the worst.

    A quarter of the budget always goes to the worst, because in a large fleet some alarms are
    always active. Errors are compared by MASE and then sMAPE, neither of which has a unit.
    """
    errors = scores.group_by("series").agg(pl.max("mase", "smape"))
    worst_first = status.join(errors, on="series", how="left").sort(
        "mase", "smape", "series", descending=[True, True, False], nulls_last=True
    )
    reserved = pl.int_range(pl.len()) < budget // 4
    alarmed = pl.col("series").is_in(alarms["series"].implode())
    ranked = worst_first.sort(reserved, alarmed, "overdue", descending=True, maintain_order=True)
    return ranked["series"].head(budget).to_list()
