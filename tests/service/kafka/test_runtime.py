"""Scores on a real broker equal the batch computation, however the records are spread."""

import json
import random
from collections import Counter

import confluent_kafka
import polars as pl
import pytest
from kafka import KafkaProducer
from polars.testing import assert_frame_equal

from stream_eval.records import Outcome
from stream_eval.service.kafka import reader
from stream_eval.service.kafka.shard import Shard
from tests.support import daily_cycles
from tests.support.kafka_traffic import (
    Message,
    Traffic,
    assert_fleet_scores,
    hour,
    message,
    produce,
)
from tests.support.kafka_workers import wait_for_scores
from tests.support.messages import ACTUAL, POINT, SAMPLES, mutate, payload

METRICS = ["n", "mae", "mase", "skill", "overlay_dx"]


def counted(*workers):
    return sum(worker.health.records.total() for worker in workers)


def test_a_second_worker_takes_half_and_nothing_is_counted_twice(broker, work):
    topics, traffic = broker.topics(3, 2, partitions=4), Traffic()
    first = work(topics).ready()
    produce(topics, traffic.steps(80))
    wait_for_scores([first], traffic.expected())

    second = work(topics)
    produce(topics, traffic.steps(20))
    second.ready()
    wait_for_scores([first, second], traffic.expected())
    assert len(first.health.owned) == len(second.health.owned) == 2
    first.wait_until(lambda: counted(first, second) == len(traffic.messages))
    first.wait_until(lambda: first.is_ready() and set(first.health.lag.values()) == {0})

    for letter in traffic.assert_dead_letters(topics)[:3]:
        facts = {name: value.decode() for name, value in letter.headers}
        originals = {(each.partition, each.offset): each for each in broker.read(facts["topic"])}
        assert originals[int(facts["partition"]), int(facts["offset"])].value == letter.value
        assert len(facts["detail"]) > 10


def test_topics_from_two_libraries_with_different_partitioners(broker, work):
    topics, traffic = broker.topics(predictions=6, actuals=4), Traffic(seed=1)
    traffic.steps(40)
    produce(topics, [[each for each in traffic.messages if each.kind == "predictions"]])
    librdkafka = confluent_kafka.Producer({"bootstrap.servers": broker.address})
    for kind, key, value, _ in traffic.messages:
        if kind == "actuals":
            librdkafka.produce(topics.actuals, value, key)
    assert librdkafka.flush(60) == 0
    wait_for_scores([work(topics), work(topics)], traffic.expected())


def test_records_without_keys_in_every_codec(broker, work):
    topics, traffic = broker.topics(5, 3), Traffic(seed=2)
    for number, codec in enumerate(["gzip", "snappy", "lz4", "zstd"]):
        ago = 100 - 20 * number
        produce(
            topics, traffic.steps(15), keyed=False, ago=ago, compression_type=codec, batch_size=900
        )
    assert len({each.partition for each in broker.read(topics.predictions)}) > 1
    worker = work(topics).ready()
    assert_fleet_scores(worker.scores(), traffic.expected())  # ready means caught up


def test_only_committed_records_are_read_and_markers_are_no_lag(topics, work):
    producer = KafkaProducer(bootstrap_servers=topics.broker.address, transactional_id=topics.group)
    producer.init_transactions()
    for value, end in ((1, producer.commit_transaction), (2, producer.abort_transaction)):
        producer.begin_transaction()
        producer.send(topics.predictions, payload(POINT, value=0), b"key")
        producer.send(topics.actuals, payload(ACTUAL, value=value), b"key")
        producer.flush()
        end()
    producer.close()
    worker = work(topics).ready()
    worker.wait_until(lambda: counted(worker) == 2)
    worker.wait_until(lambda: worker.is_ready() and set(worker.health.lag.values()) == {0})
    assert [row["mae"] for row in worker.scores()] == [1]


def drifting_days():
    """Messages for a series that turns noisy and a model that goes stale, a day at a time."""
    predictions, actuals = daily_cycles.drifts("harder", "stale")
    days = {}
    for kind, frame, at in (
        ("predictions", predictions, "issue_time"),
        ("actuals", actuals, "time"),
    ):
        texts = frame.with_columns(pl.col(pl.Datetime).dt.to_string("%FT%TZ"))
        for record in texts.to_dicts():
            days.setdefault(record[at][:10], []).append(message(kind, record))
    return [days[day] for day in sorted(days)]


def test_a_backlog_gives_the_scores_and_alarms_of_a_live_run_in_bounded_memory(
    broker, work, monkeypatch
):
    days = drifting_days()
    total = sum(map(len, days))

    def outcome(workers):
        workers[0].wait_until(lambda: counted(*workers) == total)
        tables = []
        for worker in workers:
            with worker.reading() as read:
                if read.status().height:
                    tables.append(
                        (read.alarms(), read.scores(("series", "model"), metrics=METRICS))
                    )
            worker.stopping.set()
        assert all(worker.health.records["predictions", Outcome.LATE] == 0 for worker in workers)
        return [pl.concat(frames).sort("series", "model") for frames in zip(*tables, strict=True)]

    topics = broker.topics(1, 1, partitions=1, reorder_seconds=1)
    worker = work(topics).ready()
    produce(topics, days)
    live = outcome([worker])
    assert live[0].select("series", "kind").unique().sort("series").rows() == [
        ("harder", "predictability"),
        ("stale", "model"),
    ]

    # Small turns, in which the actuals would run ahead: their messages are shorter.
    # Each rebalance lets every partition run two turns further ahead.
    monkeypatch.setattr(reader, "_POLL_BATCHES", 2)
    monkeypatch.setattr(reader, "_TURN_BYTES", 1)
    monkeypatch.setattr(reader, "_AHEAD_BYTES", 1)
    held, release = [], Shard.release

    def watched_release(shard):
        held.append(sum(len(frame) for frames in shard.held.values() for frame in frames))
        return release(shard)

    monkeypatch.setattr(Shard, "release", watched_release)
    topics = broker.topics(7, 3)  # most of the partitions stay empty
    produce(topics, days, ago=3600, batch_size=4096)
    for frame, same in zip(live, outcome([work(topics), work(topics)]), strict=True):
        assert_frame_equal(frame, same)
    assert max(held) < total / 4


def test_a_flood_with_one_timestamp_is_not_held_to_its_end(broker, work, monkeypatch):
    monkeypatch.setattr(reader, "_POLL_BATCHES", 2)
    monkeypatch.setattr(reader, "_TURN_BYTES", 1)
    monkeypatch.setattr(reader, "_AHEAD_BYTES", 1)
    topics, traffic = broker.topics(1, 1, partitions=1), Traffic(seed=3)
    traffic.steps(60)
    produce(topics, [traffic.messages], ago=60, batch_size=4096)
    worker = work(topics)
    counts, count = [], worker.count
    worker.count = lambda kind, outcomes: (counts.append(len(outcomes)), count(kind, outcomes))
    wait_for_scores([worker], traffic.expected())
    assert max(counts) < len(traffic.messages) / 4


def test_mutated_messages_are_all_accounted_for(topics, work):
    rng = random.Random(4)
    kinds = rng.choices(list(SAMPLES), k=10_000)
    sent = [Message(kind, b"key", mutate(rng.choice(SAMPLES[kind]), rng)) for kind in kinds]
    sent += [Message("actuals", b"key", None), Message("predictions", b"\xff", b"")]
    produce(topics, [sent])
    worker = work(topics)
    worker.wait_until(lambda: counted(worker) >= len(sent))

    verdicts = Counter()
    for (_, outcome), count in worker.health.records.items():
        verdicts[outcome.verdict] += count
    assert verdicts.total() == len(sent)
    assert min(verdicts[name] for name in ("accepted", "duplicate", "rejected")) > 10
    letters = Counter(letter.value for letter in topics.broker.read(topics.dead_letters))
    assert letters.total() == verdicts["rejected"]
    assert letters <= Counter(each.payload or b"" for each in sent)


@pytest.mark.parametrize(("size", "kept"), [(1_040_000, 1_040_000), (7_000_000, 6 << 20)])
def test_a_large_original_reaches_the_dead_letters(topics, work, size, kept):
    noise = random.Random(5).randbytes(min(size, 1_040_000) if kept == size else 1000)
    large = noise * (size // len(noise))
    options = {"compression_type": "zstd", "max_request_size": 8 << 20}
    produce(topics, [[Message("actuals", b"key", large)]], **options)
    worker = work(topics)
    worker.wait_until(lambda: counted(worker) == 1)
    assert [letter.value for letter in topics.broker.read(topics.dead_letters)] == [large[:kept]]


def test_settled_pairs_are_keyed_so_that_corrections_replace_them(broker, work):
    topics = broker.topics()
    name = topics.settings["pairs_topic"] = f"{topics.group}.pairs"
    worker = work(topics, timezone="Asia/Kolkata", lateness=1)

    def actual(at, value):
        return message("actuals", {"series": "a", "time": hour(at), "value": value})

    def latest():
        return {each.key: each.value and json.loads(each.value) for each in broker.read(name)}

    head = {"series": "a", "model": "m", "issue_time": hour(0), "target_time": hour(1)}
    forecast = message("predictions", head | {"values": [1, 2, 3], "labels": {"site": '"n"'}})
    produce(topics, [[forecast, actual(1, 10), actual(2, 20), actual(3, 30)]])
    worker.wait_until(lambda: len(latest()) == 2)
    produce(topics, [[actual(1, 11), actual(2, None)]])
    worker.wait_until(lambda: counted(worker) == 6)

    identity = head | {"issue_time": "2025-01-01T00:00:00Z", "target_time": "2025-01-01T01:00:00Z"}
    corrected, withdrawn = sorted(latest().items())
    assert json.loads(corrected[0]) == identity
    assert corrected[1] == identity | {
        "horizon": 1,
        "value": 1,
        "actual": 11,
        "labels": {"site": '"n"'},
    }
    assert withdrawn[1] is None
