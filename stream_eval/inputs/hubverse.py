"""Gather hubverse model output, which has a row per quantile, into a row per prediction."""

import polars as pl

from stream_eval.inputs.loaded import Loaded, skip
from stream_eval.records import quantile_column


def pivot_levels(rows: pl.DataFrame) -> tuple[pl.DataFrame, Loaded]:
    """The predictions, and the rows of other output types, such as samples."""
    keys = [name for name in rows.columns if name not in ("row", "value", "output_type", "level")]
    kind, level, value = pl.col("output_type").fill_null(""), pl.col("level"), pl.col("value")
    number = level.cast(pl.Float64, strict=False).round(9)
    is_quantile = (kind == "quantile") & number.is_between(0, 1, closed="none")
    rows = rows.with_columns(level=pl.when(is_quantile).then(number))
    usable = level.is_not_null() | kind.is_in(["mean", "median"])
    others = rows.filter(~usable).select(
        "row", detail=pl.format("output_type '{}' is not a quantile, mean or median", kind)
    )
    # A level given twice starts a second prediction, which the engine then judges.
    rows = rows.filter(usable).with_columns(repeat=pl.int_range(pl.len()).over(*keys, kind, level))
    quantiles = {
        quantile_column(one): value.filter(level == one).first()
        for one in rows["level"].drop_nulls().unique().sort()
    }
    median = value.filter((kind == "median") | (level == 0.5)).first()
    point = median.fill_null(value.filter(kind == "mean").first())
    grouped = rows.group_by(*keys, "repeat", maintain_order=True)
    predictions = grouped.agg(pl.col("row").first(), value=point, **quantiles).drop("repeat")
    return predictions, skip(others["row"], "unsupported", others["detail"])
