"""The demo as a feed only: it writes to Kafka, for workers that run elsewhere."""

import sys
import threading
from collections.abc import Iterator
from contextlib import closing

import polars as pl
from kafka import KafkaConsumer, TopicPartition

from stream_eval.demo import world
from stream_eval.demo.feed import Batch, Feed
from stream_eval.messages import Decoder
from stream_eval.service.kafka.clients import connect, explained
from stream_eval.service.kafka.sending import send
from stream_eval.service.kafka.topics import input_topics
from stream_eval.settings import Settings

# An alarm then lasts about ten minutes, and the present is more than two days away.
_HOURS_PER_SECOND = 1
_TAIL = 1000  # messages of each partition in which to look for an earlier run


def feed_kafka(settings: Settings, stop: threading.Event, seconds: float | None) -> None:
    send(settings, _batches(settings, stop, seconds))


def _batches(settings: Settings, stop: threading.Event, seconds: float | None) -> Iterator[Batch]:
    """Nothing here runs until `send` has checked the broker and made the topics."""
    hour = _next_hour(settings)
    print(f"Feeding Kafka at {settings.kafka.brokers} from simulated hour {hour}", file=sys.stderr)
    feed = Feed(stop, hour)
    yield from feed.history()
    yield from feed.live(_HOURS_PER_SECOND, seconds)


def _next_hour(settings: Settings) -> int:
    """Go on after an earlier run's last forecast: repeating its hours would only be rejected."""
    rows = Decoder(settings).decode("predictions", _latest_predictions(settings)).rows
    ours = rows.filter(pl.col("series").is_in([site.name for site in world.SITES]))
    latest = ours.select(pl.col("issue_time").max()).item()
    return 0 if latest is None else max(world.hour_of(latest) + 1, 0)


def _latest_predictions(settings: Settings) -> list[bytes | None]:
    kafka, payloads = settings.kafka, []
    topic = input_topics(kafka)["predictions"]
    consumer = connect(KafkaConsumer, kafka, auto_offset_reset="earliest")
    with closing(consumer), explained(kafka, "Read", topic):
        partitions = [TopicPartition(topic, n) for n in consumer.partitions_for_topic(topic)]
        consumer.assign(partitions)
        ends = consumer.end_offsets(partitions)
        for partition, first in consumer.beginning_offsets(partitions).items():
            consumer.seek(partition, max(first, ends[partition] - _TAIL))
        while any(consumer.position(partition) < end for partition, end in ends.items()):
            for records in consumer.poll(timeout_ms=500).values():
                payloads += [record.value for record in records]
    return payloads
