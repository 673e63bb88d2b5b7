"""Running sums of the pairs' parts, with a row for each group."""

from collections.abc import Collection, Iterable

import numpy as np

from stream_eval.arrays import Bools, Columns, Floats, Ints, take
from stream_eval.engine.scoring import parts
from stream_eval.engine.scoring.pairs import Pairs
from stream_eval.engine.storage.table import Table
from stream_eval.metrics import TOLERANCES
from stream_eval.overlay import overlap

# A family is what one pass computes. Reading a metric switches on only the ones that it needs.
_FAMILIES: dict[str, parts.Family] = {
    "errors": parts.errors,
    "relative": parts.relative_errors,
    "decisions": parts.decisions,
    "quantiles": parts.quantiles,
}
_FAMILY_BY_PREFIX = {
    "relative": ("actual", "abs_actual", "nonzero_", "relative_", "symmetric_"),
    "decisions": ("priced_", "naive_", "seasonal_"),
    "quantiles": ("quantile_", "crossed", "intervals_", "covered_"),
    "overlay": ("overlap", "ranged_", "within_"),
    "scale": ("scaled_",),
    "floor": ("linear_",),
}
ALL_FAMILIES = frozenset({*_FAMILIES, *_FAMILY_BY_PREFIX})

# The histogram's bin for each whole percent of tolerance; the last bin is beyond them all.
_BIN_OF_PERCENT = np.searchsorted(TOLERANCES, np.arange(TOLERANCES[-1] + 2))
CURVE = tuple(f"within_{tolerance}" for tolerance in TOLERANCES)
_BINS = len(TOLERANCES) + 1

# Sums whose rounding error is watched. Each other sum is a count, or is bounded by one of these.
_WATCHED = frozenset(
    {"squared_error", "actual", "abs_actual", "relative_error", "priced_error"}
) | {
    "naive_error",
    "seasonal_error",
    "seasonal_cost",
    "quantile_loss",
}
_SMALLEST_TRUSTED_REMAINDER = 1e-5


def families_of(part_names: Iterable[str]) -> frozenset[str]:
    names = list(part_names)
    needed = (
        family
        for family, prefixes in _FAMILY_BY_PREFIX.items()
        if any(name.startswith(prefixes) for name in names)
    )
    return frozenset({"errors", *needed})


class Sums:
    def __init__(self, table: Table) -> None:
        self.table = table
        for name in ("n", "unmatched", "squared_error", "abs_error"):
            table.add(name, 0.0)
        self._removed = table.annex()
        self._overlay = table.annex(overlap=0.0, histogram=np.zeros(_BINS, dtype=np.int32))

    def add(self, pairs: Pairs, families: Collection[str], ranges: Floats, sign: int = 1) -> None:
        """Add pairs, or with `sign=-1` take them out. `ranges` has each series' R."""
        with np.errstate(over="ignore", invalid="ignore"):
            for family in _FAMILIES.keys() & families:
                for name, counted, totals in _FAMILIES[family](pairs):
                    totals = totals.astype(np.float64, copy=False)
                    _accumulate(self.table, name, counted.groups, totals, sign)
                    if sign < 0 and name in _WATCHED:
                        _accumulate(self._removed, name, counted.groups, np.abs(totals), 1)
            if "overlay" in families:
                self._add_overlay(pairs.with_point_forecast(), ranges, sign)

    def reset_overlay(self, rows: Ints) -> None:
        self._overlay.reset(rows)

    def worn(self) -> Bools:
        """The rows where what is left is tiny beside what was taken out, so mostly rounding."""
        sound = np.ones(len(self.table), dtype=bool)
        for name, removed in self._removed.columns.items():
            sound &= np.abs(self.table[name]) >= removed * _SMALLEST_TRUSTED_REMAINDER
        return ~sound

    def columns(self, rows: Ints | slice, *, curve: bool) -> Columns:
        """With `curve`, also `within_<tolerance>`, but each counts its own bin only."""
        columns = take({**self.table.columns, "overlap": self._overlay["overlap"]}, rows)
        if curve:
            bins = self._overlay["histogram"][rows].T
            columns |= dict(zip(CURVE, bins, strict=False))
        return columns

    def _add_overlay(self, pairs: Pairs, ranges: Floats, sign: int) -> None:
        spread = ranges.take(pairs.series)
        if not (spread > 0).all():
            pairs = pairs.where(spread > 0)
            spread = ranges.take(pairs.series)
        totals = pairs.per_run(overlap(pairs.abs_error, spread))
        _accumulate(self._overlay, "overlap", pairs.groups, totals, sign)
        percent = np.ceil(np.minimum(200 * pairs.abs_error / spread, TOLERANCES[-1] + 1))
        cells = _BIN_OF_PERCENT.take(percent.astype(np.int64))
        cells += pairs.per_pair(pairs.groups * _BINS)
        np.add.at(self._overlay["histogram"].reshape(-1), cells, np.int32(sign))


def _accumulate(table: Table, name: str, rows: Ints, values: Floats, sign: int) -> None:
    if name not in table.columns:
        table.add(name, 0.0)
    (np.add if sign > 0 else np.subtract).at(table[name], rows, values)
