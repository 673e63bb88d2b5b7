"""Settings of the Kafka connection and topics."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, FilePath, SecretStr, model_validator

from stream_eval.settings.section import Section

# Short enough that the names derived from the group's are legal topic names too.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,230}$")]


class KafkaSettings(Section):
    brokers: str | None = None
    group: Name = "stream-eval"

    predictions_topic: Name = "predictions"
    actuals_topic: Name = "actuals"
    dead_letter_topic: Name | None = None
    pairs_topic: Name | None = None
    create_inputs: bool = False
    partitions: int = Field(default=8, ge=1, le=1024)
    replication_factor: int | None = Field(default=None, ge=1)
    max_message_bytes: int = Field(default=8 << 20, ge=1 << 18, le=64 << 20)

    reorder_seconds: float = Field(default=1, ge=0, le=30)
    snapshot_seconds: float = Field(default=300, gt=0)

    security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"
    username: str | None = None
    password: SecretStr | None = None
    ca_file: FilePath | None = None
    client: dict[str, Any] = Field(default_factory=dict, repr=False)  # may hold secrets

    @property
    def journal_topic(self) -> str:
        return f"{self.group}.journal"

    @property
    def snapshot_topic(self) -> str:
        return f"{self.group}.snapshots"

    @property
    def dead_letters(self) -> str:
        return self.dead_letter_topic or f"{self.group}.dead-letters"

    @property
    def reorder_time(self) -> int:
        """In microseconds."""
        return round(self.reorder_seconds * 1_000_000)

    @model_validator(mode="after")
    def _check_login(self) -> Self:
        if (self.username is None) != (self.password is None):
            raise ValueError("give both username and password, or neither")
        if self.username and not self.security_protocol.startswith("SASL"):
            raise ValueError("a username needs security_protocol SASL_SSL or SASL_PLAINTEXT")
        if self.ca_file and not self.security_protocol.endswith("SSL"):
            raise ValueError("ca_file needs security_protocol SSL or SASL_SSL")
        return self

    @model_validator(mode="after")
    def _check_topics(self) -> Self:
        topics = [self.predictions_topic, self.actuals_topic, self.dead_letters, self.pairs_topic]
        topics += [self.journal_topic, self.snapshot_topic]
        for topic in topics:
            if topics.count(topic) > 1:
                raise ValueError(f"the topic {topic!r} is given two jobs; each needs its own")
        return self
