"""Kafka alone is enough to take over a partition, and it keeps no more than that needs."""

from contextlib import closing

import pytest
from kafka import KafkaProducer, OffsetSpec, TopicPartition
from polars.testing import assert_frame_equal

from stream_eval.errors import InputError, UnavailableError
from stream_eval.service.kafka.estate import Estate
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
    monkeypatch.setattr(Estate, "close", lambda *_: None)
    traffic = Traffic(series=3)
    run_and_stop(work, topics, traffic, 10)
    with pytest.raises(InputError, match="'step'"):
        work(topics, step="30m").ready()
    wait_for_scores([work(topics, window=5)], traffic.expected(window=5))

    topics.settings["partitions"] = 5
    with pytest.raises(InputError, match=r"'kafka.partitions' is 5, but .* has 3"):
        work(topics)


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


def test_memory_and_storage_stay_flat_as_series_come_and_go(broker, work):
    """Each window has series of its own, which fall idle as the next ones come."""
    window, series = 12, 30
    topics = broker.topics(1, 1, partitions=1, snapshot_seconds=0.001, reorder_seconds=0)
    worker = work(topics, window=window, idle="1ms").ready()
    memory, stored, sent = [], [], 0
    for number in range(20):
        messages = []
        for at in range(number * window, (number + 1) * window):
            for name in (f"{number}-{each}" for each in range(series)):
                head = {"series": name, "model": f"m{number}", "issue_time": hour(at - 1)}
                messages.append(
                    message("predictions", head | {"target_time": hour(at), "value": at})
                )
                messages.append(message("actuals", {"series": name, "time": hour(at), "value": 1}))
        produce(topics, [messages])
        sent += len(messages)
        worker.wait_until(lambda sent=sent: worker.health.records.total() == sent)
        with worker.reading() as tables:
            memory.append(tables.state_bytes)
        if number in (4, 19):
            kept = [broker.read(f"{topics.group}.{name}") for name in ("journal", "snapshots")]
            stored.append(sum(len(record.value) for records in kept for record in records))
    assert max(memory[10:]) <= 1.2 * max(memory[:10])
    assert stored[1] <= 2.5 * stored[0]  # it would be 4 times as much if nothing were trimmed
