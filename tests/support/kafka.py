"""A real Apache Kafka broker on loopback, for tests and benchmarks.

with Broker(folder) as broker:
    topics = broker.topics()
    Settings(step="1h", kafka=topics.settings)  # or a subprocess with topics.environment
"""

import json
import shutil
import socket
import subprocess
import tempfile
import uuid
import zlib
from contextlib import closing
from pathlib import Path

import pytest
from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition

from tests.support.parts import free_port, need_program
from tests.support.waiting import eventually

POM = Path(__file__).with_name("kafka-pom.xml")
CACHE = Path(__file__).parents[2] / ".cache"
PASSWORD = "correct-horse"  # of the users `admin` and `guest` on the secure listener

PROPERTIES = """
process.roles=broker,controller
node.id=1
log.dirs={folder}/data
controller.quorum.voters=1@127.0.0.1:{controller}
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://{address},SASL_SSL://{secure_address},CONTROLLER://127.0.0.1:{controller}
advertised.listeners=PLAINTEXT://{address},SASL_SSL://{secure_address}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
auto.create.topics.enable=false

authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS;User:admin
ssl.keystore.type=PKCS12
ssl.keystore.location={parts}/broker.p12
ssl.keystore.password={password}
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512
listener.name.sasl_ssl.plain.sasl.jaas.config={security}.plain.PlainLoginModule required \
    user_admin="{password}" user_guest="{password}";
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config={security}.scram.ScramLoginModule required;

offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
broker.heartbeat.interval.ms=500
log.cleaner.dedupe.buffer.size=8388608
log.index.size.max.bytes=262144
"""


def fetch_parts():
    """The folder with the broker's jars and certificate, made on first use."""
    parts = CACHE / f"kafka-{zlib.crc32(POM.read_bytes()):08x}"
    if parts.is_dir():
        return parts
    maven, keytool = need_program("mvn"), need_program("keytool")
    CACHE.mkdir(exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=CACHE))
    copy = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
    store = ["-keystore", draft / "broker.p12", "-storepass", PASSWORD, "-alias", "broker"]
    identity = ["-dname", "CN=test", "-ext", "SAN=ip:127.0.0.1", "-validity", "3650"]
    _run(maven, "-q", "-B", "-f", POM, copy, f"-DoutputDirectory={draft}")
    _run(keytool, "-genkeypair", "-keyalg", "EC", *store, *identity)
    _run(keytool, "-exportcert", *store, "-rfc", "-file", draft / "ca.pem")
    try:
        draft.rename(parts)
    except OSError:  # another run was quicker
        shutil.rmtree(draft)
    return parts


def _run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


class Broker:
    """One KRaft node. `address` is open to all; `secure_address` takes SASL over TLS."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.secure_address = f"127.0.0.1:{free_port()}"
        self._parts = fetch_parts()
        self.ca_file = self._parts / "ca.pem"
        self._properties = self.folder / "server.properties"
        self._java = [need_program("java"), "-Xmx512m", "-XX:+UseSerialGC", "-XX:-UsePerfData"]
        self._java += ["-XX:TieredStopAtLevel=1", "-cp", f"{self._parts}/*"]
        self._java += ["-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]

    def __enter__(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        text = PROPERTIES.format(
            **vars(self),
            parts=self._parts,
            controller=free_port(),
            password=PASSWORD,
            security="org.apache.kafka.common.security",
        )
        self._properties.write_text(text)
        _run(
            *self._java,
            *("kafka.tools.StorageTool", "format", "-t", "stream-eval-test-broker"),
            *("-c", self._properties),
            *("--add-scram", f"SCRAM-SHA-512=[name=admin,password={PASSWORD}]"),
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def start(self):
        with (self.folder / "broker.log").open("ab") as log:
            command = [*self._java, "kafka.Kafka", self._properties]
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        try:
            eventually(self._listening, timeout=180, ignoring=(OSError,))
            self.admin().close()
        except BaseException:
            self.process.kill()
            raise

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def _listening(self):
        if self.process.poll() is not None:
            raise RuntimeError((self.folder / "broker.log").read_text()[-4000:])
        with socket.create_connection(("127.0.0.1", self.port)):
            return True

    def admin(self):
        return KafkaAdminClient(bootstrap_servers=self.address, bootstrap_timeout_ms=120_000)

    def create(self, partitions):
        """Create topics, given as {name: number of partitions}."""
        with closing(self.admin()) as admin:
            admin.create_topics({name: {"num_partitions": n} for name, n in partitions.items()})
            admin.wait_for_topics(partitions, timeout_ms=60_000)

    def topics(self, predictions=2, actuals=2, **settings):
        """New input topics with that many partitions, and a group, that no other test uses."""
        topics = Topics(self, settings)
        self.create({topics.predictions: predictions, topics.actuals: actuals})
        return topics

    def read(self, topic):
        """Every record that a topic holds."""
        with closing(self.admin()) as admin:
            count = len(admin.describe_topics([topic])[0]["partitions"])
        partitions = [TopicPartition(topic, number) for number in range(count)]
        options = {"auto_offset_reset": "earliest", "fetch_max_wait_ms": 50}
        with KafkaConsumer(bootstrap_servers=self.address, **options) as consumer:
            consumer.assign(partitions)
            ends, records = consumer.end_offsets(partitions), []
            while any(consumer.position(partition) < end for partition, end in ends.items()):
                for polled in consumer.poll(100, 10_000).values():
                    records += polled
        return records


class Topics:
    """The names of one deployment, and the `kafka` settings that point to it."""

    def __init__(self, broker, settings):
        self.broker = broker
        self.group = f"test-{uuid.uuid4().hex[:8]}"
        self.predictions = f"{self.group}.predictions"
        self.actuals = f"{self.group}.actuals"
        self.dead_letters = f"{self.group}.dead-letters"
        self.settings = {
            "brokers": broker.address,
            "group": self.group,
            "predictions_topic": self.predictions,
            "actuals_topic": self.actuals,
            "partitions": 3,
            **settings,
        }

    @property
    def environment(self):
        """The same settings for a `stream-eval` process."""
        return {"STREAM_EVAL_KAFKA": json.dumps(self.settings)}


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    with Broker(tmp_path_factory.mktemp("kafka")) as started:
        yield started


@pytest.fixture
def topics(broker):
    return broker.topics()
