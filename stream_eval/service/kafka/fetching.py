"""Read fetched record batches by column.

Making an object of each record is most of what kafka-python spends on consuming, and more than all
the rest of a worker costs. So it is left to fetch, check and skip batches (aborted transactions,
markers) but hands each over unread, as if it were one record. This leans on its private names.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from typing import Any, NamedTuple

import numpy as np
from kafka import KafkaConsumer
from kafka.consumer.fetcher import ConsumerRecord, Fetcher
from kafka.record.default_records import DefaultRecord, DefaultRecordBatch
from kafka.record.util import decode_varint
from numpy.typing import NDArray

from stream_eval.arrays import Ints


class Records(NamedTuple):
    partitions: Ints
    offsets: Ints
    timestamps: Ints  # milliseconds, negative if the record has none
    keys: list[bytes]  # empty in place of null, as are the values
    values: list[bytes]


def keep_batches_whole(consumer: KafkaConsumer) -> None:
    """From now on, what the consumer polls must go through `unpack`."""
    consumer._fetcher.PartitionRecords = _PartitionRecords


def unpack(polled: Sequence[ConsumerRecord]) -> Records:
    """The records of one or more polls, in order."""
    parts = [
        _from_batches(list(run)) if whole else _from_records(list(run))
        for whole, run in groupby(polled, key=lambda item: isinstance(item.value, _WholeBatch))
    ]
    partitions, offsets, timestamps, keys, values = zip(*parts, strict=True)
    numbers = np.concatenate(partitions), np.concatenate(offsets), np.concatenate(timestamps)
    return Records(*numbers, list(chain(*keys)), list(chain(*values)))


class _WholeBatch(DefaultRecordBatch):  # type: ignore[misc]
    __slots__ = ()

    def __iter__(self) -> Iterator[DefaultRecord]:
        self._maybe_uncompress()
        yield DefaultRecord(self.size_in_bytes, self.last_offset, 0, 0, None, self, [])

    def __len__(self) -> int:
        return len(self._buffer)

    def body(self) -> memoryview:
        return memoryview(self._buffer)[self._pos :]


class _Batches(NamedTuple):
    fetched: Any

    def next_batch(self) -> Any:
        batch = self.fetched.next_batch()
        if isinstance(batch, DefaultRecordBatch):
            batch.__class__ = _WholeBatch
        return batch


class _PartitionRecords(Fetcher.PartitionRecords):  # type: ignore[misc]
    def _unpack_records(self, partition: Any, fetched: Any, *deserializers: Any) -> Any:
        return super()._unpack_records(partition, _Batches(fetched), *deserializers)


def _from_records(records: list[ConsumerRecord]) -> Records:
    """Formats from before Kafka 0.11, which the library has read one by one."""
    numbers = np.array([(one.partition, one.offset, one.timestamp or -1) for one in records]).T
    keys, values = [one.key or b"" for one in records], [one.value or b"" for one in records]
    return Records(numbers[0], numbers[1], numbers[2], keys, values)


def _from_batches(polled: list[ConsumerRecord]) -> Records:
    """A record is: length, attributes, time delta, offset delta, key, value and headers."""
    batches = [item.value for item in polled]
    data = b"".join([batch.body() for batch in batches])
    counts = [batch.records_count for batch in batches]
    heads = [
        (
            item.partition,
            one.base_offset,
            one.first_timestamp,
            one.max_timestamp,
            one.timestamp_type,
        )
        for item, one in zip(polled, batches, strict=True)
    ]
    partitions, base_offset, first_time, append_time, broker_timed = np.repeat(heads, counts, 0).T

    octets = np.frombuffer(data, np.uint8)
    time_delta, at = _varints(octets, _record_starts(data, sum(counts)) + 1)
    offset_delta, at = _varints(octets, at)
    keys, at = _fields(data, *_varints(octets, at))
    values, _ = _fields(data, *_varints(octets, at))
    timestamps = np.where(broker_timed, append_time, first_time + time_delta)
    return Records(partitions, base_offset + offset_delta, timestamps, keys, values)


def _record_starts(data: bytes, count: int) -> Ints:
    """Where each record begins, after its length: the one part that must go record by record."""
    starts, at = [0] * count, 0
    for index in range(count):
        low, high = data[at], data[at + 1]
        if low > 127 >= high:  # 64 bytes to 8 KB, which is nearly every record
            length, at = (low - 128) // 2 + high * 64, at + 2
        else:
            length, at = decode_varint(data, at)
        starts[index] = at
        at += length
    return np.array(starts, np.int64)


def _varints(octets: NDArray[np.uint8], at: Ints) -> tuple[Ints, Ints]:
    """The zigzag integers that start at these places, and the places after them."""
    numbers, ends = np.zeros(len(at), np.uint64), at.copy()
    unfinished, shift = np.ones(len(at), bool), 0
    while unfinished.any():
        octet = octets[ends] * unfinished
        numbers |= (octet & 127).astype(np.uint64) << shift
        ends += unfinished
        unfinished, shift = octet > 127, shift + 7
    return (numbers >> 1).view(np.int64) ^ -(numbers & 1).view(np.int64), ends


def _fields(data: bytes, lengths: Ints, starts: Ints) -> tuple[list[bytes], Ints]:
    ends = starts + np.maximum(lengths, 0)
    return [
        data[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
    ], ends
