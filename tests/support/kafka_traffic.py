"""Seeded, untidy traffic for Kafka, and what the workers must make of it."""

import json
import math
import random
import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from kafka import KafkaProducer

from tests.support.oracle import assert_same_scores, batch_scores

START = datetime(2025, 1, 1, tzinfo=UTC)
BY = ("series", "model", "horizon")


class Message(NamedTuple):
    kind: str
    key: bytes
    payload: bytes
    reason: str | None = None  # why it must be rejected


def hour(number):
    return (START + timedelta(hours=number)).isoformat()


def message(kind, record, reason=None):
    return Message(kind, record["series"].encode(), json.dumps(record).encode(), reason)


class Traffic:
    """Trajectories, points with quantiles, repeats, conflicts, and late or revised actuals.

    Most revisions have no `as_of`, so applying any record twice, or out of order, spoils a score.
    """

    def __init__(self, seed=0, series=12):
        self._random = random.Random(seed)
        self._names = [f"site-{number}" for number in range(series)]
        self._due = defaultdict(list)
        self._step = 0
        self.messages = []

    def step(self):
        """The messages of the next hour."""
        for name in self._names:
            self._predict(name)
            self._observe(name)
        messages = self._due.pop(self._step)
        self._step += 1
        self.messages += messages
        return messages

    def steps(self, count):
        return [self.step() for _ in range(count)]

    def _later(self, delay, *parts):
        self._due[self._step + delay].append(message(*parts))

    def _number(self, ahead=0):
        return round(10 + 3 * math.sin((self._step + ahead) / 4) + self._random.gauss(0, 1), 3)

    def _predict(self, name):
        head = {"series": name, "issue_time": hour(self._step), "target_time": hour(self._step + 1)}
        value = self._number(1)
        path = head | {"model": "path", "values": [self._number(ahead) for ahead in (1, 2, 3)]}
        point = head | {"model": "point", "value": value}
        chance = self._random.random()
        if chance > 0.7:
            point["quantiles"] = {"0.1": value - 1, "0.9": value + 1}
        self._later(0, "predictions", path)
        self._later(0, "predictions", point)
        if chance < 0.03:
            self._later(1, "predictions", path)
        elif chance < 0.06:
            self._later(1, "predictions", point | {"value": value + 1}, "conflict")
        elif chance < 0.08:
            self._later(0, "predictions", point | {"target_time": "soon"}, "malformed")

    def _observe(self, name):
        actual = {"series": name, "time": hour(self._step), "value": self._number()}
        chance = self._random.random()
        if chance < 0.03:
            return
        self._later(7 if chance < 0.08 else 0, "actuals", actual)
        if chance > 0.8:
            self._later(2, "actuals", actual | {"value": self._number()})
        elif chance > 0.77:
            self._later(6, "actuals", actual | {"value": None, "as_of": hour(self._step + 6)})
        elif chance > 0.75:
            self._later(0, "actuals", actual | {"value": math.nan}, "non_finite")
        elif chance > 0.73:
            self._later(0, "actuals", actual | {"time": "2099-01-01T00:00:00Z"}, "future")

    def expected(self, window=168):
        records = {"predictions": [], "actuals": []}
        for kind, _, payload, reason in self.messages:
            if not reason:
                records[kind] += _single_steps(json.loads(payload))
        return batch_scores(**records, step="1h", window=window)

    def assert_dead_letters(self, topics):
        """Each rejected message is there with its bytes and its reason, and nothing else is."""
        letters = topics.broker.read(topics.dead_letters)
        found = {(each.key, each.value, dict(each.headers)["reason"].decode()) for each in letters}
        assert found == {tuple(each[1:]) for each in self.messages if each.reason}
        return letters


def _single_steps(record):
    if "values" not in record:
        return [record]
    first = datetime.fromisoformat(record["target_time"])
    return [
        record | {"target_time": first + timedelta(hours=ahead), "value": value}
        for ahead, value in enumerate(record["values"])
    ]


def assert_fleet_scores(rows, expected):
    """`rows` come from all the workers. No series may be at two of them."""
    assert len(rows) == len(expected)
    assert_same_scores(rows, expected, BY)
    return True


def produce(topics, steps, keyed=True, ago=None, **options):
    """Send lists of messages, each list with a later timestamp than the one before.

    With `ago`, the timestamps start that many seconds in the past, a millisecond apart.
    """
    producer = KafkaProducer(bootstrap_servers=topics.broker.address, linger_ms=50, **options)
    stamp, receipts = round((time.time() - (ago or 0)) * 1000), []
    for messages in steps:
        stamp = stamp + 1 if ago else max(stamp + 1, round(time.time() * 1000))
        for kind, key, payload, _ in messages:
            topic, key = getattr(topics, kind), key if keyed else None
            receipts.append(producer.send(topic, payload, key, timestamp_ms=stamp))
        if not ago:
            producer.flush()
    producer.close()
    return [receipt.get() for receipt in receipts]
