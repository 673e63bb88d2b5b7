"""Each series' SCP at its latest refresh, kept until the next one or a correction."""

import numpy as np

from stream_eval.arrays import Ints
from stream_eval.engine.spectra.blocks import scp_at
from stream_eval.engine.storage.store import Store
from stream_eval.spectral.coherence import BANDS, BlockScp
from stream_eval.timegrid import BEGINNING


class Refreshed:
    """A result for each series that rests on its actuals before the step `end`."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._progress = store.series.annex(end=BEGINNING)

    @property
    def end(self) -> Ints:
        return self._progress["end"]

    def retract(self, series: Ints, since: Ints, *, actuals: bool) -> None:
        if actuals:
            self.end[series[since <= self.store.profile.end_of(self.end[series])]] = BEGINNING


class LatestScp(Refreshed):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        bands = np.full(len(BANDS), np.nan)
        blank = {name: bands if name.startswith("band") else np.nan for name in BlockScp._fields}
        self._blocks = store.series.annex(**blank)

    def of(self, series: Ints) -> BlockScp:
        ends = self.store.profile.refresh(self.store.settled(series))
        stale = ends != self.end[series]
        if stale.any():
            for name, values in scp_at(self.store, series[stale], ends[stale])._asdict().items():
                self._blocks[name][series[stale]] = values
            self.end[series] = ends
        return BlockScp(*(self._blocks[name][series] for name in BlockScp._fields))
