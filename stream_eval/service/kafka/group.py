"""Membership of the consumer group, which decides who reads and who owns each partition."""

import time
from collections.abc import Iterable, Mapping

from kafka import ConsumerRebalanceListener, KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor

from stream_eval.service.kafka.clients import connect
from stream_eval.service.kafka.fetching import keep_batches_whole
from stream_eval.service.kafka.topics import input_topics
from stream_eval.settings.kafka import KafkaSettings

_JOIN_MS = 2000


class Group(ConsumerRebalanceListener):  # type: ignore[misc]
    """The listener's methods run on the library's thread, during a poll, and must be quick."""

    def __init__(self, kafka: KafkaSettings) -> None:
        self._kafka = kafka
        self.inputs: list[TopicPartition] = []
        self.owned: frozenset[int] = frozenset()  # partitions of the journal
        self.joining = True
        self.changed = True  # until the runtime has caught up with the assignment
        self._joined_at: float | None = None
        self.consumer = connect(
            KafkaConsumer,
            kafka,
            group_id=kafka.group,
            auto_offset_reset="none",
            partition_assignment_strategy=[RoundRobinPartitionAssignor],
            fetch_min_bytes=1 << 18,  # the broker collects a trickle into batches
            fetch_max_wait_ms=200,
            metadata_max_age_ms=30_000,
        )
        keep_batches_whole(self.consumer)
        topics = [*input_topics(kafka).values(), kafka.journal_topic]
        self.consumer.subscribe(topics, listener=self)
        for topic in topics:  # a leader that did not know them yet would share out nothing
            self.consumer.partitions_for_topic(topic)

    def go_on_joining(self) -> None:
        """Call this with no work in between: the library drops a join that ends between polls."""
        self.consumer._coordinator.poll(_JOIN_MS)  # unlike `poll`, it returns once joined

    def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        self.joining = self.changed = True
        # The library would forget a join that a change of topics began, if it outlasts one poll.
        self.consumer._coordinator.request_rejoin()

    def on_partitions_lost(self, lost: Iterable[TopicPartition]) -> None:
        self.on_partitions_revoked(lost)
        self._joined_at = None

    def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        """The journal is subscribed to only to have it shared out; its owners read it apart."""
        journal = self._kafka.journal_topic
        for partition in assigned:
            self.consumer.pause(partition)
            self.consumer.seek(partition, 0)  # with no position, each poll would look for one
        self.inputs = sorted(each for each in assigned if each.topic != journal)
        self.owned = frozenset(each.partition for each in assigned if each.topic == journal)
        self._joined_at = time.monotonic()
        self.joining, self.changed = False, True

    @property
    def is_member(self) -> bool:
        """False once the group may have given our partitions to others. Any thread can ask."""
        if (joined_at := self._joined_at) is None:
            return False
        heard = max(self.consumer._coordinator.heartbeat.last_receive, joined_at)
        session: float = self.consumer.config["session_timeout_ms"] / 1000
        return bool(time.monotonic() - heard < session)

    def stand_by(self, milliseconds: int) -> None:
        """Read nothing, but take part in a rebalance, which would otherwise wait for us."""
        self.consumer.pause(*self.consumer.assignment())
        self.consumer.poll(milliseconds)

    def commit(self, offsets: Mapping[TopicPartition, tuple[int, str]]) -> None:
        """Store offsets, each with a note. The broker refuses a worker that was evicted."""
        if offsets:
            self.consumer.commit({key: OffsetAndMetadata(*at, -1) for key, at in offsets.items()})
