"""kafka-python clients made from the settings, and their failures put in one line each."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, errors
from kafka.net.compat import KafkaNetClient
from pydantic import TypeAdapter, ValidationError

from stream_eval.errors import InputError, UnavailableError
from stream_eval.settings.kafka import KafkaSettings

_DEFAULTS = {
    "client_id": "stream-eval",
    "bootstrap_timeout_ms": 8000,
    "reconnect_backoff_max_ms": 1000,
    "allow_auto_create_topics": False,
    "metrics_enabled": False,
    # A worker that dies holds up its partitions for this long.
    "session_timeout_ms": 10_000,
    "heartbeat_interval_ms": 1000,
    # Restoring one partition must fit in here.
    "max_poll_interval_ms": 1_800_000,
    "fetch_max_bytes": 16 << 20,
    "request_timeout_ms": 20_000,
    "delivery_timeout_ms": 30_000,
    "max_block_ms": 20_000,
    "batch_size": 1 << 17,
}
# The guarantees rest on these, so they are not passed through.
_FIXED = {
    "acks": "all",
    "enable_auto_commit": False,
    "isolation_level": "read_committed",
    "transactional_id": None,
}
_RESERVED = {*_FIXED, "auto_offset_reset", "bootstrap_servers", "group_id", "kafka_client"}
_REFUSALS = {errors.SaslAuthenticationFailedError, errors.UnsupportedSaslMechanismError}
_KNOWN = KafkaAdminClient.DEFAULT_CONFIG | KafkaProducer.DEFAULT_CONFIG
_KNOWN |= KafkaConsumer.DEFAULT_CONFIG


class _Failures(logging.Handler):
    """kafka-python only logs why it cannot connect, so its log is where the causes come from."""

    def emit(self, record: logging.LogRecord) -> None:
        for argument in record.args or ():
            if isinstance(argument, Exception):
                _causes.setdefault(type(argument), str(argument))


_causes: dict[type, str] = {}  # the first of each kind since the last attempt began
# Its log goes nowhere else: it is noisy, and at debug level it holds passwords.
_library_log = logging.getLogger("kafka")
_library_log.propagate = False
_library_log.setLevel(logging.ERROR)
_library_log.addHandler(_Failures())


def connect(client: Any, kafka: KafkaSettings, **options: Any) -> Any:
    """A connected consumer, producer or admin client. The user's own options rank highest."""
    given = _DEFAULTS | _FIXED | _login(kafka) | options | _passed_through(kafka)
    given = {key: value for key, value in given.items() if key in client.DEFAULT_CONFIG}
    if "group_id" not in given:
        given.pop("group_instance_id", None)
    _causes.clear()
    with ExitStack() as half_made:  # a client that fails to connect leaves its thread running

        def network(**config: Any) -> KafkaNetClient:
            return half_made.enter_context(closing(KafkaNetClient(**config)))

        try:
            connected = client(**given, kafka_client=network)
        except (errors.KafkaConfigurationError, ValueError, TypeError) as error:
            raise InputError(f"the Kafka settings cannot be used: {error}") from None
        except errors.KafkaError:
            raise UnreachableError(_why_not(given)) from None
        half_made.pop_all()
    return connected


def _why_not(given: dict[str, Any]) -> str:
    where = f"Kafka at {','.join(given['bootstrap_servers'])}"
    causes = _causes.copy()
    cause = next(iter(causes.values()), "no answer").removeprefix("KafkaConnectionError: ")
    if user := given.get("sasl_plain_username"):
        login = f"the {given.get('sasl_mechanism')} login of {user!r}"
        remedy = "check kafka.username, kafka.password and kafka.sasl_mechanism"
        if causes.keys() & _REFUSALS:
            return f"{where} refused {login}: {remedy}"
        if cause == "socket disconnected":  # the library can miss a refusal that comes just before
            return f"{where} hung up on {login}: {remedy}"
    return f"cannot reach {where} over {given['security_protocol']}: {cause}"


class UnreachableError(UnavailableError):
    """A failure that may pass: fatal at the start, and waited out later."""


def _login(kafka: KafkaSettings) -> dict[str, Any]:
    if not kafka.brokers:
        raise InputError("no Kafka brokers are set: give --kafka HOST:PORT")
    options: dict[str, Any] = {
        "bootstrap_servers": [broker.strip() for broker in kafka.brokers.split(",")],
        "security_protocol": kafka.security_protocol,
        "ssl_cafile": kafka.ca_file and str(kafka.ca_file),
    }
    if kafka.password:
        options["sasl_mechanism"] = kafka.sasl_mechanism
        options["sasl_plain_username"] = kafka.username
        options["sasl_plain_password"] = kafka.password.get_secret_value()
    return options


def _passed_through(kafka: KafkaSettings) -> dict[str, Any]:
    options = {}
    for name, value in kafka.client.items():
        key = name.replace(".", "_")
        if key in _RESERVED:
            raise InputError(f"setting 'kafka.client.{name}' cannot be changed")
        if key not in _KNOWN:
            raise InputError(f"unknown setting 'kafka.client.{name}': kafka-python has no such key")
        # Variables are always text, and the library's default shows what it expects.
        expected = int if key.endswith(("_ms", "_bytes")) else type(_KNOWN[key])
        try:
            plain = expected in (bool, int, float)
            options[key] = TypeAdapter(expected).validate_python(value) if plain else value
        except ValidationError:
            raise InputError(f"setting 'kafka.client.{name}' takes {expected.__name__}") from None
    return options


def denied(operation: str, resource: str) -> UnavailableError:
    return UnavailableError(f"Kafka denies permission to {operation} {resource}")


@contextmanager
def explained(kafka: KafkaSettings, operation: str, topic: str = "") -> Iterator[None]:
    """Turn the library's errors into ours. `operation` is named as in Kafka's ACLs."""
    try:
        yield
    except errors.GroupAuthorizationFailedError:
        raise denied("Read", f"group {kafka.group!r}") from None
    except errors.AuthorizationError as error:
        raise denied(operation, f"topic {topic!r}" if topic else f"a topic: {error}") from None
    except (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError):
        raise UnavailableError(
            f"a message is too large for topic {topic!r}: raise its max.message.bytes"
        ) from None
    except errors.KafkaError as error:
        raise UnreachableError(f"Kafka at {kafka.brokers} failed a request: {error}") from None
