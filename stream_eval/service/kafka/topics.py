"""The topics that a deployment uses: what each is for, and creating and checking them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from kafka import KafkaAdminClient, errors

from stream_eval.errors import InputError, UnavailableError
from stream_eval.records import Kind
from stream_eval.service.kafka.clients import denied, explained
from stream_eval.settings.kafka import KafkaSettings


@dataclass(frozen=True)
class Need:
    """What is done with a topic, and how to create it. Without `partitions` it is not created."""

    operations: tuple[str, ...]
    partitions: int | None
    configs: dict[str, str] = field(default_factory=dict)


class Topic(NamedTuple):
    id: str  # changes when a topic is deleted and created again
    partitions: int


def input_topics(kafka: KafkaSettings) -> dict[Kind, str]:
    return {"predictions": kafka.predictions_topic, "actuals": kafka.actuals_topic}


def worker_needs(kafka: KafkaSettings) -> dict[str, Need]:
    roomy = {"max.message.bytes": str(kafka.max_message_bytes)}
    # Workers trim these themselves, and only whole segments free the disk.
    state = {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}
    state["segment.bytes"] = str(max(16 << 20, kafka.max_message_bytes))
    own = Need(("Read", "Write", "Delete"), kafka.partitions, roomy | state)
    read = Need(("Read",), kafka.partitions if kafka.create_inputs else None)

    needs = dict.fromkeys(input_topics(kafka).values(), read)
    needs |= {kafka.journal_topic: own, kafka.snapshot_topic: own}
    needs[kafka.dead_letters] = Need(("Write",), 1, roomy)
    if kafka.pairs_topic:
        needs[kafka.pairs_topic] = Need(("Write",), kafka.partitions, {"cleanup.policy": "compact"})
    return needs


def prepare(admin: KafkaAdminClient, kafka: KafkaSettings, needs: dict[str, Need]) -> None:
    """Check every permission now, not when it is first used, and create what is missing."""
    with explained(kafka, "Describe"):
        found = {topic["name"]: topic for topic in admin.describe_topics(list(needs))}
    missing = []
    for name, need in needs.items():
        error = errors.for_code(found[name]["error_code"])
        if error is errors.TopicAuthorizationFailedError:
            raise denied(need.operations[0], f"topic {name!r}")
        if error is errors.UnknownTopicOrPartitionError:
            if need.partitions is None:
                raise UnavailableError(
                    f"the topic {name!r} does not exist on {kafka.brokers}: create it, "
                    "set kafka.create_inputs, or name another in kafka.predictions_topic "
                    "or kafka.actuals_topic"
                )
            missing.append(name)
        # Not every broker reports the permissions.
        allowed = found[name].get("authorized_operations")
        for operation in need.operations:
            if allowed and operation.upper() not in allowed:
                raise denied(operation, f"topic {name!r}")
    for name in missing:
        _create(admin, kafka, name, needs[name])


def _create(admin: KafkaAdminClient, kafka: KafkaSettings, name: str, need: Need) -> None:
    layout = {
        "num_partitions": need.partitions,
        "replication_factor": kafka.replication_factor or -1,  # the broker's default
        "configs": need.configs,
    }
    with explained(kafka, "Create", name):
        (result,) = admin.create_topics({name: layout}, raise_errors=False)["topics"]
        error = errors.for_code(result["error_code"])
        if issubclass(error, errors.AuthorizationError):
            raise error()
        if error not in (errors.NoError, errors.TopicAlreadyExistsError):
            cause = result.get("error_message") or error.__name__
            raise UnavailableError(f"cannot create the topic {name!r}: {cause}")
        admin.wait_for_topics([name], timeout_ms=60_000)


def describe(admin: KafkaAdminClient, names: list[str]) -> dict[str, Topic]:
    topics = {}
    for topic in admin.describe_topics(names):
        if topic["error_code"]:
            raise errors.for_code(topic["error_code"])(topic["name"])
        topics[topic["name"]] = Topic(str(topic.get("topic_id")), len(topic["partitions"]))
    return topics


def check_partitions(kafka: KafkaSettings, topics: dict[str, Topic]) -> None:
    """A series' partition depends on their number, so that cannot change under stored state."""
    for name in sorted(topics.keys() & {kafka.journal_topic, kafka.snapshot_topic}):
        if topics[name].partitions != kafka.partitions:
            raise InputError(
                f"setting 'kafka.partitions' is {kafka.partitions}, but the topic {name!r} has "
                f"{topics[name].partitions}: use that number, or start anew in another group"
            )
