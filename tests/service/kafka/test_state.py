"""Kafka alone is enough to take over a partition, and it keeps no more than that needs."""

import math
from contextlib import closing

import numpy as np
import pytest
from kafka import KafkaProducer, OffsetAndMetadata, OffsetSpec, TopicPartition
from polars.testing import assert_frame_equal

from stream_eval.errors import InputError, UnavailableError
from stream_eval.service.kafka import estate
from stream_eval.service.kafka.survey import offsets_at
from tests.support.kafka_traffic import Traffic, hour, message, produce
from tests.support.kafka_workers import wait_for_scores
from tests.support.waiting import eventually


def empty(broker, topic, partitions):
    """Do what retention does."""
    with closing(broker.admin()) as admin:
        keys = [TopicPartition(topic, number) for number in range(partitions)]
        admin.delete_records(offsets_at(admin, keys, OffsetSpec.LATEST))


def run_and_stop(work, topics, traffic, steps):
    produce(topics, traffic.steps(steps))
    worker = work(topics)
    wait_for_scores([worker], traffic.expected())
    worker.stop()
    return worker


def test_a_new_worker_takes_over_after_the_inputs_are_gone(topics, work):
    traffic = Traffic(series=4)
    first = run_and_stop(work, topics, traffic, 260)
    empty(topics.broker, topics.predictions, 2)
    empty(topics.broker, topics.actuals, 2)

    second = work(topics).ready()
    first.refresh = lambda: None  # keep what it had
    with first.reading() as before, second.reading() as after:
        assert before.predictability()["scp"].is_not_null().any()
        for table in ("predictability", "status"):
            frames = (getattr(each, table)() for each in (before, after))
            assert_frame_equal(*frames, check_row_order=False)
    assert second.health.records.total() == 0
    produce(topics, traffic.steps(10))
    wait_for_scores([second], traffic.expected())


def test_torn_damaged_and_stale_snapshots_are_passed_over(broker, work):
    topics, traffic = broker.topics(partitions=1), Traffic(series=3)
    name = f"{topics.group}.snapshots"
    for _ in range(2):
        run_and_stop(work, topics, traffic, 20)
    older, newer = broker.read(name)

    empty(broker, name, 1)
    with closing(KafkaProducer(bootstrap_servers=broker.address)) as producer:
        one_of_two = newer.key[:2] + bytes(8) + newer.key[10:-8] + b"\2\0\0\0" + bytes(4)
        producer.send(name, newer.value, one_of_two)
        producer.send(name, newer.value[:-50] + bytes(50), newer.key)
        producer.send(name, older.value, older.key)
    worker = work(topics).ready()
    wait_for_scores([worker], traffic.expected())
    assert worker.health.records.total() == 0  # the replay counts nothing again
    worker.stop()

    empty(broker, name, 1)
    with pytest.raises(UnavailableError, match=r"partition 0 of .*journal.* state was lost"):
        work(topics).ready()


def test_a_changed_setting_is_refused_by_name_even_after_a_crash(topics, work, monkeypatch):
    monkeypatch.setattr(estate.Estate, "close", lambda *_: None)
    traffic = Traffic(series=3)
    run_and_stop(work, topics, traffic, 10)
    with pytest.raises(InputError, match="'step'"):
        work(topics, step="30m").ready()
    wait_for_scores([work(topics, window=5)], traffic.expected(window=5))

    topics.settings["partitions"] = 5
    with pytest.raises(InputError, match=r"'kafka.partitions' is 5, but .* has 3"):
        work(topics)


def test_deleting_the_state_starts_again_from_the_inputs_or_from_chosen_offsets(broker, work):
    topics, traffic = broker.topics(1, 1), Traffic(series=3)
    run_and_stop(work, topics, traffic, 10)

    def delete(*names):
        admin.delete_topics([f"{topics.group}.{name}" for name in names])
        eventually(lambda: f"{topics.group}.{names[-1]}" not in admin.list_topics())

    with closing(broker.admin()) as admin:
        delete("journal")
        with pytest.raises(UnavailableError, match="was replaced"):
            work(topics).ready()
        delete("journal", "snapshots")
        run_and_stop(work, topics, traffic, 5)

        delete("journal", "snapshots")
        skipped = 5  # inside the first batch
        start = {TopicPartition(topics.predictions, 0): OffsetAndMetadata(skipped, "", -1)}
        admin.alter_group_offsets(topics.group, start)
    worker = work(topics).ready()
    worker.wait_until(lambda: worker.health.records.total() == len(traffic.messages) - skipped)


def test_an_input_topic_can_be_replaced_or_given_more_partitions(topics, work):
    topics.settings["client"] = {"metadata_max_age_ms": 500}
    traffic, worker = Traffic(series=3), work(topics)
    produce(topics, traffic.steps(10))
    wait_for_scores([worker], traffic.expected())

    with closing(topics.broker.admin()) as admin:
        admin.delete_topics([topics.actuals])
        eventually(lambda: topics.actuals not in admin.list_topics())
        admin.create_partitions({topics.predictions: 3})
    topics.broker.create({topics.actuals: 2})
    produce(topics, traffic.steps(30))
    wait_for_scores([worker], traffic.expected())


def test_entries_and_snapshots_larger_than_a_message_are_cut_to_fit(broker, work):
    topics = broker.topics(partitions=1, max_message_bytes=1 << 18)
    limits = {"message_bytes": 40_000}
    values = np.random.default_rng(0).random((200, 500))
    head = {"model": "m", "issue_time": hour(0), "target_time": hour(1)}
    paths = [head | {"series": f"s{n}", "values": row} for n, row in enumerate(values.tolist())]
    produce(topics, [[message("predictions", path) for path in paths]])
    work(topics, limits=limits).ready().stop()
    assert len(broker.read(f"{topics.group}.snapshots")) > 4

    actuals = [{"series": path["series"], "time": hour(1), "value": 0} for path in paths]
    produce(topics, [[message("actuals", actual) for actual in actuals]])
    with work(topics, limits=limits).ready().reading() as tables:
        (row,) = tables.scores(["model"]).to_dicts()
    assert (row["n"], row["pending"]) == (200, 200 * 499)
    assert row["mae"] == pytest.approx(values[:, 0].mean())


def newcomers(number, window):
    """One window of messages for series, and a model, that appear in no other."""
    for at in range(number * window, (number + 1) * window):
        for name in (f"{number}-{each}" for each in range(30)):
            head = {"series": name, "model": f"m{number}", "issue_time": hour(at - 1)}
            yield message("predictions", head | {"target_time": hour(at), "value": at})
            yield message("actuals", {"series": name, "time": hour(at), "value": 1})


def test_memory_and_storage_stay_flat_as_series_come_and_go(broker, work, monkeypatch):
    monkeypatch.setattr(estate, "_SNAPSHOT_SHARE", math.inf)
    topics = broker.topics(1, 1, partitions=1, snapshot_seconds=1e-6, reorder_seconds=0)
    worker = work(topics, window=12, idle="1ms").ready()

    def stored_bytes():
        kept = [broker.read(f"{topics.group}.{name}") for name in ("journal", "snapshots")]
        return sum(len(record.value) for records in kept for record in records)

    memory, stored, sent = [], [], 0
    for number in range(20):
        sent += len(produce(topics, [newcomers(number, window=12)]))
        worker.wait_until(lambda sent=sent: worker.health.records.total() == sent)
        with worker.reading() as tables:
            memory.append(tables.state_bytes)
        if number < 4:
            stored.append(stored_bytes())
    assert max(memory[10:]) <= 1.2 * max(memory[:10])
    eventually(lambda: stored_bytes() <= 1.5 * max(stored))
