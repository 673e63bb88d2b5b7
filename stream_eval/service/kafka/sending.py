"""Write to Kafka, and know that it arrived."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import polars as pl
from kafka import KafkaAdminClient, KafkaProducer

from stream_eval.records import Kind
from stream_eval.service.kafka.clients import connect, explained
from stream_eval.service.kafka.topics import Need, input_topics, prepare
from stream_eval.settings import Settings
from stream_eval.settings.kafka import KafkaSettings

_PORTION_RECORDS, _PORTION_BYTES = 5000, 16 << 20


class Outgoing(NamedTuple):
    """The arguments of `KafkaProducer.send`. The timestamp is always the time of sending."""

    topic: str
    value: bytes | None
    key: bytes | None = None
    headers: list[tuple[str, bytes]] | None = None
    partition: int | None = None


def deliver(
    producer: KafkaProducer, kafka: KafkaSettings, records: Iterable[Outgoing]
) -> Sequence[int]:
    """Send records, wait until the brokers have them all, and return their offsets."""
    offsets: list[int] = []
    for batch in _portions(records):
        with explained(kafka, "Write", batch[0].topic):
            receipts = [producer.send(*record) for record in batch]
            producer.flush()
            offsets += [receipt.get().offset for receipt in receipts]
    return offsets


def _portions(records: Iterable[Outgoing]) -> Iterator[list[Outgoing]]:
    """The library's buffer has no bound, and what waits in it too long is given up."""
    for _, same_topic in groupby(records, key=attrgetter("topic")):
        portion, size = [], 0
        for record in same_topic:
            portion.append(record)
            size += len(record.value or b"")
            if len(portion) == _PORTION_RECORDS or size >= _PORTION_BYTES:
                yield portion
                portion, size = [], 0
        if portion:
            yield portion


def send(settings: Settings, batches: Iterable[tuple[Kind, pl.DataFrame]]) -> None:
    """Publish frames of `series` and `payload` to the input topics, creating those if missing.

    Each frame is confirmed before the next is taken, so workers see them in this order.
    """
    kafka = settings.kafka
    topics = input_topics(kafka)
    with closing(connect(KafkaAdminClient, kafka)) as admin:
        prepare(admin, kafka, dict.fromkeys(topics.values(), Need(("Write",), kafka.partitions)))
    options = {"linger_ms": 100, "max_request_size": kafka.max_message_bytes}
    with closing(connect(KafkaProducer, kafka, compression_type="lz4", **options)) as producer:
        for kind, frame in batches:
            rows = frame.select(pl.col("payload", "series").cast(pl.Binary)).iter_rows()
            deliver(producer, kafka, (Outgoing(topics[kind], *row) for row in rows))
