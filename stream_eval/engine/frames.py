"""Arrays of ids and microseconds as the named, typed columns that users see."""

import json

import numpy as np
import polars as pl

from stream_eval.arrays import Floats, Ints, groups
from stream_eval.engine.scoring.pairs import Pairs
from stream_eval.engine.storage.store import NO_HORIZON, Store
from stream_eval.engine.storage.vocabulary import NO_ID
from stream_eval.records import encode_labels
from stream_eval.settings import Settings
from stream_eval.timegrid import BEGINNING, END, Span


def time_type(settings: Settings | None) -> pl.DataType:
    if settings and settings.step and not Span.parse(settings.step).unit:
        return pl.Int64()
    return pl.Datetime("us", (settings and settings.timezone) or "UTC")


def time_column(times: Ints, dtype: pl.DataType) -> pl.Series:
    return _null_at(times, np.flatnonzero((times <= BEGINNING) | (times >= END))).cast(dtype)


def horizon_column(horizons: Ints) -> pl.Series:
    return _null_at(horizons, np.flatnonzero(horizons == NO_HORIZON))


def number_column(values: Floats) -> pl.Series:
    return _null_at(values, np.flatnonzero(~np.isfinite(values)))


def issue_times(pairs: Pairs) -> Ints:
    store, tracks = pairs.store, pairs.per_pair(pairs.tracks)
    dated = store.tracks.key.take(tracks) != NO_HORIZON
    return np.where(dated, store.issue_times(tracks, pairs.position), BEGINNING)


def label_ids(pairs: Pairs) -> tuple[Ints, Ints]:
    """The label set of each prediction, and of its actual."""
    store = pairs.store
    of_actual = np.where(
        np.isnan(pairs.actual), NO_ID, store.actuals.get("labels", pairs.actual_position)
    )
    return store.predictions.get("labels", pairs.position), of_actual


def pair_frame(pairs: Pairs, times: pl.DataType) -> pl.DataFrame:
    store, tracks = pairs.store, pairs.per_pair(pairs.tracks)
    return pl.DataFrame(
        {
            "series": store.names.decode(pairs.series),
            "model": store.models.decode(store.model_of(tracks)),
            "issue_time": time_column(issue_times(pairs), times),
            "target_time": time_column(pairs.target, times),
            "horizon": horizon_column(store.tracks.key.take(tracks)),
            "value": number_column(pairs.forecast),
            "actual": number_column(pairs.actual),
            "labels": _merged_labels(store, *label_ids(pairs)),
        }
    )


def pair_schema(times: pl.DataType) -> pl.Schema:
    names = {"series": pl.String(), "model": pl.String(), "issue_time": times, "target_time": times}
    numbers = {"horizon": pl.Int64(), "value": pl.Float64(), "actual": pl.Float64()}
    return pl.Schema({**names, **numbers, "labels": pl.String()})


def labels_of(store: Store, label_set: int) -> dict[str, str]:
    return {} if label_set == NO_ID else json.loads(store.labels.table["name"][label_set])


def _merged_labels(store: Store, of_prediction: Ints, of_actual: Ints) -> pl.Series:
    firsts, group = groups(of_prediction, of_actual)
    merged = [
        encode_labels(labels_of(store, of_actual[i]) | labels_of(store, of_prediction[i]))
        for i in firsts
    ]
    return pl.Series(merged, dtype=pl.String).gather(group)


def _null_at(values: Ints | Floats, positions: Ints) -> pl.Series:
    column = pl.Series(values)
    return column.scatter(positions, None) if len(positions) else column
