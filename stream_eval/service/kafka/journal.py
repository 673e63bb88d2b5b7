"""Write envelopes to the journal topic, where each series has one partition."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest

import polars as pl
from kafka import KafkaProducer

from stream_eval.records import Kind
from stream_eval.service.journal_entry import Entry, encode_entry
from stream_eval.service.kafka.envelopes import route
from stream_eval.service.kafka.sending import Outgoing, deliver
from stream_eval.settings.kafka import KafkaSettings
from stream_eval.timegrid import BEGINNING

_FRAMING_BYTES = 1024  # what Kafka adds to a record, generously


def append(
    producer: KafkaProducer,
    kafka: KafkaSettings,
    frames: Mapping[Kind, pl.DataFrame],
    safe: int,
    waiting: Iterable[int],
) -> dict[int, int]:
    """Write an entry to each partition that has envelopes or is `waiting` to hear the safe time.

    Returns their new end offsets. No entry is sent until the one before it in its partition is
    confirmed: owners skip all that is behind the last offset they saw, so there must be no gap.
    """
    parts: dict[int, dict[Kind, pl.DataFrame]] = {partition: {} for partition in waiting}
    for kind, frame in frames.items():
        for partition, part in route(frame, kafka.partitions).items():
            parts.setdefault(partition, {})[kind] = part
    room = kafka.max_message_bytes - _FRAMING_BYTES
    queues = [_fitting(Entry(safe, **part), room) for part in parts.values()]
    ends = {}
    for wave in zip_longest(*queues):
        entries = {number: data for number, data in zip(parts, wave, strict=True) if data}
        records = [Outgoing(kafka.journal_topic, entries[key], partition=key) for key in entries]
        for partition, offset in zip(entries, deliver(producer, kafka, records), strict=True):
            ends[partition] = offset + 1
    return ends


def _fitting(entry: Entry, room: int) -> Iterator[bytes]:
    """Halve an entry until its pieces fit. Only the last may tell the safe time."""
    data = encode_entry(entry)
    if len(data) <= room or entry.rows == 1:
        yield data
        return
    _, predictions, actuals = entry
    if predictions is not None and actuals is not None:
        first, second = Entry(BEGINNING, predictions), entry._replace(predictions=None)
    else:
        half = entry.rows // 2
        first = Entry(BEGINNING, *(rows if rows is None else rows[:half] for rows in entry[1:]))
        second = Entry(entry.time, *(rows if rows is None else rows[half:] for rows in entry[1:]))
    yield from _fitting(first, room)
    yield from _fitting(second, room)
