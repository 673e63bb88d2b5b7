"""The linear floor of each track: the least error that the series' own past allows there."""

from collections.abc import Iterator

import numpy as np

from stream_eval.arrays import Floats, Ints
from stream_eval.engine.spectra.blocks import portions, step_values
from stream_eval.engine.spectra.latest import Refreshed
from stream_eval.engine.storage.store import Store
from stream_eval.spectral.gaps import fill_gaps
from stream_eval.spectral.linear import HISTORY, MINIMUM, linear_floor

# A fit to a thousand steps hardly moves from one step to the next.
_REFRESH = 64
# A young series, or one with a long gap, uses the longest of these that it can fill.
_LENGTHS = sorted({*range(HISTORY, MINIMUM, -2 * _REFRESH), MINIMUM}, reverse=True)


class Floors(Refreshed):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._tracks = store.tracks.table.annex(variance=np.nan, linear_mse=np.nan, known=False)

    def of_tracks(self) -> tuple[Floats, Floats]:
        """The series' variance and the floor, for every track; NaN where undefined."""
        store, tracks = self.store, self._tracks
        series = store.series.ids()
        stale = np.zeros(len(store.series), dtype=bool)
        stale[series] = self.end[series] != self._ends(series)
        stale[store.series_of(np.flatnonzero(store.tracks.table.alive & ~tracks["known"]))] = True
        series = np.flatnonzero(stale)
        if len(series):
            which, ids = store.tracks_of(series)
            values = self.at(series, which, store.tracks.key[ids])
            tracks["variance"][ids], tracks["linear_mse"][ids] = values
            tracks["known"][ids] = True
            self.end[series] = self._ends(series)
        return tracks["variance"], tracks["linear_mse"]

    def at(self, series: Ints, which: Ints, horizons: Ints) -> tuple[Floats, Floats]:
        """Variance and floor of `series[which]` at each horizon. `which` is ascending."""
        variance, floor = np.full((2, len(which)), np.nan)
        wanted = np.flatnonzero(horizons > 0)
        # Past the length of the history, nothing more can be known.
        owners, horizons = which[wanted], np.minimum(horizons[wanted], HISTORY)
        for fitted, history in self._histories(series, np.unique(owners)):
            span = slice(*np.searchsorted(owners, [fitted[0], fitted[-1] + 1]))
            row = np.searchsorted(fitted, owners[span])
            here = fitted[row] == owners[span]
            row, steps, rows = row[here], horizons[span][here], wanted[span][here]
            variances, floors = linear_floor(history, int(steps.max()))
            variance[rows], floor[rows] = variances[row], floors[row, steps - 1]
        return variance, floor

    def _ends(self, series: Ints) -> Ints:
        settled = self.store.profile.steps_through(self.store.settled(series))
        return settled if self.store.closed else settled // _REFRESH * _REFRESH

    def _histories(self, series: Ints, waiting: Ints) -> Iterator[tuple[Ints, Floats]]:
        """Indices into `series`, with equally long histories."""
        store = self.store
        waiting = waiting[store.actuals.sizes(series[waiting]) > 0]
        ends = self._ends(series[waiting])
        age = ends - store.profile.grid.index(
            store.actuals.time[store.actuals.start[series[waiting]]]
        )
        for length in _LENGTHS:
            old_enough = np.flatnonzero(age >= length)
            for part in portions(len(old_enough), length) if len(old_enough) else ():
                chosen = old_enough[part]
                values = step_values(store, series[waiting[chosen]], ends[chosen], length)
                history, usable = fill_gaps(values)
                age[chosen[usable]] = 0
                if usable.any():
                    yield waiting[chosen[usable]], history[usable]
