"""What a worker knows about itself, beyond what its engines hold."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import get_args

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from stream_eval.outputs.prometheus.gauges import single
from stream_eval.outputs.prometheus.names import PREFIX
from stream_eval.records import Kind, Outcome


@dataclass
class Health:
    """Written by the runtime under the worker's lock, and copied by each scrape."""

    records: Counter[tuple[Kind, Outcome]] = field(default_factory=Counter)
    lag: dict[tuple[str, int], int] = field(default_factory=dict)  # by topic and partition
    catching_up: bool = False
    # With Kafka: the partitions that the state is split into, and those whose engines are here.
    # The rules give fleet values only while each has exactly one owner.
    partitions: int = 0
    owned: frozenset[int] = frozenset()


def health_families(health: Health) -> Iterator[Metric]:
    yield _records(health)
    yield single("catching_up", "1 while state is restored or a backlog read", health.catching_up)
    yield single("partitions", "Partitions of the state; 0 without Kafka", health.partitions)

    owned = GaugeMetricFamily(
        PREFIX + "partition_owned", "1 for each partition held here", labels=["partition"]
    )
    for partition in sorted(health.owned):
        owned.add_metric([str(partition)], 1)
    yield owned

    lag = GaugeMetricFamily(
        PREFIX + "consumer_lag", "Kafka messages not yet read", labels=["topic", "partition"]
    )
    for (topic, partition), messages in sorted(health.lag.items()):
        lag.add_metric([topic, str(partition)], messages)
    yield lag


def _records(health: Health) -> Metric:
    """Every outcome starts at 0, so that `rate()` sees the first record that meets it."""
    family = CounterMetricFamily(
        PREFIX + "records", "Records received", labels=["kind", "outcome", "reason"]
    )
    for kind in get_args(Kind):
        for outcome in Outcome:
            count = health.records[kind, outcome]
            family.add_metric([kind, outcome.verdict, outcome.reason], count)
    return family
