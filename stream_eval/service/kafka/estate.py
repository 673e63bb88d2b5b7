"""All the journal partitions that a worker owns, and what it shows of them."""

import gc
import time
from collections import defaultdict
from collections.abc import Mapping

from kafka import TopicPartition
from kafka.consumer.fetcher import ConsumerRecord
from kafka.errors import OffsetOutOfRangeError

from stream_eval.service.kafka.connection import Connection
from stream_eval.service.kafka.group import Group
from stream_eval.service.kafka.owner import Owner
from stream_eval.service.kafka.survey import Survey
from stream_eval.service.worker import Worker

_TURN_BYTES = 32 << 20
_RESTORE_SECONDS = 2.0  # after this long, the group is polled before the next partition
_FETCH_SECONDS = 2.0
_SNAPSHOT_SHARE = 0.1  # of the time, at most


class Estate:
    def __init__(self, worker: Worker, group: Group) -> None:
        self._worker, self._group = worker, group
        self._owners: dict[int, Owner] = {}  # replaced, never changed: other threads read it
        self._lag: dict[tuple[str, int], int] = {}
        self._next_snapshots = 0.0
        self.is_behind = False  # whether there is more to do without waiting for input
        worker.health.partitions = worker.settings.kafka.partitions
        worker.refresh = self._show
        self._show()

    def review(self, survey: Survey) -> None:
        """Keep the shards that are still ours and that nobody else has taken further."""
        self._owners = {
            partition: owner
            for partition, owner in self._owners.items()
            if partition in self._group.owned
            and owner.journal_id == survey.journal_id
            and survey.reported(partition) <= max(owner.reported, owner.shard.offset)
        }
        self._lag, self.is_behind = {}, True
        with self._worker.lock:
            self._show()
        gc.collect()  # an engine has cycles, and its memory is needed for the next

    def waiting_for(self, safe: int) -> list[int]:
        return [key for key, owner in self._owners.items() if owner.is_waiting_for(safe)]

    def advance(
        self,
        link: Connection,
        survey: Survey,
        ends: Mapping[int, int],
        input_lag: Mapping[TopicPartition, int],
    ) -> None:
        """One turn's work towards the journal's `ends`."""
        restoring = self._owners.keys() != self._group.owned
        self._restore(link, survey)
        for partition, records in self._fetch(link, ends).items():
            self._owners[partition].take(records)
        self._report(link)
        self._save_due(link)
        lag = {each.partition: ends[key] - each.shard.offset for key, each in self._owners.items()}
        self.is_behind = restoring or any(entries > 0 for entries in lag.values())
        self._lag = {tuple(key): max(count, 0) for key, count in {**lag, **input_lag}.items()}

    def close(self, link: Connection) -> None:
        """Save, so that the next owners have nothing to replay."""
        for owner in self._owners.values():
            if owner.has_unsaved_records and self._may_save(owner):
                owner.save(link)

    def _restore(self, link: Connection, survey: Survey) -> None:
        deadline = time.monotonic() + _RESTORE_SECONDS
        for partition in self._group.owned.difference(self._owners):
            if time.monotonic() < deadline:
                owner = Owner(self._worker, link, partition, survey)
                self._owners = self._owners | {partition: owner}

    def _fetch(self, link: Connection, ends: Mapping[int, int]) -> dict[int, list[ConsumerRecord]]:
        consumer = link.journal
        offsets = {owner.partition: owner.shard.offset for owner in self._owners.values()}
        if offsets and consumer.assignment() != offsets.keys():
            consumer.assign(list(offsets))
        for key, offset in offsets.items():
            consumer.seek(key, offset)
        fetched: dict[int, list[ConsumerRecord]] = defaultdict(list)
        size, deadline = 0, time.monotonic() + _FETCH_SECONDS
        while size < _TURN_BYTES and time.monotonic() < deadline:
            if all(offset >= ends[key.partition] for key, offset in offsets.items()):
                break
            try:
                polled = consumer.poll(100)
            except OffsetOutOfRangeError as error:  # trimmed by another owner: restore from theirs
                gone = {key.partition for key in error.args[0]}
                self._owners = {key: self._owners[key] for key in self._owners.keys() - gone}
                return {}
            for key, records in polled.items():
                fetched[key.partition] += records
                offsets[key] = records[-1].offset + 1
                size += sum(record.serialized_value_size for record in records)
        return fetched

    def _report(self, link: Connection) -> None:
        moved = [owner for owner in self._owners.values() if owner.shard.offset > owner.reported]
        for owner in moved:
            if not self._group.is_member:
                return
            owner.send_outbox(link)
        self._group.commit({each.partition: (each.shard.offset, each.journal_id) for each in moved})
        for owner in moved:
            owner.note_committed()

    def _save_due(self, link: Connection) -> None:
        started = time.monotonic()
        if started >= self._next_snapshots:
            for owner in self._owners.values():
                if self._may_save(owner) and owner.is_snapshot_due():
                    owner.save(link)
            self._next_snapshots = started + (time.monotonic() - started) / _SNAPSHOT_SHARE

    def _may_save(self, owner: Owner) -> bool:
        """A snapshot must not pass what is unreported, and only the rightful owner may trim."""
        ours = self._group.is_member and owner.partition.partition in self._group.owned
        return ours and owner.shard.offset <= owner.reported

    def _show(self) -> None:
        """Runs before every read, under the lock, so even a worker that just thawed is right."""
        group, worker, now = self._group, self._worker, self._worker.now()
        member = group.is_member
        ours = {key: each for key, each in self._owners.items() if member and key in group.owned}
        worker.engines = {key: each.shard.engine for key, each in ours.items() if each.is_restored}
        worker.health.owned = frozenset(worker.engines)
        worker.health.lag = self._lag if member else {}
        worker.health.catching_up = (
            not member
            or worker.health.owned != group.owned
            or any(owner.is_catching_up(now) for owner in ours.values())
        )
