"""Keep shards in the snapshot topic, compressed and in chunks, and trim what they make needless."""

import logging
import secrets
import struct
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import zstandard
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, OffsetSpec, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord
from kafka.errors import KafkaTimeoutError
from pydantic import BaseModel

from stream_eval.engine.snapshot import TornSnapshot, dump, load
from stream_eval.errors import InputError, UnavailableError
from stream_eval.service.journal_entry import Entry, decode_entry, encode_entry
from stream_eval.service.kafka.envelopes import combine
from stream_eval.service.kafka.sending import Outgoing, deliver
from stream_eval.service.kafka.shard import KINDS, Shard
from stream_eval.service.kafka.survey import offsets_at
from stream_eval.settings import Settings
from stream_eval.settings.kafka import KafkaSettings

log = logging.getLogger(__name__)

FORMAT = 1
_CHUNK_KEY = struct.Struct(
    "<HQqII"
)  # format, snapshot id, journal offset, chunks, this one's index
_SIZES = struct.Struct("<QQ")  # of the header and the held envelopes; the engine follows
_PATIENCE_SECONDS = 30


class Saved(NamedTuple):
    """Where a complete snapshot is."""

    journal_offset: int
    start: int  # the offset of its first chunk


class _Header(BaseModel):
    journal_id: str
    partitions: int
    marks: dict[int, int]


def pack(shard: Shard, kafka: KafkaSettings, journal_id: str) -> list[bytes]:
    """The parts of a snapshot. This reads the engine; `write` does the slow work."""
    header = _Header(journal_id=journal_id, partitions=kafka.partitions, marks=shard.marks)
    held = Entry(shard.safe, **{kind: combine(frames) for kind, frames in shard.held.items()})
    parts = [header.model_dump_json().encode(), encode_entry(held)]
    return [_SIZES.pack(*map(len, parts)), *parts, dump(shard.engine)]


def write(
    producer: KafkaProducer, kafka: KafkaSettings, partition: int, offset: int, parts: list[bytes]
) -> Saved:
    compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
    chunker = compressor.chunker(sum(map(len, parts)), kafka.max_message_bytes // 2)
    chunks = [chunk for part in parts for chunk in chunker.compress(part)]
    chunks += chunker.finish()  # type: ignore[no-untyped-call]
    name = (FORMAT, secrets.randbits(64), offset, len(chunks))
    records = (
        Outgoing(kafka.snapshot_topic, chunk, _CHUNK_KEY.pack(*name, index), partition=partition)
        for index, chunk in enumerate(chunks)
    )
    return Saved(offset, min(deliver(producer, kafka, records)))


def trim(admin: KafkaAdminClient, kafka: KafkaSettings, partition: int, keep: Saved) -> None:
    """Delete all that comes before a snapshot, in both topics."""
    for topic, offset in (
        (kafka.snapshot_topic, keep.start),
        (kafka.journal_topic, keep.journal_offset),
    ):
        admin.delete_records({TopicPartition(topic, partition): offset})


def restore(
    consumer: KafkaConsumer,
    admin: KafkaAdminClient,
    settings: Settings,
    partition: int,
    journal_id: str,
) -> tuple[Shard, Saved] | None:
    records = _read(consumer, admin, TopicPartition(settings.kafka.snapshot_topic, partition))
    return furthest_whole(records, settings, journal_id)


def furthest_whole(
    records: Iterable[ConsumerRecord], settings: Settings, journal_id: str
) -> tuple[Shard, Saved] | None:
    """The whole snapshot that reaches furthest. The last may be older: an evicted worker's."""
    for saved, chunks in sorted(_complete(records), reverse=True):
        try:
            return _unpack(b"".join(chunks), settings, journal_id, saved.journal_offset), saved
        except (TornSnapshot, zstandard.ZstdError):
            log.warning("the snapshot at offset %d is damaged; trying the one before", saved.start)
    return None


def _read(
    consumer: KafkaConsumer, admin: KafkaAdminClient, partition: TopicPartition
) -> Iterator[ConsumerRecord]:
    start, end = (
        offsets_at(admin, [partition], side)[partition]
        for side in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
    )
    consumer.assign([partition])
    consumer.seek(partition, start)
    heard = time.monotonic()
    while start < end:
        if records := consumer.poll(100).get(partition):
            yield from records
            start, heard = records[-1].offset + 1, time.monotonic()
        elif time.monotonic() - heard > _PATIENCE_SECONDS:
            raise KafkaTimeoutError(f"no answer from the topic {partition.topic!r}")


def _complete(records: Iterable[ConsumerRecord]) -> Iterator[tuple[Saved, list[bytes]]]:
    snapshots: dict[tuple[int, int, int], dict[int, ConsumerRecord]] = defaultdict(dict)
    for record in records:
        if len(record.key or b"") != _CHUNK_KEY.size:
            continue  # not ours
        version, name, offset, count, index = _CHUNK_KEY.unpack(record.key)
        if version != FORMAT:
            raise InputError(f"the snapshots have format {version}; this version reads {FORMAT}")
        snapshots[name, offset, count].setdefault(index, record)
    for (_, offset, count), chunks in snapshots.items():
        if len(chunks) == count:
            start = min(chunk.offset for chunk in chunks.values())
            yield Saved(offset, start), [chunks[index].value for index in sorted(chunks)]


def _unpack(compressed: bytes, settings: Settings, journal_id: str, offset: int) -> Shard:
    kafka, data = settings.kafka, zstandard.decompress(compressed)
    header_size, held_size = _SIZES.unpack_from(data)
    held_start = _SIZES.size + header_size
    header = _Header.model_validate_json(data[_SIZES.size : held_start])
    if header.partitions != kafka.partitions:
        raise InputError(f"setting 'kafka.partitions' must stay {header.partitions}, as stored")
    if header.journal_id != journal_id:
        raise UnavailableError(
            f"the topic {kafka.journal_topic!r} was replaced: delete {kafka.snapshot_topic!r} "
            "too, to start again from what the input topics hold"
        )
    held = decode_entry(data[held_start : held_start + held_size])
    engine = load(data[held_start + held_size :], settings, export=bool(kafka.pairs_topic))
    shard = Shard(engine, offset, held.time, header.marks)
    for kind in KINDS:
        if (envelopes := getattr(held, kind)) is not None:
            shard.hold(kind, envelopes)
    return shard
