"""Parts and scores of any number of views, in any grouping."""

from collections.abc import Sequence

import polars as pl

from stream_eval.engine.scoring.sums import CURVE
from stream_eval.metrics import ERROR_QUANTILES, PARTS
from stream_eval.tables.finishing import add_up, default_metrics, evaluate, in_order, metric_named
from stream_eval.tables.rollup import TRACK_KEYS, View, Wanted, roll_up
from stream_eval.tables.slice_keys import SLICES
from stream_eval.tables.slicing import abs_errors, slice_up, slice_up_cached, stack

VIEW_KEYS = ("step", "window")

_QUANTILE_PARTS = ("quantile_n", "quantile_loss", "crossed")
_SCORED_HORIZONS = pl.col("horizon").filter(pl.col("n") > 0)
_HORIZON_MIX = {
    "horizon_min": _SCORED_HORIZONS.min(),
    "horizon_mean": (
        (pl.col("horizon") * pl.col("n")).sum()
        / pl.col("n").filter(pl.col("horizon").is_not_null()).sum()
    ).fill_nan(None),
    "horizon_max": _SCORED_HORIZONS.max(),
}


def parts(
    views: Sequence[View], by: Sequence[str], wanted: Wanted, common: bool = False
) -> pl.DataFrame:
    """One row of additive parts for each group, in no order."""
    keys = [name for name in by if name not in VIEW_KEYS]
    frames = [
        _labelled(view, frame, by)
        for view in views
        for frame in _frames(view, keys, wanted, common)
    ]
    if not frames:
        frames = [
            pl.DataFrame(schema=dict.fromkeys(by, pl.String)).cast(
                {"horizon": pl.Int64} if "horizon" in by else {}
            )
        ]
    frame = frames[0] if len(frames) == 1 else add_up(stack(frames), by)
    frame = frame.select(*by, pl.exclude(by)) if frame.columns[: len(by)] != list(by) else frame
    usual = [*(name for name in PARTS if name not in _QUANTILE_PARTS), *CURVE]
    absent = [name for name in usual if wanted.keeps(name) and name not in frame]
    return frame.hstack([pl.zeros(frame.height, eager=True).alias(name) for name in absent])


def scores(
    views: Sequence[View], by: Sequence[str], metrics: Sequence[str] | None, common: bool
) -> pl.DataFrame:
    additive = (
        None if metrics is None else [name for name in metrics if name not in ERROR_QUANTILES]
    )
    wanted = (
        Wanted()
        if additive is None
        else Wanted(frozenset(p for name in additive for p in metric_named(name).parts))
    )
    mix = {}
    if "horizon" in by:
        sums = parts(views, by, wanted, common)
    else:
        sums = parts(views, [*by, "horizon"], wanted, common)
        mix = _HORIZON_MIX if sums["horizon"].count() else {}
        sums = add_up(sums, by, *(value.alias(name) for name, value in mix.items()))
    names = default_metrics(sums.columns) if additive is None else additive
    table = evaluate(sums, [*by, *mix], names)
    if levels := {name: ERROR_QUANTILES[name] for name in metrics or () if name in ERROR_QUANTILES}:
        table = _with_error_quantiles(table, views, by, levels, common)
    return in_order(table.select(*by, *(names if metrics is None else metrics), *mix), by)


def _frames(view: View, by: Sequence[str], wanted: Wanted, common: bool) -> list[pl.DataFrame]:
    extra = set(by).difference(TRACK_KEYS)
    if not extra and not common:
        return [roll_up(view, by, wanted)]
    if view.shard.live and view.chosen is None and not common and extra.isdisjoint(SLICES):
        return slice_up_cached(view, by, wanted)
    return slice_up(view, by, wanted, common=common)


def _labelled(view: View, frame: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    labels = {name: pl.lit(value) for name, value in view.labels.items() if name in by}
    return frame.with_columns(**labels) if labels else frame


def _with_error_quantiles(
    table: pl.DataFrame,
    views: Sequence[View],
    by: Sequence[str],
    levels: dict[str, float],
    common: bool,
) -> pl.DataFrame:
    keys = [name for name in by if name not in VIEW_KEYS]
    frames = [
        _labelled(view, frame, by)
        for view in views
        for frame in abs_errors(view, keys, common=common)
    ]
    if not frames:
        return table.with_columns(**{name: pl.lit(None, pl.Float64) for name in levels})
    values = {name: pl.col("abs_error").quantile(level, "linear") for name, level in levels.items()}
    if not by:
        return stack(frames).select(**values).hstack(table)
    return table.join(stack(frames).group_by(by).agg(**values), on=by, how="left", nulls_equal=True)
