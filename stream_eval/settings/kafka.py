"""Settings of the Kafka connection and topics."""

from stream_eval.settings.section import Section


class KafkaSettings(Section):
    brokers: str | None = None
