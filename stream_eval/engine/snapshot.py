"""An engine's state as bytes, and back.

Layout: the magic, the format version, the header's length, a JSON header, the raw arrays that it
lists, and a CRC-32C of all that. Numbers are little-endian, of 32 bits. Only records, and what
cannot be recomputed from them, are stored; sums and spectra are not.
"""

import json
import math
import struct
from typing import Any

import numpy as np
from crc32c import crc32c

from stream_eval.arrays import Array, Columns
from stream_eval.engine.engine import Engine
from stream_eval.engine.shard import Shard
from stream_eval.engine.storage.table import Table
from stream_eval.engine.storage.timelines import Timelines
from stream_eval.engine.storage.vocabulary import Vocabulary
from stream_eval.errors import InputError
from stream_eval.settings import Settings
from stream_eval.timegrid import BEGINNING

FORMAT_VERSION = 1
_MAGIC = b"stream-eval state\n"
_PREAMBLE = struct.Struct(f"<{len(_MAGIC)}sII")
_CHECKSUM = struct.Struct("<I")


class TornSnapshot(Exception):  # noqa: N818
    """The bytes are cut short or damaged."""


def dump(engine: Engine) -> bytes:
    engine.settle()
    shards, arrays = [], []
    for shard in engine.shards:
        columns = _arrays(shard)
        shards.append(
            {
                "settings": _binding_settings(shard),
                "window": shard.profile.settings.window,
                "longest_window": shard.profile.longest_window,
                "names": {
                    key: words.table["name"].tolist() for key, words in _vocabularies(shard).items()
                },
                "quantile_levels": shard.store.quantiles.level_sets,
                "arrays": {name: (array.dtype.str, array.shape) for name, array in columns.items()},
            }
        )
        arrays += [array.reshape(-1).view(np.uint8).data for array in columns.values()]
    patterns = [override.match for override in engine.settings.overrides]
    header = json.dumps({"overrides": patterns, "shards": shards}).encode()
    head = _PREAMBLE.pack(_MAGIC, FORMAT_VERSION, len(header)) + header
    checksum = crc32c(head)
    for piece in arrays:
        checksum = crc32c(piece, checksum)
    return b"".join([head, *arrays, _CHECKSUM.pack(checksum)])


def load(data: bytes, settings: Settings, live: bool = True, export: bool = False) -> Engine:
    body = memoryview(data)[: -_CHECKSUM.size]
    if len(body) < _PREAMBLE.size or data[-_CHECKSUM.size :] != _CHECKSUM.pack(crc32c(body)):
        raise TornSnapshot("its checksum is wrong")
    _, version, header_size = _PREAMBLE.unpack_from(body)
    if version != FORMAT_VERSION:
        raise InputError(f"the stored state has format {version}, from a later release: upgrade")
    offset = _PREAMBLE.size + header_size
    header = json.loads(bytes(body[_PREAMBLE.size : offset]))

    engine = Engine(settings, live=live, export=export)
    patterns = [override.match for override in settings.overrides]
    # Each stored shard goes to the one with its pattern; the last is for all other series.
    targets = dict(zip([*patterns, None][::-1], engine.shards[::-1], strict=True))
    for pattern, stored in zip([*header["overrides"], None], header["shards"], strict=True):
        columns = {}
        for name, (dtype, shape) in stored["arrays"].items():
            columns[name] = (
                np.frombuffer(body, dtype, math.prod(shape), offset).reshape(shape).copy()
            )
            offset += columns[name].nbytes
        names = [name for name in stored["names"]["series"] if name is not None]
        for name in names if patterns != header["overrides"] else ():
            position = settings.override_for(name)
            if pattern != (None if position is None else patterns[position]):
                raise _refusal("overrides", f"the stored series {name!r} would match another")
        if pattern in targets and (names or patterns == header["overrides"]):
            _check_settings(targets[pattern], stored, columns)
            if names:
                _restore(targets[pattern], stored, columns)
    return engine


def _binding_settings(shard: Shard) -> dict[str, Any]:
    """The settings that stored state was built on, so that cannot change."""
    profile = shard.profile
    return {
        "step": str(profile.grid.step),
        "timezone": profile.grid.timezone,
        "season": profile.season,
        "block": profile.block,
        "resample": profile.settings.resample,
    }


def _check_settings(shard: Shard, stored: dict[str, Any], columns: Columns) -> None:
    for name, value in _binding_settings(shard).items():
        if value != stored["settings"][name]:
            raise _refusal(name, f"it is {value} now and was {stored['settings'][name]}")
    trimmed = (columns["series.predictions_after"] > BEGINNING).any()
    if trimmed and shard.profile.longest_window > stored["longest_window"]:
        raise _refusal("window", f"records older than {', '.join(stored['window'])} are gone")


def _refusal(setting: str, why: str) -> InputError:
    return InputError(
        f"the setting {setting!r} cannot apply to the stored state: {why}. "
        "Change it back, or start afresh with a new state directory or consumer group"
    )


def _vocabularies(shard: Shard) -> dict[str, Vocabulary]:
    return {"series": shard.store.names, "models": shard.store.models, "labels": shard.store.labels}


def _tables(shard: Shard) -> dict[str, Table]:
    """The stored tables, each before its annexes."""
    store, watch = shard.store, shard.watch
    return {
        **{name: words.table for name, words in _vocabularies(shard).items()},
        "streams": store.streams.table,
        "tracks": store.tracks.table,
        "scale": shard.scales.frozen,
        "judged": watch.progress,
        "data_drift": watch.data,
        "model_drift": watch.models,
        **({"exported": shard.outbox.progress} if shard.outbox else {}),
    }


def _timelines(shard: Shard) -> dict[str, Timelines]:
    store = shard.store
    return {
        "stream_index": store.streams.index,
        "track_index": store.tracks.index,
        "actuals": store.actuals,
        "predictions": store.predictions,
        "alarms": shard.watch.alarms,
        **({"readings": shard.resampler.readings} if shard.resampler else {}),
    }


def _arrays(shard: Shard) -> Columns:
    pool = shard.store.quantiles
    arrays: dict[str, Array] = {"quantiles": pool.values[: pool.used]}
    for key, table in _tables(shard).items():
        arrays[key] = table.alive
        arrays |= {
            f"{key}.{name}": array for name, array in table.columns.items() if name != "name"
        }
    for key, held in _timelines(shard).items():
        arrays[key] = held.sizes()
        arrays |= {f"{key}.{name}": array for name, array in held.packed().items()}
    return arrays


def _restore(shard: Shard, stored: dict[str, Any], arrays: Columns) -> None:
    def columns_of(key: str) -> Columns:
        prefix = f"{key}."
        return {
            name[len(prefix) :]: array for name, array in arrays.items() if name.startswith(prefix)
        }

    for key, table in _tables(shard).items():
        if key in arrays:
            table.grow(len(arrays[key]))
            table.alive = arrays[key]
            table.columns.update(columns_of(key))
    for key, held in _timelines(shard).items():
        held.extend(np.arange(len(arrays[key])), arrays[key], columns_of(key))
    for key, words in _vocabularies(shard).items():
        words.assign([name for name in stored["names"][key] if name is not None], words.table.ids())
    pool = shard.store.quantiles
    pool.level_sets = [tuple(levels) for levels in stored["quantile_levels"]]
    pool.values, pool.used = arrays["quantiles"], len(arrays["quantiles"])
