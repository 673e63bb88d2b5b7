"""One window's sums for every track, brought up to date when they are read.

Invariant: a series' sums cover exactly its predictions with a target in (after, until], scored
against the actuals now in the store, and its overlay sums use `range`.

Sliding takes out the pairs that left and adds the ones that entered. Before a record changes
the past, the pairs from its time on are taken out. A series is summed afresh instead whenever
that is cheaper, or taking out has worn its sums down to rounding error.
"""

from collections.abc import Collection

import numpy as np

from stream_eval.arrays import Bools, Floats, Ints, runs
from stream_eval.engine.scoring.pairs import pairs_of_series
from stream_eval.engine.scoring.sums import Sums
from stream_eval.engine.storage.store import Store
from stream_eval.timegrid import BEGINNING


class Ledger:
    def __init__(self, store: Store, window: str) -> None:
        self._store, self._window = store, window
        self._families: set[str] = set()
        self._covered = store.series.annex(
            after=BEGINNING, until=BEGINNING, low=np.inf, high=-np.inf, range=np.nan, shrunk=False
        )
        self.sums = Sums(store.tracks.table.annex())

    @property
    def ranges(self) -> Floats:
        """Each series' R: the spread of the window's actuals that have a prediction."""
        return self._covered["range"]

    def update(self, families: Collection[str]) -> None:
        store = self._store
        series = store.series.ids()
        if not self._families.issuperset(families):
            self._families.update(families)
            self._clear(series)
        after, until = store.window(self._window, series)
        self._clear(series[after < self._covered["after"][series]])  # see `profile._setback`
        self.release(series, after)
        self._extend(series, after, until)
        worn = np.unique(store.series_of(np.flatnonzero(self.sums.worn())))
        if len(worn):
            self._clear(worn)
            self._extend(worn, *store.window(self._window, worn))

    def release(self, series: Ints, times: Ints) -> None:
        """Take out the pairs with a target at or before `times`."""
        after, until = self._covered["after"], self._covered["until"]
        affected = (times > after[series]) & (until[series] > BEGINNING)
        series, times = series[affected], times[affected]
        series, times = self._take_out(series, after[series], times, times)
        after[series] = times

    def retract(self, series: Ints, since: Ints, *, actuals: bool) -> None:
        until = self._covered["until"]
        affected = since <= until[series]
        series, times = series[affected], since[affected] - 1
        series, times = self._take_out(series, times, until[series], times)
        until[series] = times

    def _take_out(self, series: Ints, after: Ints, until: Ints, bound: Ints) -> tuple[Ints, Ints]:
        """Subtract (after, until], or clear. Returns the series not cleared, and their `bound`."""
        if not len(series):
            return series, bound
        covered, actuals = self._covered, self._store.actuals
        _, held = actuals.between(series, covered["after"][series], covered["until"][series])
        cheap = 2 * actuals.between(series, after, until)[1] < held
        self._clear(series[~cheap])
        series, after, until = series[cheap], after[cheap], until[cheap]
        for pairs in pairs_of_series(self._store, series, after, until):
            self.sums.add(pairs, self._families, self.ranges, sign=-1)
        low, high = self._extremes(series, after, until)
        covered["shrunk"][series] |= (low <= covered["low"][series]) | (
            high >= covered["high"][series]
        )
        return series, bound[cheap]

    def _extend(self, series: Ints, start: Ints, until: Ints) -> None:
        covered, store = self._covered, self._store
        fresh = covered["until"][series] == BEGINNING
        covered["after"][series] = start
        after = np.where(fresh, start, covered["until"][series])
        if "overlay" in self._families:
            # R is only known once the pairs are, but nearly always every actual has a prediction.
            guess = self._extremes(series[fresh], start[fresh], until[fresh], predicted=False)
            self.ranges[series[fresh]] = self._range(*guess)
        for pairs in pairs_of_series(store, series, after, until):
            self.sums.add(pairs, self._families, self.ranges)
            store.actuals.column("predicted")[pairs.matched().actual_position] = True
        covered["until"][series] = until
        if "overlay" in self._families:
            self._follow_range(series, start, after, until)

    def _follow_range(self, series: Ints, start: Ints, entered_after: Ints, until: Ints) -> None:
        """Work out R, and redo the overlay sums of the series where it moved."""
        covered = self._covered
        shrunk: Bools = covered["shrunk"][series]
        low, high = self._extremes(series, np.where(shrunk, start, entered_after), until)
        low = np.where(shrunk, low, np.minimum(low, covered["low"][series]))
        high = np.where(shrunk, high, np.maximum(high, covered["high"][series]))
        covered["low"][series], covered["high"][series], covered["shrunk"][series] = (
            low,
            high,
            False,
        )

        spread = self._range(low, high)
        moved = np.flatnonzero(spread != self.ranges[series])
        self.ranges[series] = spread
        self.sums.reset_overlay(self._store.tracks_of(series[moved])[1])
        for pairs in pairs_of_series(self._store, series[moved], start[moved], until[moved]):
            self.sums.add(pairs, {"overlay"}, self.ranges)

    def _range(self, low: Floats, high: Floats) -> Floats:
        fixed = self._store.profile.settings.range
        return np.maximum(high - low, 0) if fixed is None else np.full(len(low), fixed)

    def _extremes(
        self, series: Ints, after: Ints, until: Ints, *, predicted: bool = True
    ) -> tuple[Floats, Floats]:
        actuals = self._store.actuals
        which, at = actuals.select(series, after, until)
        values = actuals.get("value", at)
        counts = actuals.get("predicted", at) if predicted else ~np.isnan(values)
        which, values = which[counts], values[counts]
        firsts, _ = runs(which)
        low, high = np.full(len(series), np.inf), np.full(len(series), -np.inf)
        low[which[firsts]] = np.minimum.reduceat(values, firsts)
        high[which[firsts]] = np.maximum.reduceat(values, firsts)
        return low, high

    def _clear(self, series: Ints) -> None:
        if len(series):
            self._covered.reset(series)
            self.sums.table.reset(self._store.tracks_of(series)[1])
