"""Bound the predictions that wait ahead of a series' clock, as when its actuals have stopped."""

import numpy as np

from stream_eval.arrays import Columns, Ints, sorted_runs
from stream_eval.engine.storage.store import Store
from stream_eval.timegrid import END


class PendingLimit:
    def __init__(self, store: Store) -> None:
        self._store, self._limit = store, store.profile.settings.limits.pending
        # Cheap to keep, and counted exactly only when it passes the limit.
        self._bound = store.series.annex(at_most=END)

    def excess(self, batch: Columns) -> Ints:
        """The rows that would take their series past the limit."""
        at_most = self._bound["at_most"]
        rows = np.flatnonzero(batch["time"] > self._store.clock.take(batch["series"]))
        series = batch["series"].take(rows)
        np.add.at(at_most, series, 1)
        doubtful = at_most.take(series) > self._limit
        if not doubtful.any():
            return rows[:0]
        order, firsts, lengths = sorted_runs(series[doubtful])
        rows, series = rows[doubtful][order], series[doubtful][order[firsts]]
        held = self._count(series)
        at_most[series] = held + lengths
        return rows[np.arange(len(rows)) + np.repeat(held - firsts, lengths) >= self._limit]

    def _count(self, series: Ints) -> Ints:
        which, tracks = self._store.tracks_of(series)
        return np.bincount(which, self._store.ahead_of_clock(tracks), len(series)).astype(np.int64)
