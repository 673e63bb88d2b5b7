"""One look at the cluster: the topics, where they end, and how far the group has come."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from kafka import KafkaAdminClient, OffsetAndMetadata, OffsetSpec, TopicPartition

from stream_eval.service.kafka.frontier import Position
from stream_eval.service.kafka.topics import Topic, describe, input_topics
from stream_eval.settings.kafka import KafkaSettings


@dataclass(frozen=True)
class Survey:
    time: int  # microseconds, just before the look
    topics: dict[str, Topic]
    journal: str
    input_ends: dict[TopicPartition, int]
    journal_ends: dict[int, int]
    commits: dict[TopicPartition, OffsetAndMetadata]

    @classmethod
    def take(cls, admin: KafkaAdminClient, kafka: KafkaSettings, now: int) -> Self:
        journal = kafka.journal_topic
        topics = describe(admin, [*input_topics(kafka).values(), journal])
        partitions = [
            TopicPartition(name, number)
            for name, topic in topics.items()
            for number in range(topic.partitions)
        ]
        ends = offsets_at(admin, partitions, OffsetSpec.LATEST)
        return cls(
            now,
            topics,
            journal,
            input_ends={key: end for key, end in ends.items() if key.topic != journal},
            journal_ends={key.partition: end for key, end in ends.items() if key.topic == journal},
            commits=admin.list_group_offsets(kafka.group)[kafka.group],
        )

    def position(self, partition: TopicPartition) -> Position:
        """How far an input partition is committed."""
        commit = self.commits.get(partition)
        if commit is None:
            return Position()
        if not commit.metadata:  # an operator has set it
            return Position(commit.offset)
        identity, _, arrival = commit.metadata.rpartition(" ")
        if identity != self._identity(partition):
            return Position()
        return Position(commit.offset, int(arrival))

    def note(self, partition: TopicPartition, position: Position) -> str:
        """What to commit beside an input offset."""
        return f"{self._identity(partition)} {position.arrival}"

    def reported(self, partition: int) -> int:
        """The journal offset up to which outcomes have been counted and dead letters sent."""
        commit = self.commits.get(TopicPartition(self.journal, partition))
        ours = commit and commit.metadata == self.journal_id
        return int(commit.offset) if commit and ours else 0

    @property
    def journal_id(self) -> str:
        return self.topics[self.journal].id

    def _identity(self, partition: TopicPartition) -> str:
        """An offset is void once the topic, or the journal that it was read into, is replaced."""
        return f"{self.topics[partition.topic].id} {self.journal_id}"


def offsets_at(
    admin: KafkaAdminClient, partitions: Iterable[TopicPartition], end: OffsetSpec
) -> dict[TopicPartition, int]:
    """The offsets at one end. Records of an open transaction do not count."""
    found = admin.list_partition_offsets(dict.fromkeys(partitions, end), "read_committed")
    return {partition: answer.offset for partition, answer in found.items()}
