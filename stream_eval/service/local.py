"""The runtime without a broker: one engine, fed over HTTP, with its state in a directory.

The engine changes only by `_play`, one journal entry at a time, so a replay ends in the same state.
"""

import logging
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from stream_eval.arrays import Array, batches
from stream_eval.engine import Engine, Receipt
from stream_eval.engine.snapshot import TornSnapshot, dump, load
from stream_eval.errors import UnavailableError
from stream_eval.messages import Decoder, Rejection, message_outcomes
from stream_eval.records import FIRST_REJECTION, Kind, Outcome
from stream_eval.service.journal_entry import Entry, decode_entry, encode_entry
from stream_eval.service.snapshot_policy import SnapshotPolicy
from stream_eval.service.store import Store
from stream_eval.service.worker import Worker

log = logging.getLogger(__name__)

_BATCH_BYTES = 8 << 20  # of messages; bounds the memory and the time under the lock
_TIDY_SECONDS = 1.0


class LocalRuntime:
    """A context manager that saves on leaving. Without `state_dir`, all stays in memory."""

    def __init__(self, worker: Worker, state_dir: Path | None = None) -> None:
        self._worker = worker
        self._decoder = Decoder(worker.settings)
        self._engine = Engine(worker.settings, live=True)
        self._writing = threading.RLock()  # taken before the worker's lock, and held for the disk
        self._policy = SnapshotPolicy()
        self._position = self._saved = self._last_time = 0
        self._store = Store(state_dir) if state_dir else None
        if self._store:
            try:
                self._recover(self._store)
            except BaseException:
                self._store.close()
                raise
        worker.engines[0] = self._engine

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._store:
            with self._writing:
                try:
                    self._save(self._store)
                finally:
                    self._store.close()

    def ingest(self, kind: Kind, payloads: Sequence[bytes]) -> tuple[Array, list[Rejection]]:
        """Each message's outcome, and the rejections. All is on the disk when this returns."""
        outcomes, rejections = np.empty(len(payloads), np.uint8), []
        sizes = np.fromiter(map(len, payloads), np.int64, len(payloads))
        for part in batches(sizes, _BATCH_BYTES):
            refused = self._ingest_batch(kind, payloads[part], outcomes[part])
            rejections += [each.moved(part.start) for each in refused]
        return outcomes, rejections

    def apply(
        self, predictions: pl.DataFrame | None = None, actuals: pl.DataFrame | None = None
    ) -> Receipt:
        """Journal and apply rows that arrive now. Unlike `ingest`, this counts nothing."""
        with self._writing:
            entry = Entry(max(self._worker.now(), self._last_time + 1), predictions, actuals)
            self._record(entry)
            try:
                return self._play(entry)
            except Exception:
                self._undo()
                raise

    def run(self, stop: threading.Event) -> None:
        """Look after the state until told to stop."""
        while not stop.wait(_TIDY_SECONDS):
            try:
                self.tidy()
            except UnavailableError as error:  # a full disk, say; reads can go on
                log.error("%s", error)

    def tidy(self) -> None:
        """Drop idle series, and save a snapshot if one is due."""
        with self._writing:
            self._drop_idle()
            with self._worker.lock:
                due = self._policy.is_due(self._engine.state_bytes)
        if due and self._store:
            self._save(self._store)

    def _ingest_batch(
        self, kind: Kind, payloads: Sequence[bytes], outcomes: Array
    ) -> list[Rejection]:
        """Fill in `outcomes`, and return the rejections in order."""
        decoded = self._decoder.decode(kind, payloads)
        rejections = decoded.rejections
        for rejection in rejections:
            outcomes[rejection.message] = rejection.outcome
        if len(decoded.rows):
            receipt = self.apply(**{kind: decoded.rows.drop("message")})
            messages, codes = message_outcomes(decoded.rows["message"], getattr(receipt, kind))
            outcomes[messages] = codes
            rejections = sorted(rejections + self._explain(messages, codes))
        self._worker.count(kind, outcomes)
        return rejections

    def _explain(self, messages: Array, codes: Array) -> list[Rejection]:
        rejections = []
        for outcome in map(Outcome, np.unique(codes[codes >= FIRST_REJECTION])):
            detail = self._engine.explain(outcome)
            rejections += [
                Rejection(at, outcome, detail) for at in messages[codes == outcome].tolist()
            ]
        return rejections

    def _record(self, entry: Entry) -> None:
        if self._store:
            self._store.append(self._position + 1, encode_entry(entry))
        self._position += 1

    def _play(self, entry: Entry) -> Receipt:
        frames = [
            rows if rows is None else rows.with_columns(arrival=pl.lit(entry.time, pl.Int64))
            for rows in (entry.predictions, entry.actuals)
        ]
        with self._worker.lock:
            if not entry.rows:
                self._engine.drop_idle(entry.time)
            receipt = self._engine.apply(*frames)
            self._engine.settle()
        self._last_time = entry.time
        self._policy.note(entry.rows)
        return receipt

    def _drop_idle(self) -> None:
        """Time is journalled only when it changes something."""
        entry = Entry(max(self._worker.now(), self._last_time))
        with self._worker.lock:
            before = self._engine.series_count
            self._engine.drop_idle(entry.time)
            dropped = before - self._engine.series_count
        if dropped:
            log.info("dropped %d idle series", dropped)
            try:
                self._record(entry)
            except UnavailableError:
                self._reload()
                raise

    def _undo(self) -> None:
        """Forget the last entry, on which the engine failed: it would fail each replay too."""
        if self._store:
            self._store.retract(self._position)
            self._reload()

    def _reload(self) -> None:
        assert self._store
        with self._worker.lock:
            self._recover(self._store)
            self._worker.engines[0] = self._engine

    def _recover(self, store: Store) -> None:
        if not any(store.snapshots()) and not any(store.entries_after(0)):
            # Nothing is stored yet. Record the settings that the journal will assume.
            store.write_snapshot(0, dump(Engine(self._worker.settings, live=True)))
        snapshots = store.snapshots()
        self._engine, self._saved = self._newest_whole(store, snapshots)
        self._position = self._saved
        whole = True
        for position, data in store.entries_after(self._position):
            if not (whole := position == self._position + 1):
                break
            self._play(decode_entry(data))
            self._position = position
        if not whole or self._position < max(snapshots, default=0):
            raise UnavailableError(
                f"the state in {store.folder} is damaged after journal entry {self._position}: "
                "restore the directory from a backup, or move it away to start empty"
            )

    def _newest_whole(self, store: Store, snapshots: list[int]) -> tuple[Engine, int]:
        for position in snapshots:
            try:
                return load(store.read_snapshot(position), self._worker.settings), position
            except TornSnapshot:
                log.warning("snapshot %d is damaged; falling back to the one before", position)
        return Engine(self._worker.settings, live=True), 0

    def _save(self, store: Store) -> None:
        with self._writing, self._worker.lock:
            if (position := self._position) == self._saved:
                return
            data = dump(self._engine)
            self._policy.reset()
        store.write_snapshot(position, data)
        with self._writing:
            store.keep_only(self._saved, position)
            self._saved = position
