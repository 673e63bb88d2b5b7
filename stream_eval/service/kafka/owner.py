"""Own one partition of the journal: restore its shard, apply its entries, report and save."""

import time
from collections.abc import Callable, Iterator
from functools import partial

from kafka import OffsetSpec, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord

from stream_eval.arrays import Array
from stream_eval.engine import Engine
from stream_eval.errors import UnavailableError
from stream_eval.records import Kind
from stream_eval.service.journal_entry import decode_entry
from stream_eval.service.kafka import snapshots
from stream_eval.service.kafka.connection import Connection
from stream_eval.service.kafka.exports import dead_letters, settled_pairs
from stream_eval.service.kafka.sending import Outgoing, deliver
from stream_eval.service.kafka.shard import Shard
from stream_eval.service.kafka.survey import Survey, offsets_at
from stream_eval.service.snapshot_policy import SnapshotPolicy
from stream_eval.service.worker import Worker
from stream_eval.timegrid import BEGINNING, SECOND

_TICK = 10 * SECOND  # how often a quiet partition hears the time, to drop idle series
_FAR_BEHIND = 60 * SECOND


class Owner:
    def __init__(self, worker: Worker, link: Connection, partition: int, survey: Survey) -> None:
        self._worker, self._kafka = worker, worker.settings.kafka
        self.partition = TopicPartition(self._kafka.journal_topic, partition)
        self.journal_id = survey.journal_id
        self.shard, self._saved = self._restore(link)
        # Entries before this offset had an owner who counted them and sent their dead letters.
        self.reported = survey.reported(partition)
        self.is_restored = self.shard.offset >= self.reported  # has all that the last owner had
        self._goal = survey.time  # caught up once all that arrived before it is applied
        self._applied_until = BEGINNING
        self._outbox: list[Callable[[], Iterator[Outgoing]]] = []  # compact until it is sent
        self._uncounted: list[tuple[Kind, Array]] = []
        self._policy = SnapshotPolicy()
        self._unsaved_since: float | None = None

    def is_catching_up(self, now: int) -> bool:
        """From taking over, or from falling far behind, until that moment's records are applied."""
        if now - self._applied_until > _FAR_BEHIND:
            self._goal = max(self._goal, now - _FAR_BEHIND // 2)
        return self._applied_until < self._goal

    def is_waiting_for(self, safe: int) -> bool:
        """Whether an entry that only tells the safe time would change anything."""
        shard = self.shard
        overdue = self._applied_until < self._goal or shard.safe < safe - _TICK
        return shard.safe < safe and (overdue or shard.earliest_held < safe)

    def take(self, records: list[ConsumerRecord]) -> None:
        """Apply the next entries of the journal."""
        for record in records:
            entry = decode_entry(record.value or b"")
            self.shard.admit(entry)
            self.shard.offset = record.offset + 1
            self._policy.note(entry.rows)
            if entry.rows:
                self._unsaved_since = self._unsaved_since or time.monotonic()
            if self.shard.offset == self.reported or record is records[-1]:
                self._release(replaying=self.shard.offset <= self.reported)

    def send_outbox(self, link: Connection) -> None:
        """This must succeed before the shard's offset is committed, or saved in a snapshot."""
        deliver(link.producer, self._kafka, (each for make in self._outbox for each in make()))
        self._outbox.clear()

    def note_committed(self) -> None:
        """Only now count outcomes, since no other owner will count them again."""
        self.reported = self.shard.offset
        while self._uncounted:
            self._worker.count(*self._uncounted.pop())

    @property
    def has_unsaved_records(self) -> bool:
        return self._unsaved_since is not None

    def is_snapshot_due(self) -> bool:
        if self._saved is None:
            return True  # the first one records the settings that the journal assumes
        if time.monotonic() - (self._unsaved_since or float("inf")) > self._kafka.snapshot_seconds:
            return True
        with self._worker.lock:
            return self._policy.is_due(self.shard.engine.state_bytes)

    def save(self, link: Connection) -> None:
        """Write a snapshot. The one before, and the journal since that one, stay as a fallback."""
        with self._worker.lock:
            parts = snapshots.pack(self.shard, self._kafka, self.journal_id)
        number, before = self.partition.partition, self._saved
        self._saved = snapshots.write(link.producer, self._kafka, number, self.shard.offset, parts)
        self._policy.reset()
        self._unsaved_since = None
        if before:
            snapshots.trim(link.admin, self._kafka, number, before)

    def _restore(self, link: Connection) -> tuple[Shard, snapshots.Saved | None]:
        settings, key = self._worker.settings, self.partition
        # Read first: a trim that comes later leaves a snapshot that the scan will find.
        beginning = offsets_at(link.admin, [key], OffsetSpec.EARLIEST)[key]
        found = snapshots.restore(
            link.snapshots, link.admin, settings, key.partition, self.journal_id
        )
        export = bool(self._kafka.pairs_topic)
        shard, saved = found or (Shard(Engine(settings, live=True, export=export)), None)
        end = offsets_at(link.admin, [key], OffsetSpec.LATEST)[key]
        if not beginning <= shard.offset <= end:
            raise UnavailableError(
                f"partition {key.partition} of {key.topic!r} holds entries {beginning} to {end}, "
                f"but its snapshot needs those from {shard.offset}: state was lost. Delete that "
                f"topic and {self._kafka.snapshot_topic!r} to start again from the input topics"
            )
        return shard, saved

    def _release(self, replaying: bool) -> None:
        topic = self._kafka.pairs_topic
        with self._worker.lock:
            verdicts = self.shard.release()
            pairs = self.shard.engine.take_settled() if topic else None
            # The safe time trails the last look at the inputs by the time allowed for reordering.
            looked = self.shard.safe + self._kafka.reorder_time
            self._applied_until = min(looked, self.shard.earliest_held)
            self.is_restored = self.shard.offset >= self.reported
        if replaying:
            return
        for kind, (outcomes, rejected) in verdicts.items():
            self._uncounted.append((kind, outcomes))
            self._outbox.append(partial(dead_letters, self._kafka, kind, rejected))
        if topic and pairs is not None and len(pairs):
            self._outbox.append(partial(settled_pairs, topic, pairs))
