"""Read messages by the schemas in a Confluent Schema Registry. Needs the extra `avro`."""

import json
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from functools import partial
from io import BytesIO
from typing import Any

import fastavro
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.error import SchemaRegistryError
from pydantic import SecretStr

from stream_eval.errors import UnavailableError
from stream_eval.messages.rejection import RefusalError, shorten

_SCHEMA_NOT_FOUND = 40403
_LARGEST_ID = 2**31 - 1
_TIMEOUT_SECONDS = 10


class Registry:
    def __init__(self, url: SecretStr) -> None:
        # The caller retries whole batches, so the client need not.
        options = {"url": url.get_secret_value(), "timeout": _TIMEOUT_SECONDS, "max.retries": 0}
        self._client = SchemaRegistryClient(options)
        self._readers: dict[int, Callable[[bytes], bytes]] = {}

    def to_json(self, schema_id: int, content: bytes) -> bytes:
        if schema_id not in self._readers:
            self._readers[schema_id] = self._reader(schema_id)
        return self._readers[schema_id](content)

    def _reader(self, schema_id: int) -> Callable[[bytes], bytes]:
        if schema_id > _LARGEST_ID:
            raise RefusalError(f"message: {schema_id} is not a schema id")
        schema = _ask(self._client.get_schema, schema_id)
        if schema.schema_type == "JSON":
            return bytes
        if schema.schema_type not in ("AVRO", None):
            raise RefusalError(f"message: schema {schema_id} is {schema.schema_type}, not Avro")
        return partial(_avro_to_json, fastavro.parse_schema(self._expanded(schema, {})))

    def _expanded(self, schema: Schema, named: dict[str, Any]) -> Any:
        """A schema with the schemas that it refers to written out."""
        for reference in schema.references or ():
            if reference.name not in named:
                referred = _ask(self._client.get_version, reference.subject, reference.version)
                self._expanded(referred.schema, named)
        try:
            return fastavro.parse_schema(json.loads(schema.schema_str or ""), named)
        except Exception as error:  # fastavro's errors share no base class
            raise RefusalError(f"message: its schema is not Avro: {shorten(error)}") from None


def _ask(question: Callable[..., Any], *arguments: Any) -> Any:
    """Only the registry's own "no such schema" is the message's fault."""
    try:
        return question(*arguments)
    except SchemaRegistryError as error:
        if error.error_code == _SCHEMA_NOT_FOUND:
            raise RefusalError(f"message: the registry has no schema {arguments[0]}") from None
        cause = f"HTTP {error.http_status_code}"
    except Exception as error:  # its text may hold the URL, and the URL a password
        cause = type(error).__name__
    raise UnavailableError(f"cannot get a schema from the schema registry ({cause})")


def _avro_to_json(schema: Any, content: bytes) -> bytes:
    stream = BytesIO(content)
    try:
        record = fastavro.schemaless_reader(stream, schema)
    except Exception as error:  # damaged Avro raises anything from EOFError to MemoryError
        raise RefusalError(f"message: not Avro of its schema: {shorten(repr(error))}") from None
    if stream.read(1):
        raise RefusalError("message: there are bytes left after the Avro record")
    return _ENCODER.encode(record).encode()


def _logical_type(value: object) -> object:
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, bytes):
        return []  # fits no field, and is harmless where it is ignored
    return value.isoformat() if isinstance(value, date) else str(value)


_ENCODER = json.JSONEncoder(default=_logical_type, check_circular=False)
