"""Write predictions to the store. The first one received with an identity stands."""

import numpy as np

from stream_eval.arrays import (
    Array,
    Bools,
    Columns,
    Ints,
    changes,
    runs,
    sort_order,
    sorted_runs,
    take,
)
from stream_eval.engine.storage.store import NO_HORIZON, Store
from stream_eval.records import Outcome
from stream_eval.timegrid import END

_STORED = ("time", "value", "jitter", "quantiles", "labels")


def write_predictions(store: Store, batch: Columns, outcomes: Array) -> Ints:
    """Returns the series that were written to."""
    keys = batch["series"], batch["model"], batch["horizon"]
    order, firsts, lengths = sorted_runs(*keys)
    series, model, horizon = (key[order.take(firsts)].astype(np.int64) for key in keys)
    stream_firsts, stream_lengths = runs(series, model)
    streams = store.streams.find_or_add(series[stream_firsts], model[stream_firsts])
    tracks = store.tracks.find_or_add(np.repeat(streams, stream_lengths), horizon)

    new = {name: batch[name].take(order) for name in _STORED if name in batch}
    time = new["time"]
    series_firsts, _ = runs(series)
    touched = series[series_firsts]
    store.retract(touched, np.minimum.reduceat(time, firsts[series_firsts]), actuals=False)
    first_issue = np.minimum.reduceat(time + new["jitter"] if "jitter" in new else time, firsts)
    first_issue = np.where(horizon == NO_HORIZON, END, first_issue - store.lead(horizon))
    np.minimum.at(store.series["first_issue"], series, first_issue)
    np.maximum.at(store.series["longest_horizon"], series, horizon)

    in_order = _in_order(store, tracks, firsts, time)
    if not in_order.all():
        merging = np.repeat(~in_order, lengths)
        rows = batch["row"].take(order[merging])
        _merge(store, np.repeat(tracks, lengths)[merging], take(new, merging), rows, outcomes)
        tracks, lengths, new = tracks[in_order], lengths[in_order], take(new, ~merging)
    store.predictions.extend(tracks, lengths, new)
    return touched


def _in_order(store: Store, tracks: Ints, firsts: Ints, time: Ints) -> Bools:
    """Which tracks get only ever later targets, so that none can be a repeat."""
    held = store.predictions
    in_order: Bools = time.take(firsts) > held.get("time", held.stop.take(tracks) - 1)
    in_order |= held.sizes(tracks) == 0
    backwards = np.append(False, time[1:] <= time[:-1])
    backwards[firsts] = False
    in_order[np.searchsorted(firsts, np.flatnonzero(backwards), side="right") - 1] = False
    return in_order


def _merge(store: Store, tracks: Ints, new: Columns, rows: Ints, outcomes: Array) -> None:
    by_time = sort_order(tracks, new["time"])
    tracks, merged, old = store.predictions.reopen(tracks[by_time], take(new, by_time))
    identity = [tracks, merged["time"], *([merged["jitter"]] if "jitter" in merged else [])]
    order = sort_order(*identity)
    stands = changes(*(key[order] for key in identity))

    repeats, originals = order[~stands], order[stands][np.cumsum(stands)[~stands] - 1]
    value = merged["value"]
    same = (value[repeats] == value[originals]) | np.isnan(value[[repeats, originals]]).all(axis=0)
    if "quantiles" in merged:
        same &= store.quantiles.equal(merged["quantiles"][repeats], merged["quantiles"][originals])
    outcomes[rows[by_time[repeats - old]]] = np.where(same, Outcome.DUPLICATE, Outcome.CONFLICT)
    store.predictions.append(tracks[order[stands]], take(merged, order[stands]))
