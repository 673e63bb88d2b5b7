"""The way from fetched batches through the journal into a shard, without a broker."""

import random

import numpy as np
import polars as pl
import pytest
from kafka import TopicPartition
from kafka.consumer.fetcher import Fetcher
from kafka.record import MemoryRecords, MemoryRecordsBuilder

from stream_eval.engine import Engine
from stream_eval.messages import Decoder
from stream_eval.records import Outcome
from stream_eval.service.journal_entry import Entry, decode_entry
from stream_eval.service.kafka import envelopes, fetching, journal
from stream_eval.service.kafka.reader import arrival_times
from stream_eval.service.kafka.shard import Shard
from stream_eval.settings import Settings
from stream_eval.tables import Tables
from stream_eval.timegrid import BEGINNING
from tests.support.messages import ACTUAL, POINT, SAMPLES, payload

SETTINGS = Settings(step="1h")
NOW = 1_800_000_000_000_000


def wrapped(kind, payloads, arrival=NOW):
    count = len(payloads)
    originals = {
        "source": envelopes.sources(kind, "id", np.zeros(count, np.int64)),
        "position": np.arange(count),
        "arrival": np.full(count, arrival),
        "key": [b""] * count,
        "payload": payloads,
    }
    return envelopes.wrap(pl.DataFrame(originals), Decoder(SETTINGS).decode(kind, payloads))


@pytest.mark.parametrize("magic", [0, 1, 2])
@pytest.mark.parametrize("codec", [0, 1])
def test_batches_are_read_as_the_library_reads_them(magic, codec):
    rng, data, offset = random.Random(magic), b"", 0
    for count in (1, 300, 2):
        builder = MemoryRecordsBuilder(magic, codec, batch_size=1 << 30, offset=offset)
        for _ in range(count):
            key, value = (
                rng.choice([None, b"", rng.randbytes(rng.choice([1, 55, 64, 200, 9000]))])
                for _ in range(2)
            )
            headers = [("name", b"text")] * rng.randrange(3) if magic == 2 else []
            builder.append(rng.choice([0, 1_800_000_000_000, 2**62]) + 7, key, value, headers)
        builder.close()
        data += builder.buffer()

    def fetched(reader):
        return reader(0, TopicPartition("topic", 3), MemoryRecords(data)).take()

    expected = [
        (3, one.offset, one.timestamp or -1, one.key or b"", one.value or b"")
        for one in fetched(Fetcher.PartitionRecords)
    ]
    assert len(expected) == 303
    assert list(zip(*fetching.unpack(fetched(fetching._PartitionRecords)), strict=True)) == expected


def test_envelopes_of_different_shapes_give_back_the_decoders_rows():
    payloads = [payload(record) for record in SAMPLES["predictions"]] + [b"{", payload(POINT)]
    apart = envelopes.combine([wrapped("predictions", [each]) for each in payloads])
    expected = Decoder(SETTINGS).decode("predictions", payloads).rows
    for together in (apart, wrapped("predictions", payloads)):
        rows, messages = envelopes.unwrap(together)
        assert rows.with_columns(message=messages).select(expected.columns).equals(expected)


def test_the_partition_of_a_series_never_changes():
    frame = pl.DataFrame({"series": ["north", "south", "東京", None]})
    routed = {key: part["series"].to_list() for key, part in envelopes.route(frame, 1000).items()}
    assert routed == {514: ["north"], 364: ["south"], 39: ["東京"], 0: [None]}


def test_an_entry_is_split_to_fit_and_only_its_end_tells_the_safe_time():
    predictions = wrapped("predictions", [payload(POINT, value=n / 7) for n in range(900)])
    actuals = wrapped("actuals", [payload(ACTUAL, value=n / 7) for n in range(500)])
    pieces = list(journal._fitting(Entry(NOW, predictions, actuals), room=8000))
    assert max(map(len, pieces)) <= 8000
    entries = [decode_entry(piece) for piece in pieces]
    assert [entry.time for entry in entries] == [BEGINNING] * (len(entries) - 1) + [NOW]
    for index, whole in ((1, predictions), (2, actuals)):
        assert pl.concat(each[index] for each in entries if each[index] is not None).equals(whole)


def test_a_shard_waits_for_the_safe_time_and_ignores_what_comes_again():
    shard = Shard(Engine(SETTINGS, live=True))
    first, revised = (payload(ACTUAL, value=value) for value in (1, 2))
    shard.admit(Entry(NOW, wrapped("predictions", [payload(POINT, value=0)])))
    shard.admit(Entry(NOW, actuals=wrapped("actuals", [first, revised])))
    assert shard.release() == {}

    shard.admit(Entry(NOW + 1))
    assert len(shard.release()["actuals"].outcomes) == 2
    shard.admit(Entry(NOW - 1, actuals=wrapped("actuals", [first])))
    assert shard.release() == {}
    assert Tables([shard.engine]).scores()["mae"].to_list() == [2]


def test_an_old_timestamp_does_not_make_an_actual_future_dated():
    shard = Shard(Engine(SETTINGS, live=True), safe=NOW)
    shard.admit(Entry(NOW, actuals=wrapped("actuals", [payload(ACTUAL)], arrival=0)))
    assert shard.release()["actuals"].outcomes.tolist() == [Outcome.ON_TIME]


def test_one_bad_timestamp_does_not_move_the_records_after_it():
    start = NOW // 1000 - 10
    timestamps = np.array([start, start + 999, start + 7, start + 6, 0, start + 8, -1])
    arrivals = arrival_times(timestamps, earliest=(start + 1) * 1000, now=NOW)
    assert (arrivals // 1000 - start).tolist() == [1, 7, 7, 7, 8, 8, 10]
