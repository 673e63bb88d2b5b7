"""From Apache Kafka to scores: messages per CPU second of the consumer, the broker's apart.

Each consumer starts cold on the same backlog, and its start-up counts.
"""

import json
import subprocess
import sys
import tempfile
import time

import polars as pl
import psutil
from confluent_kafka import Producer
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.measuring import agree, compare
from benchmarks.workload import Workload, as_dicts, as_trajectories
from tests.support.kafka import Broker
from tests.support.service import Service

# Within one window, so that the peers' answers do not depend on the order of partitions.
POINTS = Workload(steps=100)
TRAJECTORIES = Workload(series=2500, steps=160)


def _fill(broker, workload, shape=None, actuals_first=False):
    """New topics that hold the workload, and the number of messages."""
    topics, sent = broker.topics(4, 4), 0
    del topics.settings["partitions"]  # the default, not the tests' few
    producer = Producer({"bootstrap.servers": broker.address, "queue.buffering.max.messages": 0})
    frames = []
    for predictions, actuals in workload.batches():
        frames += [
            (topics.predictions, (shape or pl.DataFrame.clone)(predictions)),
            (topics.actuals, actuals),
        ]
    if actuals_first:
        frames.sort(key=lambda each: each[0] != topics.actuals)
    for topic, frame in frames:
        for record in as_dicts(frame):
            producer.produce(topic, json.dumps(record), record["series"])
        producer.flush()
        sent += len(frame)
    return topics, sent


def _cpu(*processes):
    return sum(sum(psutil.Process(each.pid).cpu_times()[:2]) for each in processes)


def _peer(name, topics, workload):
    arguments = [topics.broker.address, topics.predictions, topics.actuals, str(workload.pairs)]
    command = [sys.executable, "-W", "ignore", "-m", f"benchmarks.peers.{name}", *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        answer = json.loads(process.stdout.readline())
        seconds = _cpu(process)
        process.kill()
    return seconds, answer


def _samples(services, name):
    return [
        sample
        for service in services
        for family in text_string_to_metric_families(service.get("/metrics").text)
        for sample in family.samples
        if sample.name == name
    ]


def _ours(topics, workload, workers=1):
    """CPU seconds, wall-clock seconds and MAE by horizon, once /metrics shows every pair."""
    topics.settings["group"] += f"-{workers}"
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        services = [
            Service(folder, "--step", "1h", env=topics.environment).start(wait=False)
            for _ in range(workers)
        ]
        try:
            for service in services:
                service.wait_until_ready(timeout=600)
            while (
                sum(sample.value for sample in _samples(services, "stream_eval_n")) < workload.pairs
            ):
                time.sleep(1)
            seconds = _cpu(*(service.process for service in services)), time.perf_counter() - start
            rows = pl.DataFrame(
                [row for service in services for row in service.scores(metrics="n,mae")]
            )
        finally:
            for service in services:
                service.kill()
    pooled = rows.group_by("horizon").agg((pl.col("mae") * pl.col("n")).sum() / pl.sum("n"))
    return *seconds, pooled.sort("horizon")["mae"]


def run():
    unit = "messages per CPU s"
    with tempfile.TemporaryDirectory() as folder, Broker(folder) as broker:
        topics, sent = _fill(broker, POINTS)
        cpu, wall, mae = _ours(topics, POINTS)
        for name, peer, source in (
            ("kafka-python and the River loop", "kafka_river", lambda: topics),
            ("Quix Streams", "quix", lambda: _fill(broker, POINTS, actuals_first=True)[0]),
        ):
            theirs, answer = _peer(peer, source(), POINTS)
            agree(mae, answer)
            yield compare(
                f"Kafka to `/metrics`, single predictions, against {name}",
                sent / cpu,
                sent / theirs,
                unit,
            )

        two_cpu, two_wall, two_mae = _ours(topics, POINTS, workers=2)
        agree(two_mae, mae)
        yield compare("Two workers against one", sent / two_wall, sent / wall, "messages/s")
        yield compare("… CPU per message", 1e6 * two_cpu / sent, 1e6 * cpu / sent, "µs")

        topics, sent = _fill(broker, TRAJECTORIES, as_trajectories)
        cpu, _, mae = _ours(topics, TRAJECTORIES)
        theirs, answer = _peer("kafka_river", topics, TRAJECTORIES)
        agree(mae, answer)
        yield compare(
            "Kafka to `/metrics`, trajectories of 24, against the River loop",
            sent / cpu,
            sent / theirs,
            unit,
        )
