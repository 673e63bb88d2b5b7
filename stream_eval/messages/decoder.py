"""Turn a batch of messages into the engine's columns.

Each payload is parsed on its own, so none can merge with, split into or spoil another.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
import polars as pl
from pydantic import ValidationError
from pydantic_core import from_json

from stream_eval.arrays import Array, runs
from stream_eval.messages.batch import Batch
from stream_eval.messages.forecasts import with_forecasts
from stream_eval.messages.framing import MAGIC, Framing
from stream_eval.messages.mapping import KEY, FieldMap, TableEntry
from stream_eval.messages.models import Record, key_model, record_model
from stream_eval.messages.rejection import RefusalError, Rejection, over_limit, refusal_for
from stream_eval.messages.times import TimeReader
from stream_eval.records import Kind, encode_labels
from stream_eval.settings import Settings


@dataclass(frozen=True)
class Decoded:
    rows: pl.DataFrame  # the columns of `records`, and `message`: the position in the batch
    rejections: list[Rejection]


class Decoder:
    """For one thread at a time."""

    def __init__(self, settings: Settings) -> None:
        self._limits = limits = settings.limits
        self._fields = fields = FieldMap(settings.map)
        self._models = {kind: record_model(kind, limits, fields) for kind in get_args(Kind)}
        self._key_model = key_model(limits, fields) if fields.series_in_key else None
        self._framing = Framing(settings.schema_registry)
        self._times = TimeReader(settings)

    def decode(
        self,
        kind: Kind,
        payloads: Sequence[bytes | None],
        keys: Sequence[bytes | None] | None = None,
    ) -> Decoded:
        """Never raises for a bad message. `UnavailableError` means: try the batch again later."""
        batch = self._validate(kind, payloads, keys)
        rows = self._predictions(batch) if kind == "predictions" else self._actuals(batch)
        if len(batch.records) + len(batch.rejections) > len(payloads):  # some were refused late
            rows = rows.filter(np.isin(rows["message"], list(batch.rejections), invert=True))
        return Decoded(rows, sorted(batch.rejections.values()))

    def _validate(
        self, kind: Kind, payloads: Sequence[bytes | None], keys: Sequence[bytes | None] | None
    ) -> Batch:
        validate = self._models[kind].validator.validate_json
        longest, keyed = self._limits.message_bytes, self._fields.series_in_key
        records: list[Record] = []
        rejections = {}
        for position, payload in enumerate(payloads):
            try:
                if not payload or payload[0] == MAGIC or len(payload) > longest:
                    payload = self._unwrap(payload)
                record = validate(payload)
                if keyed:
                    record["series"] = self._series_in(keys[position] if keys else None)
                records.append(record)
            except ValidationError as error:
                rejections[position] = refusal_for(error, self._fields.shown(kind)).of(position)
            except RefusalError as refusal:
                rejections[position] = refusal.of(position)
        _gather(self._fields.entries(kind), records)
        return Batch(records, rejections)

    def _unwrap(self, payload: bytes | None) -> bytes:
        if not payload:
            raise RefusalError("message: it is empty; to withdraw an actual, send a null value")
        if len(payload) > self._limits.message_bytes:
            raise over_limit("message", "message_bytes", self._limits.message_bytes)
        return self._framing.to_json(payload)

    def _series_in(self, key: bytes | None) -> str:
        assert self._key_model
        if not key:
            raise RefusalError(f"{KEY}: the series is mapped to the key, and there is none")
        try:
            if key[0] == MAGIC:
                content = from_json(self._framing.to_json(key))
            else:
                content = from_json(key) if self._fields.key_is_object else key.decode()
        except ValueError as error:
            raise RefusalError(f"{KEY}: {error}") from None
        series: str = self._key_model.validator.validate_python({KEY: content})["series"]
        return series

    def _predictions(self, batch: Batch) -> pl.DataFrame:
        heads = self._heads(batch, ("series", "model"), ("issue_time", "target_time"))
        return with_forecasts(heads, batch)

    def _actuals(self, batch: Batch) -> pl.DataFrame:
        times = ("time", "as_of") if batch.has("as_of") else ("time",)
        numbers = ("value", "price") if batch.has("price") else ("value",)
        columns = [pl.Series(name, batch.column(name), pl.Float64) for name in numbers]
        return self._heads(batch, ("series",), times).hstack(columns)

    def _heads(self, batch: Batch, names: Sequence[str], times: Sequence[str]) -> pl.DataFrame:
        """One row per record, with all but its numbers."""
        columns = [pl.Series(name, batch.column(name), pl.String) for name in names]
        columns += [self._times.read(batch, name, columns[0]) for name in times]
        if batch.has("labels"):
            columns.append(_labels(batch))
        return pl.DataFrame([*columns, pl.Series("message", batch.messages)])


def _gather(entries: list[TableEntry], records: list[Record]) -> None:
    """Move labels and quantiles that were mapped one by one into their tables."""
    for field, table, key in entries:
        for record in records:
            if (value := record.get(field)) is not None:
                record[table] = (record.get(table) or {}) | {key: value}


def _labels(batch: Batch) -> pl.Series:
    """Each different set of labels is encoded once. A null label is no label."""
    sets = [tuple(labels.items()) if labels else () for labels in batch.column("labels")]
    texts = {
        pairs: encode_labels({name: text for name, text in pairs if text is not None})
        for pairs in set(sets)
    }
    return pl.Series("labels", [texts[pairs] for pairs in sets], pl.String)


def message_outcomes(messages: pl.Series | Array, outcomes: Array) -> tuple[Array, Array]:
    """Each message and the greatest outcome of its rows, which lie next to each other.

    >>> [part.tolist() for part in message_outcomes(np.array([0, 0, 2]), np.array([2, 5, 0]))]
    [[0, 2], [5, 0]]
    """
    messages = np.asarray(messages)
    starts, _ = runs(messages)
    return messages[starts], np.maximum.reduceat(outcomes, starts)
