"""The records that users read from Kafka: dead letters and settled pairs."""

from collections.abc import Iterator

import polars as pl
import polars.selectors as cs

from stream_eval.records import Kind, Outcome
from stream_eval.service.kafka.envelopes import partition_of
from stream_eval.service.kafka.sending import Outgoing
from stream_eval.service.kafka.topics import input_topics
from stream_eval.settings.kafka import KafkaSettings

_IDENTITY = ("series", "model", "issue_time", "target_time")


def dead_letters(kafka: KafkaSettings, kind: Kind, rejected: pl.DataFrame) -> Iterator[Outgoing]:
    """The original key and bytes, with the cause and the origin in headers."""
    for envelope in rejected.iter_rows(named=True):
        facts = {
            "reason": Outcome(envelope["outcome"]).reason,
            "detail": envelope["detail"],
            "topic": input_topics(kafka)[kind],
            "partition": partition_of(envelope["source"]),
            "offset": envelope["position"],
        }
        headers = [(name, str(fact).encode()) for name, fact in facts.items()]
        yield Outgoing(kafka.dead_letters, envelope["payload"], envelope["key"] or None, headers)


def settled_pairs(topic: str, pairs: pl.DataFrame) -> Iterator[Outgoing]:
    """JSON keyed by the prediction's identity. A withdrawn actual leaves a tombstone."""
    in_utc = cs.datetime().dt.convert_time_zone("UTC").dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")
    fields = pl.struct(*_IDENTITY, "horizon", "value", "actual").struct.json_encode()
    labels = pl.col("labels").cast(pl.String).fill_null("{}")  # JSON already
    body = pl.concat_str(fields.str.head(-1), pl.lit(',"labels":'), labels, pl.lit("}"))
    records = pairs.with_columns(in_utc).select(
        value=pl.when(pl.col("actual").is_not_null()).then(body),
        key=pl.struct(_IDENTITY).struct.json_encode(),
    )
    return (Outgoing(topic, *record) for record in records.cast(pl.Binary).iter_rows())
