"""Show each settled block to the drift detectors, once and in order, and keep their alarms."""

import numpy as np

from stream_eval import drift
from stream_eval.arrays import Bools, Columns, Ints, sort_order, take
from stream_eval.engine.spectra.block_errors import BlockErrors
from stream_eval.engine.spectra.blocks import refreshes, scp_at
from stream_eval.engine.storage.search import last_at_most
from stream_eval.engine.storage.store import Store
from stream_eval.engine.storage.timelines import Timelines
from stream_eval.engine.storage.vocabulary import NO_ID
from stream_eval.spectral.coherence import BlockScp
from stream_eval.timegrid import BEGINNING

ALARMS_KEPT = 1000  # per series


class Watch:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.errors = BlockErrors(store)
        self.progress = store.series.annex(data=BEGINNING, models=BEGINNING)  # refresh points
        self.data = store.series.annex(**drift.DATA_STATE)
        self.models = store.streams.table.annex(**drift.MODEL_STATE)
        self.alarms = Timelines(store.series, model=NO_ID, before=np.nan, after=np.nan)

    def retract(self, series: Ints, since: Ints, *, actuals: bool) -> None:
        """Let a detector that is still warming up, so has raised nothing, see new history."""
        if actuals:
            profile, judged = self._store.profile, self.progress["data"]
            series = series[since <= profile.end_of(judged[series] - profile.block)]
            series = series[self.warming_up(series)]
            judged[series] = BEGINNING
            self.data.reset(series)

    def warming_up(self, series: Ints) -> Bools:
        return drift.warming_up(self.data.columns, series, self._store.profile.block)

    def models_warming_up(self, streams: Ints) -> Bools:
        return drift.warming_up(self.models.columns, streams, self._store.profile.block)

    def judge(self, series: Ints, until: Ints) -> None:
        """Take each series, in ascending order, up to a refresh point."""
        store, block = self._store, self._store.profile.block
        rows, ends = refreshes(store, series, self.progress["data"][series], until)
        blocks = scp_at(store, rows, ends)
        events = drift.watch_data(self.data.columns, rows, blocks, block)
        raised = [_raised(events, rows, ends, np.full(len(rows), NO_ID))]

        streams, stream_ends, mse, worst = self.errors.between(
            series, self.progress["models"][series], until
        )
        owners = store.streams.parent[streams]
        if len(streams):
            first, stop = np.searchsorted(rows, [owners, owners + 1])
            at = last_at_most(ends, first, stop, stream_ends)
            blocks = BlockScp(*(column[at] for column in blocks))
            events = drift.watch_model(self.models.columns, streams, mse, blocks, block, worst)
            raised.append(_raised(events, owners, stream_ends, store.streams.key[streams]))
        self.progress["data"][series] = self.progress["models"][series] = until
        self._keep({name: np.concatenate([each[name] for each in raised]) for name in raised[0]})

    def _keep(self, alarms: Columns) -> None:
        if len(alarms["end"]):
            alarms = take(alarms, sort_order(alarms["series"], alarms["end"]))
            series = alarms.pop("series")
            alarms["time"] = self._store.profile.grid.start(alarms.pop("end"))
            self.alarms.insert(series, alarms)
            self.alarms.keep_last(series, ALARMS_KEPT)


def _raised(events: drift.Events, series: Ints, ends: Ints, models: Ints) -> Columns:
    entry = events.entry[events.raised]
    return {
        "series": series[entry],
        "end": ends[entry],
        "model": models[entry],
        "before": events.before[events.raised],
        "after": events.after[events.raised],
    }
