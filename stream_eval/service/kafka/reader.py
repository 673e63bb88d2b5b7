"""Read the input partitions that the group has given us, in step with all the others."""

import gc
import logging
import time
from collections import defaultdict, deque
from collections.abc import Mapping

import numpy as np
import polars as pl
from kafka import TopicPartition
from kafka.consumer.fetcher import ConsumerRecord

from stream_eval.arrays import Ints, runs
from stream_eval.errors import UnavailableError
from stream_eval.messages import Decoded, Decoder
from stream_eval.records import Kind
from stream_eval.service.kafka import envelopes
from stream_eval.service.kafka.clients import UnreachableError
from stream_eval.service.kafka.fetching import Records, unpack
from stream_eval.service.kafka.frontier import Frontier, Position
from stream_eval.service.kafka.group import Group
from stream_eval.service.kafka.survey import Survey
from stream_eval.service.kafka.topics import input_topics
from stream_eval.settings import Settings
from stream_eval.timegrid import BEGINNING

log = logging.getLogger(__name__)

POLL_MS = 250
_POLL_BATCHES = 200
_TURN_BYTES = 12 << 20
_AHEAD_BYTES = 64 << 20  # read but not yet safe, over all partitions; owners hold it in memory
_YEAR_2000_MS = 946_684_800_000  # an earlier timestamp is unset, or not in milliseconds

Polled = Mapping[TopicPartition, list[ConsumerRecord]]


class Reader:
    """Lives for one assignment. After a failure a new one starts from the committed offsets."""

    def __init__(
        self,
        settings: Settings,
        decoder: Decoder,
        group: Group,
        survey: Survey,
        beginnings: Mapping[TopicPartition, int],
    ) -> None:
        self._kafka, self._decoder, self._group = settings.kafka, decoder, group
        self.topics = survey.topics
        self._positions = {key: _start(key, survey, beginnings[key]) for key in group.inputs}
        self._frontier = Frontier[TopicPartition]()
        # The last arrival and the size of each piece that reaches past the safe time.
        self._ahead = {key: deque[tuple[int, int]]() for key in group.inputs}
        for partition, position in self._positions.items():
            group.consumer.seek(partition, position.offset)
            group.consumer.resume(partition)

    def gather(self, seconds: float) -> Polled:
        """Poll until there is a full batch, or a pause after some records, or time is up."""
        gathered: dict[TopicPartition, list[ConsumerRecord]] = defaultdict(list)
        size, deadline = 0, time.monotonic() + seconds
        while True:
            polled = self._group.consumer.poll(POLL_MS if seconds else 1, _POLL_BATCHES)
            for partition, batches in polled.items():
                gathered[partition] += batches
                size += _size(batches)
            enough = size >= _TURN_BYTES or (gathered and not polled)
            if enough or self._group.changed or time.monotonic() >= deadline:
                return gathered

    def read(self, polled: Polled, now: int) -> dict[Kind, pl.DataFrame]:
        """Decode what was gathered into envelopes, and move the positions past it."""
        frames = {}
        for kind, topic in input_topics(self._kafka).items():
            batches = [batch for key in polled if key.topic == topic for batch in polled[key]]
            if batches and (records := unpack(batches)).values:
                frames[kind] = self._wrap(kind, topic, records, now)
        for partition, position in self._positions.items():
            # Past the last record there may be transaction markers.
            offset = self._group.consumer.position(partition, POLL_MS)
            if offset is None:
                raise UnreachableError(f"no leader answers for the topic {partition.topic!r}")
            self._positions[partition] = position._replace(offset=offset)
            if partition in polled:
                self._ahead[partition].append((position.arrival, _size(polled[partition])))
        return frames

    def pace(self, survey: Survey) -> int:
        """The safe time once all that was read is in the journal. Pauses what is far past it."""
        reached = {key: survey.position(key) for key in survey.input_ends} | self._positions
        written = survey.time - self._kafka.reorder_time
        safe = self._frontier.safe(reached, survey.input_ends, written)
        for partition, pieces in self._ahead.items():
            while pieces and pieces[0][0] < safe:
                pieces.popleft()
            # The first piece may lie mostly before the safe time.
            ahead = sum(size for _, size in list(pieces)[1:])
            offset, arrival = self._positions[partition]
            if ahead <= _AHEAD_BYTES // len(reached):
                self._group.consumer.resume(partition)
            elif arrival > safe:
                self._group.consumer.pause(partition)
            else:  # a flood with a single timestamp, which must be cut somewhere
                self._positions[partition] = Position(offset, arrival + 1)
        return safe

    def commit(self, survey: Survey) -> None:
        """Call this once all that was read is in the journal."""
        moved = {key: at for key, at in self._positions.items() if at != survey.position(key)}
        self._group.commit({key: (at.offset, survey.note(key, at)) for key, at in moved.items()})

    def lag(self, survey: Survey) -> dict[TopicPartition, int]:
        return {key: survey.input_ends[key] - at.offset for key, at in self._positions.items()}

    def _decode(self, kind: Kind, records: Records) -> Decoded:
        gc.disable()  # decoding makes many short-lived objects, and no cycles
        try:
            return self._decoder.decode(kind, records.values, records.keys)
        except UnavailableError as error:  # the schema registry
            raise UnreachableError(str(error)) from None
        finally:
            gc.enable()

    def _wrap(self, kind: Kind, topic: str, records: Records, now: int) -> pl.DataFrame:
        arrivals, fresh = np.empty_like(records.offsets), np.empty(len(records.offsets), bool)
        for start, length in zip(*runs(records.partitions), strict=True):
            run = slice(start, start + length)
            partition = TopicPartition(topic, int(records.partitions[start]))
            offset, earliest = self._positions[partition]
            fresh[run] = records.offsets[run] >= offset  # a batch may begin before it
            arrivals[run] = arrival_times(records.timestamps[run], earliest, now)
            self._positions[partition] = Position(offset, int(arrivals[run][-1]))
        room = self._kafka.max_message_bytes
        originals = {
            "source": envelopes.sources(topic, self.topics[topic].id, records.partitions),
            "position": records.offsets,
            "arrival": arrivals,
            "key": _cut(records.keys, room // 8),
            "payload": _cut(records.values, room * 3 // 4),
        }
        wrapped = envelopes.wrap(pl.DataFrame(originals), self._decode(kind, records))
        return wrapped if fresh.all() else wrapped.filter(fresh)


def arrival_times(timestamps: Ints, earliest: int, now: int) -> Ints:
    """Timestamps in microseconds, never going back. An implausible one takes the next one's."""
    count = len(timestamps)
    usable = (timestamps >= _YEAR_2000_MS) & (timestamps <= now // 1000)
    following = np.minimum.accumulate(np.where(usable, np.arange(count), count)[::-1])[::-1]
    return np.maximum.accumulate(np.append(timestamps * 1000, now)[following]).clip(min=earliest)


def _start(partition: TopicPartition, survey: Survey, beginning: int) -> Position:
    offset, arrival = survey.position(partition)
    name = f"{partition.topic}[{partition.partition}]"
    if offset < beginning and arrival != BEGINNING:
        log.error("%s: %d records were deleted before they were read", name, beginning - offset)
    if offset > (end := survey.input_ends[partition]):
        log.error("%s has lost its end: records at offsets %d to %d are skipped", name, end, offset)
    return Position(min(max(offset, beginning), end), arrival)


def _size(batches: list[ConsumerRecord]) -> int:
    return sum(batch.serialized_value_size for batch in batches)


def _cut(originals: list[bytes], size: int) -> pl.Series:
    """What is too large for the journal is refused anyway, and its dead letter says where it is."""
    column = pl.Series(originals, dtype=pl.Binary)
    return column.bin.head(size) if (column.bin.size() > size).any() else column
