"""All state of the series that share one set of settings, and the order in which it moves."""

from typing import Any

import numpy as np
import polars as pl

from stream_eval.arrays import Array, Columns, Ints, take
from stream_eval.engine import retention
from stream_eval.engine.ingest.actuals import write_actuals
from stream_eval.engine.ingest.arrivals import at_or_before, rounds
from stream_eval.engine.ingest.intake import take_in_actuals, take_in_predictions
from stream_eval.engine.ingest.pending import PendingLimit
from stream_eval.engine.ingest.predictions import write_predictions
from stream_eval.engine.ingest.resample import Resampler
from stream_eval.engine.outbox import Outbox
from stream_eval.engine.profile import Profile
from stream_eval.engine.scoring.ledger import Ledger
from stream_eval.engine.scoring.scale import Scales
from stream_eval.engine.spectra.floor import Floors
from stream_eval.engine.spectra.latest import LatestScp
from stream_eval.engine.spectra.trajectories import Trajectories
from stream_eval.engine.spectra.watch import Watch
from stream_eval.engine.storage.store import Store
from stream_eval.records import Outcome
from stream_eval.settings import Settings
from stream_eval.timegrid import BEGINNING, END


class Shard:
    def __init__(self, settings: Settings, times: pl.DataType, *, live: bool, export: bool) -> None:
        self.profile = Profile(settings)
        self.store = store = Store(self.profile)
        self.times, self.live = times, live
        self.ledgers = {window: Ledger(store, window) for window in self.profile.windows}
        self.scales = Scales(store)
        self.scp = LatestScp(store)
        self.floors = Floors(store)
        self.trajectories = Trajectories(store)
        self.watch = Watch(store)
        self.resampler = Resampler(store) if settings.resample else None
        self.outbox = Outbox(store, times) if export else None
        store.observers += [*self.ledgers.values(), self.scales, self.floors, self.trajectories]
        store.observers += [self.scp, self.watch, self.watch.errors]

        self.actual_stores = [store.actuals, *([self.resampler.readings] if self.resampler else [])]
        labelled = [store.predictions, *self.actual_stores]
        self._pending = PendingLimit(store)
        self._sweeper = retention.Sweeper(store, labelled, self.watch.alarms)
        # `version` tells readers' caches that a series changed.
        self.activity = store.series.annex(unsettled=True, version=0)
        self.version = 0
        self.caches: dict[Any, Any] = {}

    def apply(self, predictions: pl.DataFrame, actuals: pl.DataFrame) -> tuple[Array, Array]:
        outcomes = (_on_time(len(predictions)), _on_time(len(actuals)))
        self._sweeper.sweep()  # not later: a batch in flight holds ids that no record does yet
        incoming = take_in_actuals(self.store, actuals, outcomes[1], live=self.live)
        if incoming and self.resampler:
            incoming = self.resampler.assign_steps(incoming)
        batches = take_in_predictions(self.store, predictions, outcomes[0]), incoming
        # Settling waits for the next actuals or the next read, so that a table of past actuals
        # can be followed by the predictions that were made for them.
        for number, (forecast, observed) in enumerate(rounds(self.store, batches, outcomes)):
            if number:
                self.settle()
            if forecast:
                self._write_predictions(forecast, outcomes[0])
            if observed:
                self.settle()
                self._write_actuals(observed, outcomes[1])
        return outcomes

    def settle(self) -> None:
        """Judge the blocks that the watermarks have passed, and free what has expired."""
        store = self.store
        series = np.flatnonzero(self.activity["unsettled"] & (store.clock > BEGINNING))
        if not len(series):
            return
        self.activity["unsettled"][series] = False
        if self.outbox:
            self.outbox.collect(series)
        refresh = self.profile.refresh(store.settled(series))
        due = self.watch.is_due(series, refresh)
        if due.any():
            self.watch.judge(series[due], refresh[due])
            self._expire(series[due], refresh[due])

    def close(self) -> None:
        self.store.closed = True
        self._touch(self.store.series.ids())

    def drop_idle(self, now: int) -> None:
        last = self.store.series["last_record_arrival"]
        idle = np.flatnonzero((last > BEGINNING) & (last < now - self.profile.idle))
        if len(idle):
            self.settle()
            retention.drop_series(self.store, idle)

    def _write_predictions(self, batch: Columns, outcomes: Array) -> None:
        expired = retention.expired_predictions(self.store, batch, self.scales.frozen["until"])
        expired = expired[~self.watch.can_learn_from(take(batch, expired))]
        batch = _refuse(batch, expired, outcomes, Outcome.EXPIRED)
        if self.live:
            batch = _refuse(batch, self._pending.excess(batch), outcomes, Outcome.LIMIT_PENDING)
        if len(batch["row"]):
            self._touch(write_predictions(self.store, batch, outcomes))
            self._note_arrivals(batch, "last_record_arrival")
            if self.outbox:
                self.outbox.note(batch, outcomes)

    def _write_actuals(self, batch: Columns, outcomes: Array) -> None:
        expired = at_or_before(batch, self.store.series["actuals_after"])
        batch = _refuse(batch, expired, outcomes, Outcome.EXPIRED)
        if not len(batch["row"]):
            return
        ranked = {name: column for name, column in batch.items() if self.live or name != "arrival"}
        self._note_arrivals(batch, "last_record_arrival", "last_actual_arrival")
        if self.resampler:
            ranked = self.resampler.combine(ranked, outcomes)
            ranked["row"] = np.arange(len(ranked["time"]))
            outcomes = _on_time(len(ranked["time"]))
        self._touch(write_actuals(self.store, ranked, outcomes))
        if self.outbox:
            self.outbox.note(ranked, outcomes)

    def _note_arrivals(self, batch: Columns, *arrival_columns: str) -> None:
        if self.live:
            series, arrival = batch["series"], batch["arrival"]
            np.minimum.at(self.store.series["first_record_arrival"], series, arrival)
            for name in arrival_columns:
                np.maximum.at(self.store.series[name], series, arrival)

    def _touch(self, series: Ints) -> None:
        self.version += 1
        self.activity["version"][series] = self.version
        self.activity["unsettled"][series] = True

    def _expire(self, series: Ints, refresh: Ints) -> None:
        if self.profile.longest_window == END:
            return
        collecting = self.watch.is_collecting_history(series)
        warming_up = collecting | self.watch.warming_up(series)
        predictions, actuals = retention.expiry(self.store, series, refresh, warming_up)
        for ledger in self.ledgers.values():
            ledger.release(series, predictions)
        self.scales.freeze(series, actuals)
        retention.trim(self.store, series, predictions, actuals, collecting)
        if self.resampler:
            self.resampler.readings.drop_until(series, actuals)


def _on_time(count: int) -> Array:
    return np.full(count, Outcome.ON_TIME, dtype=np.uint8)


def _refuse(batch: Columns, which: Ints, outcomes: Array, outcome: Outcome) -> Columns:
    if not len(which):
        return batch
    outcomes[batch["row"][which]] = outcome
    return take(batch, np.delete(np.arange(len(batch["row"])), which))
