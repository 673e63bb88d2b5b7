"""Results per stream that are worked out once, as time settles, and again after a correction."""

from typing import Any

import numpy as np

from stream_eval.arrays import Ints
from stream_eval.engine.storage.store import Store
from stream_eval.engine.storage.timelines import Timelines
from stream_eval.timegrid import BEGINNING


class Digest:
    """`entries` are complete up to each series' `done`, and dated by the last time they read."""

    def __init__(self, store: Store, **columns: Any) -> None:
        self.store = store
        self.entries = Timelines(store.streams.table, **columns)
        self._progress = store.series.annex(done=BEGINNING)

    def valid_until(self, since: Ints) -> Ints:
        """The last time whose entry a change at `since` leaves alone."""
        return since - 1

    def retract(self, series: Ints, since: Ints, *, actuals: bool) -> None:
        done, valid = self._progress["done"], self.valid_until(since)
        affected = valid < done[series]
        if affected.any():
            series, valid = series[affected], valid[affected]
            done[series] = valid
            which, streams = self.store.streams.of(series)
            self.entries.drop_after(streams, valid[which])

    def forget(self, series: Ints) -> None:
        self._progress["done"][series] = BEGINNING
        self.entries.keep_last(self.store.streams.of(series)[1], 0)

    def claim(self, series: Ints, after: Ints, until: Ints) -> tuple[Ints, Ints, Ints]:
        """Keep only (after, until]: the streams, and bounds, that the caller must now add."""
        done = self._progress["done"]
        behind = done[series] < until
        series, after, until = series[behind], after[behind], until[behind]
        which, streams = self.store.streams.of(series)
        self.entries.drop_until(streams, after[which])
        after = np.maximum(after, done[series])
        done[series] = until
        return streams, after[which], until[which]
