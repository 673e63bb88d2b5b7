"""The scales of MASE and RMSSE: each series' seasonal differences over its training period.

That period ends at the series' earliest issue time; if it has too few differences, the first 48
are used. Differences follow corrections for as long as their actuals are retained. As these
expire, the differences are folded into totals, and so frozen.
"""

import numpy as np

from stream_eval.arrays import Floats, Ints, runs
from stream_eval.engine.storage.store import Store
from stream_eval.timegrid import BEGINNING, END

_ENOUGH = 12
_FALLBACK = 48


class Scales:
    def __init__(self, store: Store) -> None:
        self._store = store
        # `training` and `opening` each hold a count, a sum of |d| and a sum of d².
        self.frozen = store.series.annex(until=BEGINNING, training=np.zeros(3), opening=np.zeros(3))
        self._current = store.series.annex(
            means=np.full(2, np.nan), depends_until=END, first_issue=BEGINNING
        )

    def retract(self, series: Ints, since: Ints, *, actuals: bool) -> None:
        if actuals:
            changed = series[since <= self._current["depends_until"][series]]
            self._current["first_issue"][changed] = BEGINNING

    def means(self) -> Floats:
        """Each series' mean absolute and mean squared difference; NaN if unusable."""
        first_issue, current = self._store.series["first_issue"], self._current
        series = np.flatnonzero(self._store.series.alive & (current["first_issue"] != first_issue))
        if len(series):
            training, opening, opening_end = self._totals(series, np.full(len(series), END))
            trained = (training[:, 0] >= _ENOUGH) & (first_issue[series] < END)
            totals = np.where(trained[:, None], training, opening)
            totals[totals[:, 2] == 0] = np.nan
            current["means"][series] = totals[:, 1:] / totals[:, :1]
            issued = np.where(first_issue[series] < END, first_issue[series], BEGINNING)
            current["depends_until"][series] = np.maximum(
                issued, np.where(trained, issued, opening_end)
            )
            current["first_issue"][series] = first_issue[series]
        return current["means"]

    def freeze(self, series: Ints, expiring: Ints) -> None:
        """Fold in every difference that needs an actual at or before `expiring`."""
        profile, frozen = self._store.profile, self.frozen
        first_issue = self._store.series["first_issue"][series]
        open_ = (frozen["until"][series] < first_issue) | (frozen["opening"][series, 0] < _FALLBACK)
        series = series[open_]
        if len(series):
            until = np.maximum(
                profile.grid.shift(expiring[open_], profile.season), frozen["until"][series]
            )
            frozen["training"][series], frozen["opening"][series], _ = self._totals(series, until)
            frozen["until"][series] = until

    def _totals(self, series: Ints, until: Ints) -> tuple[Floats, Floats, Ints]:
        """Training and opening totals up to a time, and when the opening is complete."""
        store, frozen, season = self._store, self.frozen, self._store.profile.season
        which, at = store.actuals.select(series, frozen["until"][series], until)
        time = store.actuals.time.take(at)
        earlier, found = store.actuals.find(
            series.take(which), store.profile.grid.shift(time, -season), at - season
        )
        size = np.abs(store.actuals.get("value", at) - store.actuals.get("value", earlier))
        known = found & ~np.isnan(size)
        which, time, size = which[known], time[known], size[known]

        firsts, lengths = runs(which)
        number = np.arange(len(which)) - np.repeat(firsts, lengths) + 1
        number += frozen["opening"][series, 0].astype(np.int64).take(which)
        totals = []
        for name, counts in (
            ("training", time <= store.series["first_issue"][series].take(which)),
            ("opening", number <= _FALLBACK),
        ):
            sums = [
                np.bincount(which[counts], size[counts] ** power, len(series)) for power in range(3)
            ]
            totals.append(frozen[name][series] + np.transpose(sums))
        opening_end = np.where(totals[1][:, 0] < _FALLBACK, END, BEGINNING)
        opening_end[which[number == _FALLBACK]] = time[number == _FALLBACK]
        return totals[0], totals[1], opening_end
