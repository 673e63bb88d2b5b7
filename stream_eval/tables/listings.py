"""One shard's retained records, row by row."""

import numpy as np
import polars as pl

from stream_eval.arrays import Floats, ranges
from stream_eval.engine.frames import number_column, pair_frame, pair_schema, time_column
from stream_eval.records import ACTUALS, PREDICTIONS
from stream_eval.tables.rollup import View
from stream_eval.tables.slicing import window_pairs

_SAMPLED_SERIES = 20


def pairs(view: View) -> pl.DataFrame:
    view.ledger.update({"errors", "overlay"})
    spread = np.where(view.ledger.ranges > 0, view.ledger.ranges, np.nan)
    frames = [
        pair_frame(chunk, view.shard.times).with_columns(range=number_column(spread[chunk.series]))
        for chunk in window_pairs(view)
    ]
    empty = pair_schema(view.shard.times).to_frame().with_columns(range=pl.lit(None, pl.Float64))
    return pl.concat([empty, *frames])


def actuals(view: View) -> pl.DataFrame:
    store = view.shard.store
    which, at = store.actuals.select(view.series, *view.bounds)
    return pl.DataFrame(
        {
            "series": store.names.decode(view.series[which]),
            "time": time_column(store.actuals.get("time", at), view.shard.times),
            "actual": number_column(store.actuals.get("value", at)),
        }
    ).drop_nulls("actual")


def errors(view: View) -> pl.DataFrame:
    store = view.shard.store
    models, values = [np.empty(0, dtype=np.int64)], [np.empty(0)]
    for chunk in window_pairs(view):
        scored = chunk.with_point_forecast()
        models.append(scored.per_pair(store.model_of(scored.tracks)))
        values.append(scored.error)
    return pl.DataFrame(
        {"model": store.models.decode(np.concatenate(models)), "error": np.concatenate(values)}
    )


def histogram(errors: pl.DataFrame, bins: int) -> pl.DataFrame:
    """Counts in equal bins around zero, that span 99% of the errors; the rest go outermost."""
    sizes: Floats = np.abs(errors["error"].to_numpy())
    reach = float(np.quantile(sizes, 0.99) or sizes.max() or 1) if len(sizes) else 1.0
    width = 2 * reach / bins
    number = ((pl.col("error") + reach) / width).floor().clip(0, bins - 1).cast(pl.Int64)
    counts = errors.group_by("model", bin=number).agg(n=pl.len().cast(pl.Int64))
    every = errors.select(pl.col("model").unique()).join(
        pl.DataFrame({"bin": range(bins)}), how="cross"
    )
    low = pl.col("bin") * width - reach
    full = every.join(counts, on=["model", "bin"], how="left")
    return full.select("model", low=low, high=low + width, n=pl.col("n").fill_null(0)).sort(
        "model", "low"
    )


def sample(view: View, limit: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Records of a few series, in the columns of `stream_eval.records`, for a diagnosis."""
    store, series = view.shard.store, np.sort(view.series)
    # Some of each kind, as names that differ leave series with only one of them.
    predicted = series[store.streams.index.sizes(series) > 0][:_SAMPLED_SERIES]
    observed = np.union1d(series[store.actuals.sizes(series) > 0][:_SAMPLED_SERIES], predicted)
    _, tracks = store.tracks_of(predicted)
    owner, at = store.predictions.everything(tracks)
    keep = slice(None, None, len(at) // limit + 1)
    tracks, at = tracks[owner[keep]], at[keep]
    predictions = {
        "series": store.names.decode(store.series_of(tracks)),
        "model": store.models.decode(store.model_of(tracks)),
        "issue_time": store.issue_times(tracks, at),
        "target_time": store.predictions.get("time", at),
        "value": number_column(store.predictions.get("value", at)),
    }
    count = np.minimum(store.actuals.sizes(observed), limit // _SAMPLED_SERIES)
    at = ranges(store.actuals.stop[observed] - count, count)
    actuals = {
        "series": store.names.decode(np.repeat(observed, count)),
        "time": store.actuals.get("time", at),
        "value": number_column(store.actuals.get("value", at)),
    }
    return pl.DataFrame(predictions, PREDICTIONS), pl.DataFrame(actuals, ACTUALS)
