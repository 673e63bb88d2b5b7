"""Real workers under load while things break, compared at the end with the batch computation."""

import json
import random
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
from kafka.errors import KafkaError

from tests.support.kafka_traffic import BY, Traffic, assert_fleet_scores, produce
from tests.support.service import Service
from tests.support.waiting import eventually

FAULTS = ("grow", "kill", "freeze", "restart_broker", "shrink")
WINDOWS = (48, "all")  # nothing that is lost can hide by leaving the second


class FaultRun:
    def __init__(self, broker, folder, seed):
        client = {"session_timeout_ms": 3000, "heartbeat_interval_ms": 300}
        self._topics = broker.topics(5, 3, partitions=6, snapshot_seconds=2, client=client)
        self._broker, self._folder = broker, folder
        self._random = random.Random(seed)
        self._traffic = Traffic(seed, series=30)
        self._workers = []
        self._calm = threading.Event()

    def run(self, faults):
        """Inflict the named faults in order, check the outcome, and describe it."""
        try:
            self._start().wait_until_ready()
            with ThreadPoolExecutor(1) as pool:
                load = pool.submit(produce, self._topics, self._steps())
                try:
                    for fault in faults:
                        time.sleep(self._random.uniform(0, 3))  # the moment is the point
                        getattr(self, fault)()
                        self._assert_alive()
                finally:
                    self._calm.set()
            load.result()
            return {"faults": dict(Counter(faults)), **self._check()}
        finally:
            for worker in self._workers:
                worker.kill()

    def grow(self):
        while len(self._workers) < 3:
            self._start()
        for worker in self._workers:
            self._wait_for_member(worker)

    def shrink(self):
        while len(self._workers) > 1:
            worker = self._pick()
            assert worker.stop() == 0, worker.log
            self._workers.remove(worker)

    def kill(self):
        worker = self._pick()
        worker.kill()
        self._workers.remove(worker)
        self._wait_for_member(self._start())

    def freeze(self):
        worker = self._pick()
        self._wait_for_member(worker)
        worker.freeze()
        self._wait_for_members(lambda members: worker.name not in members)
        time.sleep(self._random.uniform(0, 3))  # so that others may have moved on
        worker.thaw()

    def restart_broker(self):
        """Workers that are cut off must stop answering for partitions that may have moved."""
        self._broker.stop()
        try:
            for worker in self._workers:
                eventually(lambda worker=worker: not worker.scores(), ignoring=(httpx.HTTPError,))
                assert worker.http.get("/readyz").status_code == 503
        finally:
            self._broker.start()

    def _pick(self):
        return self._random.choice(self._workers)

    def _start(self):
        """A worker with an empty disk."""
        folder = tempfile.mkdtemp(dir=self._folder)
        kafka = self._topics.settings
        kafka = kafka | {"client": kafka["client"] | {"client_id": folder[-8:]}}
        options = ("--step", "1h", "--window", ",".join(map(str, WINDOWS)))
        worker = Service(folder, *options, env={"STREAM_EVAL_KAFKA": json.dumps(kafka)})
        worker.name = folder[-8:]
        self._workers.append(worker.start(wait=False))
        return worker

    def _wait_for_member(self, worker):
        self._wait_for_members(lambda members: worker.name in members)

    def _wait_for_members(self, check):
        def members_fit():
            self._assert_alive()
            with closing(self._broker.admin()) as admin:
                (group,) = admin.describe_groups([self._topics.group]).values()
            return check({member["client_id"] for member in group["members"]})

        eventually(members_fit, ignoring=(KafkaError,))

    def _assert_alive(self):
        for worker in self._workers:
            if worker.process.poll() is not None:
                raise RuntimeError(f"a worker ended by itself:\n{worker.log}")

    def _steps(self):
        while not self._calm.wait(0.4):
            yield self._traffic.step()

    def _check(self):
        expected = {window: self._traffic.expected(window) for window in WINDOWS}

        def scores_agree():
            self._assert_alive()
            rows = [row for each in self._workers for row in each.scores(by=",".join(BY))]
            return all(
                assert_fleet_scores([row for row in rows if row["window"] == str(window)], scores)
                for window, scores in expected.items()
            )

        eventually(scores_agree, timeout=120, ignoring=(httpx.HTTPError,))
        letters = eventually(lambda: self._traffic.assert_dead_letters(self._topics))
        return {
            "messages": len(self._traffic.messages),
            "pairs": sum(scores["n"] for scores in expected["all"].values()),
            "rejected": sum(bool(each.reason) for each in self._traffic.messages),
            "dead letters": len(letters),
        }
