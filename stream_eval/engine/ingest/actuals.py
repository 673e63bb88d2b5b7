"""Write actuals to the store. The greatest `as_of` stands, and among equals the last received."""

import numpy as np

from stream_eval.arrays import Array, Columns, Ints, changes, runs, sort_order, take
from stream_eval.engine.storage.store import ACTUAL_COLUMNS, Store
from stream_eval.engine.storage.timelines import Timelines
from stream_eval.records import Outcome


def write_actuals(store: Store, batch: Columns, outcomes: Array) -> Ints:
    """Returns the series that were written to."""
    batch = by_series_and_time(batch)
    firsts, lengths = runs(batch["series"])
    touched = batch["series"][firsts]
    store.retract(touched, batch["time"][firsts], actuals=True)
    keep_latest(store.actuals, batch, outcomes)
    store.clock[touched] = np.maximum(store.clock[touched], batch["time"][firsts + lengths - 1])
    return touched


def by_series_and_time(batch: Columns) -> Columns:
    return take(batch, sort_order(batch["series"], batch["time"]))


def keep_latest(held: Timelines, batch: Columns, outcomes: Array) -> None:
    """Merge a sorted batch into `held`, and mark the records that repeat or lose to another."""
    new = {name: batch[name] for name in ("time", *ACTUAL_COLUMNS) if name in batch}
    series, merged, old = held.reopen(batch["series"], new)
    if not old and changes(series, merged["time"]).all():
        held.append(series, merged)
        return

    ranks = [merged[name] for name in ("as_of", "arrival") if name in merged]
    order = sort_order(series, merged["time"], *ranks)
    series, merged = series[order], take(merged, order)
    first = changes(series, merged["time"])
    last = np.append(first[1:], True)

    def mark(which: Array, outcome: Outcome) -> None:
        source: Ints = order[which]
        outcomes[batch["row"][source[source >= old] - old]] = outcome

    mark(order[last][np.cumsum(first) - 1] < order, Outcome.SUPERSEDED)
    content = [merged[name] for name in ("as_of", "price", "labels") if name in merged]
    value = np.nan_to_num(merged["value"], nan=np.inf)
    mark(~first & ~changes(value, *content), Outcome.DUPLICATE)
    held.append(series[last], take(merged, last))
