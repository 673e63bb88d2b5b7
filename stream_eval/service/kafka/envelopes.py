"""Messages as the journal carries them: one row each, with what was decoded and the original.

| Column | Holds |
|---|---|
| `source`, `position` | the input partition and the offset in it |
| `arrival` | the record's timestamp, in microseconds |
| `key`, `payload` | the original bytes, for a dead letter |
| `outcome`, `detail` | why it could not be decoded; null or absent if it could |
| `numbers` | a list with the value and quantiles of each step |
| the rest | as in `records` |
"""

import zlib

import numpy as np
import polars as pl

from stream_eval.arrays import Ints, ranges, runs
from stream_eval.messages import Decoded
from stream_eval.records import QUANTILE_PREFIX

_PARTITION_BITS = 24
_CARRIED = ("source", "position", "key", "payload", "outcome", "detail", "numbers")


def sources(topic: str, topic_id: str, partitions: Ints) -> Ints:
    """Number input partitions so that a topic created anew, with its offsets at 0, differs."""
    return partitions + (zlib.crc32(f"{topic} {topic_id}".encode()) << _PARTITION_BITS)


def partition_of(source: int) -> int:
    return source % (1 << _PARTITION_BITS)


def wrap(originals: pl.DataFrame, decoded: Decoded) -> pl.DataFrame:
    """Add to each original what the decoder made of it."""
    rows = decoded.rows
    messages = rows["message"].to_numpy()
    starts, _ = runs(messages)
    names = [name for name in rows.columns if name == "value" or name.startswith(QUANTILE_PREFIX)]
    heads = rows.drop(*names, "message", "offset", strict=False)
    numbers = rows.select("message", numbers=pl.struct(names))
    if len(starts) == len(rows):
        heads = heads.with_columns(numbers["numbers"].reshape((len(rows), 1)).arr.to_list())
    else:
        lists = numbers.set_sorted("message").group_by("message", maintain_order=True).all()
        heads = heads[starts].with_columns(lists["numbers"])
    if not decoded.rejections:
        return originals.hstack(heads)

    schema = {"message": pl.UInt32, "outcome": pl.UInt8, "detail": pl.String}
    faults = pl.DataFrame(
        dict(zip(schema, zip(*decoded.rejections, strict=True), strict=True)), schema
    )
    both = [heads.with_columns(message=messages[starts]), faults]
    return originals.hstack(pl.concat(both, how="diagonal").sort("message").drop("message"))


def unwrap(envelopes: pl.DataFrame) -> tuple[pl.DataFrame, Ints]:
    """The rows for the engine, and for each the position of its envelope."""
    lengths = envelopes["numbers"].list.len().fill_null(0).to_numpy().astype(np.int64)
    messages = np.repeat(np.arange(len(lengths)), lengths)
    rows = envelopes.drop(_CARRIED, strict=False)
    if (lengths != 1).any():
        rows = rows[messages].with_columns(offset=ranges(np.zeros_like(lengths), lengths))
    numbers = envelopes["numbers"].explode(empty_as_null=False, keep_nulls=False)
    return rows.hstack(numbers.struct.unnest()), messages


def route(envelopes: pl.DataFrame, partitions: int) -> dict[int, pl.DataFrame]:
    """Split by journal partition, in order. The hash is part of the stored format."""
    names = envelopes["series"].fill_null("")
    known = names.unique()
    hashed = [zlib.crc32(name.encode()) % partitions for name in known.to_list()]
    target = names.replace_strict(known, hashed, return_dtype=pl.Int32).alias("partition")
    parts = envelopes.hstack([target]).partition_by("partition", as_dict=True, include_key=False)
    return {partition: part for (partition,), part in parts.items()}


def combine(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """Frames differ in their optional columns and quantile levels."""
    return pl.concat(frames, how="diagonal_relaxed")
