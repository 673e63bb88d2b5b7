"""Confluent Schema Registry framing: a zero byte and a schema id before JSON or Avro."""

from pydantic import SecretStr

from stream_eval.errors import InputError
from stream_eval.messages.rejection import RefusalError

MAGIC = 0  # no JSON text starts with it
_HEADER = 5


class Framing:
    def __init__(self, registry_url: SecretStr | None) -> None:
        self._registry = None
        if registry_url:
            try:
                from stream_eval.messages.registry import Registry
            except ImportError:
                remedy = "pip install 'stream-eval[avro]'"
                raise InputError(f"setting 'schema_registry' needs the extra: {remedy}") from None
            self._registry = Registry(registry_url)

    def to_json(self, framed: bytes) -> bytes:
        """The content as JSON, so that every format meets the same model."""
        schema_id, content = int.from_bytes(framed[1:_HEADER]), framed[_HEADER:]
        if not content:
            raise RefusalError("message: it starts like Schema Registry framing but is too short")
        if self._registry:
            return self._registry.to_json(schema_id, content)
        if not content.startswith((b"{", b'"')):
            raise RefusalError("message: it is framed but not JSON; for Avro, set schema_registry")
        return content
