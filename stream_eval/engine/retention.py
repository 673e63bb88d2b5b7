"""Free what can no longer change anything that is reported, so that memory follows the windows."""

import numpy as np

from stream_eval.arrays import Bools, Columns, Ints, runs
from stream_eval.engine.ingest.arrivals import at_or_before
from stream_eval.engine.storage.store import NO_HORIZON, Store
from stream_eval.engine.storage.timelines import Timelines

# Blocks of actuals to keep: enough for a new model's past predictions to warm its detector, and
# more while the series itself may yet be sent its history.
_BLOCKS_KEPT, _BLOCKS_KEPT_WARMING_UP = 15, 32


def expiry(store: Store, series: Ints, refresh: Ints, warming_up: Bools) -> tuple[Ints, Ints]:
    """The times at or before which predictions and actuals expire, as of a refresh point."""
    profile = store.profile
    windows = profile.earliest_window_start(profile.end_of(refresh - 1))
    predictions = np.minimum(windows, profile.end_of(refresh - profile.block - profile.hop))
    # A trajectory in the window may start one horizon before it, and its past block another.
    reach = 2 * store.series["longest_horizon"][series] + profile.grid.steps_in(profile.delay) + 2
    steps = profile.steps_through(predictions) - reach - profile.lookback
    blocks = np.where(warming_up, _BLOCKS_KEPT_WARMING_UP, _BLOCKS_KEPT)
    steps = np.minimum(steps, refresh - blocks * profile.block)
    return (
        np.maximum(predictions, store.series["predictions_after"][series]),
        np.maximum(profile.end_of(steps), store.series["actuals_after"][series]),
    )


def trim(store: Store, series: Ints, predictions: Ints, actuals: Ints, with_history: Bools) -> None:
    """A series `with_history` keeps its expired predictions for as long as its actuals."""
    store.series["predictions_after"][series] = predictions
    store.series["actuals_after"][series] = actuals
    store.actuals.drop_until(series, actuals)
    predictions = np.where(with_history, actuals, predictions)

    owner, streams = store.streams.of(series)
    which, tracks = store.tracks.of(streams)
    firsts, lengths = runs(which)
    # A trajectory that ends in the window needs its earlier targets too.
    horizons_above = np.repeat(firsts + lengths - 1, lengths) - np.arange(len(tracks))
    owner = owner.take(which)
    store.predictions.drop_until(
        tracks, store.profile.grid.shift(predictions.take(owner), -horizons_above)
    )

    empty = store.predictions.sizes(tracks) == 0
    if empty.any():
        store.tracks.remove(tracks[empty])
        store.streams.remove(streams[store.tracks.index.sizes(streams) == 0])
        longest = store.series["longest_horizon"]
        longest[series] = 0
        np.maximum.at(longest, series[owner[~empty]], store.tracks.key[tracks[~empty]])


def expired_predictions(store: Store, batch: Columns, scale_frozen_until: Ints) -> Ints:
    """The rows too old for any window, block or trajectory, and for the MASE scale."""
    kept_after = store.series["predictions_after"]
    rows = at_or_before(batch, kept_after)
    series, horizon = batch["series"][rows], batch["horizon"][rows].astype(np.int64)
    issued = (
        batch["time"][rows]
        - store.lead(horizon)
        + (batch["jitter"][rows] if "jitter" in batch else 0)
    )
    dated = horizon != NO_HORIZON
    reach = np.where(dated, np.maximum(store.series["longest_horizon"][series] - horizon, 0), 0)
    too_old = batch["time"][rows] <= store.profile.grid.shift(kept_after[series], -reach)
    first_issue = store.series["first_issue"][series]
    moves_scale = dated & (issued < first_issue) & (first_issue > scale_frozen_until[series])
    return rows.compress(too_old & ~moves_scale)


def drop_series(store: Store, series: Ints) -> None:
    store.tracks.table.release(store.tracks_of(series)[1])
    store.streams.table.release(store.streams.of(series)[1])
    store.names.remove(series)


class Sweeper:
    """Frees the models, labels and quantiles that no record refers to, each time they double."""

    def __init__(self, store: Store, labelled: list[Timelines], alarms: Timelines) -> None:
        self._store, self._labelled, self._alarms = store, labelled, alarms
        self._kept = dict.fromkeys(("models", "labels", "quantiles", "level_sets"), 0)

    def sweep(self) -> None:
        store, limits = self._store, self._store.profile.settings.limits
        if self._due("models", len(store.models), limits.models):
            named = _live(self._alarms, "model")
            store.models.keep_only(store.streams.key[store.streams.table.alive], named)
            self._kept["models"] = len(store.models)
        if self._due("labels", len(store.labels), limits.label_sets):
            store.labels.keep_only(*(_live(held, "labels") for held in self._labelled))
            self._kept["labels"] = len(store.labels)
        pool = store.quantiles
        sets_due = self._due("level_sets", len(pool.level_sets), limits.quantile_sets)
        if sets_due or self._due("quantiles", pool.used, np.inf):
            _, at = store.predictions.everything(store.tracks.table.ids())
            references = store.predictions.get("quantiles", at)
            if pool.is_worth_compacting(references):
                store.predictions.column("quantiles")[at] = pool.keep_only(references)
            self._kept |= {"quantiles": pool.used, "level_sets": len(pool.level_sets)}

    def _due(self, kind: str, size: int, limit: float) -> bool:
        return size > min(2 * self._kept[kind] + 64, (self._kept[kind] + limit) / 2)


def _live(held: Timelines, name: str) -> Ints:
    if name not in held.columns:
        return np.empty(0, dtype=np.int64)
    return held.get(name, held.everything(np.arange(len(held.start)))[1])
