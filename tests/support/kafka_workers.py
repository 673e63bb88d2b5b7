"""Kafka workers on threads of the test's own process, where their state can be looked at."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from stream_eval.service.kafka.runtime import KafkaRuntime
from stream_eval.service.worker import Worker
from stream_eval.settings import validate_settings
from tests.support.kafka_traffic import BY, assert_fleet_scores
from tests.support.waiting import eventually

QUICK = {"reorder_seconds": 0.2, "client": {"heartbeat_interval_ms": 200}}


class Running(Worker):
    def __init__(self, pool, topics, **settings):
        super().__init__(
            validate_settings({"step": "1h", "kafka": QUICK | topics.settings, **settings})
        )
        self.stopping = threading.Event()
        self.result = pool.submit(KafkaRuntime(self).run, self.stopping)

    def stop(self):
        self.stopping.set()
        self.result.result(60)

    def wait_until(self, check):
        """Like `eventually`, but an error in the runtime ends the wait."""
        eventually(lambda: self.result.done() or check())
        if self.result.done():
            self.result.result()
        return self

    def ready(self):
        return self.wait_until(self.is_ready)

    def scores(self):
        with self.reading() as tables:
            return tables.scores(BY).to_dicts()


def wait_for_scores(workers, expected):
    def agree():
        return assert_fleet_scores([row for each in workers for row in each.scores()], expected)

    workers[0].wait_until(agree)


@pytest.fixture
def work():
    """`work(topics, **settings)` starts a worker, which is stopped after the test."""
    workers = []

    def start(topics, **settings):
        workers.append(Running(pool, topics, **settings))
        return workers[-1]

    with ThreadPoolExecutor(8) as pool:
        yield start
        for worker in workers:
            worker.stopping.set()
