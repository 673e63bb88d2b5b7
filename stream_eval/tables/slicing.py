"""Groupings that the running sums do not keep, made by a pass over the window's pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from stream_eval.arrays import Ints
from stream_eval.engine.scoring.pairs import Pairs, pairs_of_series
from stream_eval.engine.scoring.sums import Sums
from stream_eval.engine.storage.table import Table
from stream_eval.tables.finishing import add_up
from stream_eval.tables.rollup import TRACK_KEYS, Key, View, Wanted, summarise, track_keys
from stream_eval.tables.sharing import only_shared
from stream_eval.tables.slice_keys import slicer
from stream_eval.timegrid import END

_GROUPINGS_CACHED = 8


def window_pairs(view: View, *, common: bool = False) -> Iterator[Pairs]:
    """The predictions in the window, and those still ahead of it."""
    after, _ = view.bounds
    chunks = pairs_of_series(view.shard.store, view.series, after, np.full_like(after, END))
    return map(only_shared(view), chunks) if common else chunks


def slice_up(view: View, by: Sequence[str], wanted: Wanted, *, common: bool) -> list[pl.DataFrame]:
    """Frames of parts, in which a group can appear more than once."""
    store = view.shard.store
    view.ledger.update({"errors", "overlay"}.intersection(wanted.families))  # for R
    watermark = store.watermark(np.arange(len(store.series)))
    frames = []
    for pairs, keys in _keyed(view, by, common):
        table = Table()
        table.grow(len(pairs.tracks))
        sums = Sums(table)
        sums.add(pairs, wanted.families, view.ledger.ranges)
        parts = sums.columns(slice(None), curve=wanted.curve)
        settled = pairs.target <= watermark.take(pairs.series)
        parts["missing"] = pairs.per_run(np.isnan(pairs.actual) & settled)
        parts["pending"] = parts["unmatched"] - parts["missing"]
        frames.append(summarise(view, pairs.tracks, parts, keys, wanted))
    return frames


def slice_up_cached(view: View, by: Sequence[str], wanted: Wanted) -> list[pl.DataFrame]:
    """`slice_up` for a grouping that every scrape asks for: only changed series are redone."""
    shard, key = view.shard, (view.window, tuple(by), wanted)
    version, frames = shard.caches.pop(key, (-1, []))
    changed = shard.activity["version"][view.series] > version
    unchanged = shard.store.names.decode(view.series[~changed]).implode()
    frames = [frame.filter(pl.col("series").is_in(unchanged)) for frame in frames]
    finer = list(dict.fromkeys(["series", *by]))
    fresh = slice_up(replace(view, chosen=view.series[changed]), finer, wanted, common=False)
    if fresh:
        frames = [stack([*frames, add_up(stack(fresh), finer)]).rechunk()]
    shard.caches[key] = shard.version, frames
    if len(shard.caches) > _GROUPINGS_CACHED:
        del shard.caches[next(iter(shard.caches))]
    return [add_up(frame, by) for frame in frames]


def abs_errors(view: View, by: Sequence[str], *, common: bool) -> Iterator[pl.DataFrame]:
    """Each pair's keys and `abs_error`."""
    for chunk, keys in _keyed(view, by, common):
        pairs = chunk.with_point_forecast()
        runs: Ints = pairs.per_pair(pairs.groups)
        named = {name: decode(codes).gather(runs) for name, (codes, decode) in keys.items()}
        yield pl.DataFrame({**named, "abs_error": pairs.abs_error})


def stack(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Concatenate frames. A part that one lacks is null there, which adds up as zero."""
    return frames[0] if len(frames) == 1 else pl.concat(frames, how="diagonal")


def _keyed(view: View, by: Sequence[str], common: bool) -> Iterator[tuple[Pairs, dict[str, Key]]]:
    """Pairs with a run for each track and slice, and the keys of those runs."""
    slicers = {name: slicer(view, name) for name in by if name not in TRACK_KEYS}
    for chunk in filter(len, window_pairs(view, common=common)):
        per_pair = {name: key(chunk) for name, key in slicers.items()}
        pairs, codes = chunk.split_by([codes for codes, _ in per_pair.values()])
        sliced = {
            name: (run_codes, per_pair[name][1])
            for name, run_codes in zip(slicers, codes, strict=True)
        }
        yield pairs, track_keys(view, pairs.tracks, by) | sliced
