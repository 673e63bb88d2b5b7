"""Additive parts of one shard's window, grouped by series, model and horizon."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from stream_eval.arrays import Array, Columns, Floats, Ints, groups, take
from stream_eval.engine.frames import horizon_column
from stream_eval.engine.scoring.ledger import Ledger
from stream_eval.engine.scoring.pairs import pairs_of_tracks
from stream_eval.engine.scoring.sums import ALL_FAMILIES, CURVE, families_of
from stream_eval.engine.shard import Shard

TRACK_KEYS = ("series", "model", "horizon")
_COUNTS = ("n", "pending", "missing", "quantile_n")

# A code for each row, and the function that turns codes into the column that users see.
Key = tuple[Ints, Callable[[Ints], pl.Series]]


@dataclass(frozen=True)
class View:
    """Some series of one shard, in one of its windows."""

    shard: Shard
    window: str
    chosen: Ints | None  # None for all

    @cached_property
    def series(self) -> Ints:
        return self.shard.store.series.ids() if self.chosen is None else self.chosen

    @cached_property
    def bounds(self) -> tuple[Ints, Ints]:
        return self.shard.store.window(self.window, self.series)

    @property
    def ledger(self) -> Ledger:
        return self.shard.ledgers[self.window]

    @property
    def labels(self) -> dict[str, str]:
        return {"step": str(self.shard.profile.grid.step), "window": self.window}


@dataclass(frozen=True)
class Wanted:
    """Which parts to compute: these, or else all, with or without the overlay curve."""

    names: frozenset[str] | None = None
    with_curve: bool = False

    @property
    def families(self) -> Collection[str]:
        return ALL_FAMILIES if self.names is None else families_of(self.names)

    @property
    def curve(self) -> bool:
        return self.with_curve or any(name.startswith("within_") for name in self.names or ())

    def keeps(self, name: str) -> bool:
        if name in _COUNTS or name in CURVE:
            return name in _COUNTS or self.curve
        return name != "unmatched" if self.names is None else name in self.names


def roll_up(view: View, by: Sequence[str], wanted: Wanted) -> pl.DataFrame:
    store = view.shard.store
    view.ledger.update(wanted.families)
    # Unused tracks hold zeros, so all rows can be read without a copy.
    rows = slice(None) if view.chosen is None else store.tracks_of(view.chosen)[1]
    tracks = np.arange(len(store.tracks.table))[rows]
    parts = view.ledger.sums.columns(rows, curve=wanted.curve)
    parts |= _waiting(view, tracks, parts["unmatched"])
    return summarise(view, tracks, parts, track_keys(view, tracks, by), wanted)


def track_keys(view: View, tracks: Ints, by: Sequence[str]) -> dict[str, Key]:
    store = view.shard.store
    keys: dict[str, Callable[[], Key]] = {
        "series": lambda: (store.series_of(tracks), store.names.decode),
        "model": lambda: (store.model_of(tracks), store.models.decode),
        "horizon": lambda: (store.tracks.key.take(tracks), horizon_column),
    }
    return {name: keys[name]() for name in by if name in keys}


def summarise(
    view: View, tracks: Ints, parts: Columns, keys: dict[str, Key], wanted: Wanted
) -> pl.DataFrame:
    """Complete the parts of rows that each belong to one track, and add them up by key."""
    parts = parts | _per_series_parts(view, tracks, parts, wanted.families)
    parts = {name: column for name, column in parts.items() if wanted.keeps(name)}
    firsts, group = groups(*([codes for codes, _ in keys.values()] or [np.zeros_like(tracks)]))
    if len(firsts) == len(tracks):
        parts = take(parts, firsts)
    else:
        parts = {name: _sum_by(group, column, len(firsts)) for name, column in parts.items()}
    if wanted.curve:
        parts |= zip(
            CURVE, np.cumsum([parts[name] for name in CURVE], axis=0, dtype=float), strict=True
        )
    present = np.logical_or.reduce([parts[name] > 0 for name in _COUNTS if name in parts])
    if not present.all():
        parts, firsts = take(parts, present), firsts[present]
    named = {name: decode(codes.take(firsts)) for name, (codes, decode) in keys.items()}
    return pl.DataFrame(named | parts)


def _sum_by(group: Ints, values: Array, count: int) -> Array:
    sums = np.zeros(count, dtype=values.dtype)
    np.add.at(sums, group, values)
    return sums


def _waiting(view: View, tracks: Ints, unmatched: Floats) -> Columns:
    """Split the predictions without an actual at the watermark."""
    store = view.shard.store
    series = store.series_of(tracks)
    clock = store.clock.take(series)
    ahead = store.ahead_of_clock(tracks)
    waiting = unmatched + ahead
    if store.closed:
        return {"pending": np.zeros(len(tracks)), "missing": waiting}
    recent = np.zeros(len(store.tracks.table))
    gappy = np.flatnonzero(unmatched > 0)
    after = np.maximum(store.watermark(series[gappy]), store.window(view.window, series[gappy])[0])
    for pairs in pairs_of_tracks(store, tracks[gappy], after, clock[gappy]):
        np.add.at(recent, pairs.tracks, pairs.per_run(np.isnan(pairs.actual)))
    pending = recent.take(tracks) + ahead
    return {"pending": pending, "missing": waiting - pending}


def _per_series_parts(
    view: View, tracks: Ints, parts: Columns, families: Collection[str]
) -> Columns:
    """The parts that are a track's sum times a number that is the same for all its pairs."""
    shard, n, squared = view.shard, parts["n"], parts["squared_error"]
    series = shard.store.series_of(tracks)
    derived: Columns = {}
    if "scale" in families:
        absolute, square = (_inverse(mean).take(series) for mean in shard.scales.means().T)
        derived["scaled_n"] = n * (absolute > 0)
        derived["scaled_abs_error"] = parts["abs_error"] * absolute
        derived["scaled_squared_error"] = squared * square
    if "overlay" in families:
        inverse = _inverse(view.ledger.ranges).take(series)
        derived["ranged_n"] = n * (inverse > 0)
        derived["ranged_squared_error"] = squared * inverse * inverse
    if "floor" in families:
        variance, floor = (column.take(tracks) for column in shard.floors.of_tracks())
        known = ~np.isnan(floor)
        derived["linear_n"] = n * known
        derived["linear_variance"] = np.where(known, n * variance, 0)
        derived["linear_error"] = np.where(known, n * floor, 0)
        derived["linear_model_error"] = squared * known
    return derived


def _inverse(values: Floats) -> Floats:
    """1 / value, and 0 where it is zero or undefined."""
    inverse: Floats = np.divide(1, values, out=np.zeros(len(values)), where=values > 1e-200)
    return inverse
