"""One entry of a journal as bytes: a header, then each kind's rows in compressed Arrow IPC."""

import struct
import zlib
from io import BytesIO
from typing import NamedTuple

import polars as pl

from stream_eval.errors import InputError, UnavailableError

FORMAT = 1
_HEADER = struct.Struct("<HI")  # format, CRC-32 of the rest
_LAYOUT = struct.Struct("<qQ")  # time, bytes of the predictions


class Entry(NamedTuple):
    """Any columns are kept. An entry without rows only marks the passing of time."""

    time: int  # microseconds
    predictions: pl.DataFrame | None = None
    actuals: pl.DataFrame | None = None

    @property
    def rows(self) -> int:
        return sum(len(rows) for rows in (self.predictions, self.actuals) if rows is not None)


def encode_entry(entry: Entry) -> bytes:
    predictions, actuals = _to_arrow(entry.predictions), _to_arrow(entry.actuals)
    body = _LAYOUT.pack(entry.time, len(predictions)) + predictions + actuals
    return _HEADER.pack(FORMAT, zlib.crc32(body)) + body


def decode_entry(data: bytes) -> Entry:
    if len(data) < _HEADER.size + _LAYOUT.size:
        raise UnavailableError("a journal entry is damaged: it is too short")
    (version, checksum), body = _HEADER.unpack_from(data), data[_HEADER.size :]
    if version != FORMAT:
        raise InputError(f"the journal has format {version}, and this version reads only {FORMAT}")
    if checksum != zlib.crc32(body):
        raise UnavailableError("a journal entry is damaged: its checksum is wrong")
    (time, cut), frames = _LAYOUT.unpack_from(body), body[_LAYOUT.size :]
    return Entry(time, _from_arrow(frames[:cut]), _from_arrow(frames[cut:]))


def _to_arrow(rows: pl.DataFrame | None) -> bytes:
    return b"" if rows is None else rows.write_ipc_stream(None, compression="lz4").getvalue()


def _from_arrow(data: bytes) -> pl.DataFrame | None:
    return pl.read_ipc_stream(BytesIO(data)) if data else None
