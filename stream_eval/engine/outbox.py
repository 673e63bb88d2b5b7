"""Pairs on their way to the warehouse: each as it settles, and again if it is corrected."""

import numpy as np
import polars as pl

from stream_eval.arrays import Array, Columns, Ints, groups
from stream_eval.engine.frames import pair_frame
from stream_eval.engine.ingest.arrivals import at_or_before
from stream_eval.engine.scoring.pairs import pairs_of_series
from stream_eval.engine.storage.store import Store
from stream_eval.records import Outcome
from stream_eval.timegrid import BEGINNING


class Outbox:
    def __init__(self, store: Store, times: pl.DataType) -> None:
        self._store, self._times = store, times
        self._corrected: list[Ints] = []
        self.progress = store.series.annex(until=BEGINNING)
        self.frames: list[pl.DataFrame] = []

    def note(self, batch: Columns, outcomes: Array) -> None:
        """Remember the records that changed a time which was already sent."""
        rows = at_or_before(batch, self.progress["until"])
        rows = rows[np.isin(outcomes[batch["row"][rows]], [Outcome.ON_TIME, Outcome.LATE])]
        self._corrected.append(np.stack([batch["series"][rows], batch["time"][rows]]))

    def collect(self, series: Ints) -> None:
        sent, settled = self.progress["until"], self._store.settled(series)
        if self._corrected:
            owners, times = np.concatenate(self._corrected, axis=1)
            distinct, _ = groups(owners, times)
            self._corrected.clear()
            self._add(owners[distinct], times[distinct] - 1, times[distinct])
        self._add(series, sent[series], settled)
        sent[series] = np.maximum(sent[series], settled)

    def _add(self, series: Ints, after: Ints, until: Ints) -> None:
        for pairs in pairs_of_series(self._store, series, after, until):
            _, reported = self._store.actuals.find(
                pairs.series, pairs.target, pairs.actual_position
            )
            self.frames.append(pair_frame(pairs.where(reported), self._times))
