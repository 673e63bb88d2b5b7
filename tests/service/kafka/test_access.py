"""Logins, permissions and the one line that a user gets when something is wrong."""

import logging
from contextlib import closing

import polars as pl
import pytest
from kafka.admin import ACL, ACLOperation, ACLPermissionType, ResourcePattern, ResourceType

from stream_eval.errors import InputError, UnavailableError
from stream_eval.service.kafka.runtime import KafkaRuntime
from stream_eval.service.kafka.sending import send
from stream_eval.service.worker import Worker
from stream_eval.settings import validate_settings
from tests.support.kafka import PASSWORD
from tests.support.kafka_traffic import Traffic
from tests.support.kafka_workers import wait_for_scores
from tests.support.parts import free_port
from tests.support.waiting import eventually


def log_in(topics, username="admin", **changes):
    topics.settings |= {
        "brokers": topics.broker.secure_address,
        "security_protocol": "SASL_SSL",
        "ca_file": str(topics.broker.ca_file),
        "username": username,
        "password": PASSWORD,
        **changes,
    }


def settings_for(kafka):
    return validate_settings({"step": "1h", "kafka": kafka})


def refusal(kafka):
    with pytest.raises(UnavailableError) as caught:
        KafkaRuntime(Worker(settings_for(kafka)))
    return str(caught.value)


def allow(topics, resource, name, *operations):
    pattern = ResourcePattern(ResourceType[resource], name)
    rules = [
        ACL("User:guest", "*", ACLOperation[operation], ACLPermissionType.ALLOW, pattern)
        for operation in operations
    ]
    with closing(topics.broker.admin()) as admin:
        admin.create_acls(rules)


def test_publishing_and_serving_with_scram_over_tls(topics, work, caplog):
    caplog.set_level(logging.DEBUG)
    log_in(topics, sasl_mechanism="SCRAM-SHA-512")
    traffic = Traffic(series=3)
    traffic.steps(10)
    frame = pl.DataFrame(
        [each[:3] for each in traffic.messages], ["kind", "series", "payload"], orient="row"
    )
    send(settings_for(topics.settings), [(kind, rows) for (kind,), rows in frame.group_by("kind")])
    worker = work(topics)
    wait_for_scores([worker], traffic.expected())
    assert "owning" in caplog.text
    assert PASSWORD not in caplog.text + repr(worker.settings)


def test_a_wrong_password_gets_one_line(topics, serve):
    log_in(topics, password="wrong-horse", client={"bootstrap_timeout_ms": 3000})
    service = serve("--step", "1h", env=topics.environment, wait=False)
    assert service.process.wait(60) == 3
    (line,) = service.log.splitlines()
    assert "the PLAIN login of 'admin': check kafka.username, kafka.password" in line
    assert "wrong-horse" not in line


def test_each_missing_permission_is_named_and_the_documented_ones_suffice(topics, work):
    log_in(topics, "guest")
    journal, snapshots = f"{topics.group}.journal", f"{topics.group}.snapshots"
    needed = [(topics.predictions, "Read"), (topics.actuals, "Read")]
    needed += [
        (name, each) for name in (journal, snapshots) for each in ("Read", "Write", "Delete")
    ]
    needed += [(topics.dead_letters, "Write")]
    needed += [(name, "Create") for name in (journal, snapshots, topics.dead_letters)]
    for name, operation in needed:
        line = f"Kafka denies permission to {operation} topic '{name}'"
        eventually(lambda line=line: refusal(topics.settings) == line, timeout=10)
        allow(topics, "TOPIC", name, operation.upper())

    with pytest.raises(UnavailableError, match=f"permission to Read group '{topics.group}'"):
        work(topics).ready()
    allow(topics, "GROUP", topics.group, "READ")
    assert eventually(lambda: work(topics).ready(), ignoring=(UnavailableError,)).health.owned


def test_an_untrusted_certificate_is_named(topics):
    log_in(topics, ca_file=None, client={"bootstrap_timeout_ms": 1500})
    eventually(lambda: "certificate verify failed" in refusal(topics.settings))


def test_an_unreachable_broker_is_named():
    address = f"127.0.0.1:{free_port()}"
    line = refusal({"brokers": address, "client": {"bootstrap.timeout.ms": "500"}})
    assert line.startswith(f"cannot reach Kafka at {address} over PLAINTEXT")


def test_a_missing_topic_is_named_or_created_on_request(topics, work):
    name = topics.settings["actuals_topic"] = f"{topics.group}.typo"
    assert f"the topic '{name}' does not exist" in refusal(topics.settings)
    topics.settings["replication_factor"] = 3
    topics.settings["create_inputs"] = True
    assert f"cannot create the topic '{name}'" in refusal(topics.settings)
    topics.settings["replication_factor"] = 1
    work(topics)
    assert topics.broker.read(name) == []


@pytest.mark.parametrize(
    ("kafka", "cause"),
    [
        ({"client": {"sesion_timeout_ms": 1}}, "unknown setting 'kafka.client.sesion_timeout_ms'"),
        ({"client": {"enable.auto.commit": True}}, "enable.auto.commit' cannot be changed"),
        ({"client": {"linger_ms": "long"}}, "'kafka.client.linger_ms' takes int"),
        ({"username": "me", "password": "secret"}, "needs security_protocol SASL_SSL"),
        ({"password": "secret"}, "both username and password"),
        ({"dead_letter_topic": "actuals"}, "'actuals' is given two jobs"),
        ({"max_message_bytes": 1 << 20}, "at least 6 times 'limits.message_bytes'"),
    ],
)
def test_a_bad_setting_is_named(kafka, cause):
    with pytest.raises(InputError, match=cause) as caught:
        KafkaRuntime(Worker(settings_for({"brokers": f"127.0.0.1:{free_port()}", **kafka})))
    assert "secret" not in str(caught.value)
