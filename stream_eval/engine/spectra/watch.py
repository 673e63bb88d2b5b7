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
        # The refresh points that each kind has seen, and up to which history may go on arriving.
        self.progress = store.series.annex(
            data=BEGINNING, models=BEGINNING, history=BEGINNING, replay=False
        )
        self.data = store.series.annex(**drift.DATA_STATE)
        self.models = store.streams.table.annex(**drift.MODEL_STATE)
        self.alarms = Timelines(store.series, model=NO_ID, before=np.nan, after=np.nan)

    def retract(self, series: Ints, since: Ints, *, actuals: bool) -> None:
        """Let a detector that is still warming up, so has raised nothing, see new history."""
        profile, progress = self._store.profile, self.progress
        series = series[since <= profile.end_of(progress["models"][series] - profile.block)]
        if not len(series):
            return
        if actuals:
            cold = series[self.warming_up(series)]
            progress["data"][cold] = BEGINNING
            self.data.reset(cold)
        else:
            progress["history"][series] = progress["models"][series] + profile.block
        progress["replay"][series] = self.is_collecting_history(series)

    def can_learn_from(self, predictions: Columns) -> Bools:
        """Whether each has a model that is new or warming up, and may have an actual."""
        store, series = self._store, predictions["series"]
        streams = store.streams.find(series, predictions["model"].astype(np.int64))
        cold = streams < 0
        cold[~cold] = self.models_warming_up(streams[~cold])
        return cold & (predictions["time"] > store.series["actuals_after"][series])

    def is_collecting_history(self, series: Ints) -> Bools:
        """Whether past predictions came within the last block, and a model is still warming up."""
        collecting: Bools = self.progress["models"][series] < self.progress["history"][series]
        which, streams = self._store.streams.of(series[collecting])
        cold = np.bincount(which, self.models_warming_up(streams), np.count_nonzero(collecting))
        collecting[collecting] = cold > 0
        return collecting

    def is_due(self, series: Ints, refresh: Ints) -> Bools:
        due: Bools = (refresh > self.progress["data"][series]) | self.progress["replay"][series]
        return due

    def warming_up(self, series: Ints) -> Bools:
        return drift.warming_up(self.data.columns, series, self._store.profile.block)

    def models_warming_up(self, streams: Ints) -> Bools:
        return drift.warming_up(self.models.columns, streams, self._store.profile.block)

    def judge(self, series: Ints, until: Ints) -> None:
        """Take each series, in ascending order, up to a refresh point."""
        store, progress = self._store, self.progress
        after = np.where(progress["replay"][series], BEGINNING, progress["models"][series])
        rows, ends = refreshes(store, series, np.minimum(after, progress["data"][series]), until)
        blocks = scp_at(store, rows, ends)
        raised = [self._judge_data(rows, ends, blocks)]
        self.errors.forget(series[progress["replay"][series]])
        errors = self.errors.between(series, after, until)
        if len(errors["stream"]):
            owners = store.streams.parent[errors["stream"]]
            first, stop = np.searchsorted(rows, [owners, owners + 1])
            at = last_at_most(ends, first, stop, errors["end"])
            raised.append(self._judge_models(errors | {"series": owners}, _subset(blocks, at)))
        progress["data"][series] = progress["models"][series] = until
        progress["replay"][series] = False
        self._keep({name: np.concatenate([each[name] for each in raised]) for name in raised[0]})

    def _judge_data(self, series: Ints, ends: Ints, blocks: BlockScp) -> Columns:
        new = np.flatnonzero(ends > self.progress["data"][series])
        series, block = series[new], self._store.profile.block
        events = drift.watch_data(self.data.columns, series, _subset(blocks, new), block)
        return _raised(events, series, ends[new], np.full(len(new), NO_ID))

    def _judge_models(self, errors: Columns, blocks: BlockScp) -> Columns:
        """A detector that is warming up starts again if there is more history than it has seen."""
        past = errors["end"] <= self.progress["models"][errors["series"]]
        usable = past & np.isfinite(errors["mse"] + blocks.mse_lb)
        streams, history = np.unique(errors["stream"][usable], return_counts=True)
        again = streams[self.models_warming_up(streams) & (history > self.models["seen"][streams])]
        self.models.reset(again)
        shown = np.flatnonzero(~past | np.isin(errors["stream"], again))
        errors, blocks, block = (
            take(errors, shown),
            _subset(blocks, shown),
            self._store.profile.block,
        )
        streams = errors["stream"]
        events = drift.watch_model(
            self.models.columns, streams, errors["mse"], blocks, block, errors["worst"]
        )
        return _raised(events, errors["series"], errors["end"], self._store.streams.key[streams])

    def _keep(self, alarms: Columns) -> None:
        if len(alarms["end"]):
            alarms = take(alarms, sort_order(alarms["series"], alarms["end"]))
            series = alarms.pop("series")
            alarms["time"] = self._store.profile.grid.start(alarms.pop("end"))
            self.alarms.insert(series, alarms)
            self.alarms.keep_last(series, ALARMS_KEPT)


def _subset(blocks: BlockScp, which: Ints) -> BlockScp:
    return BlockScp(*(column[which] for column in blocks))


def _raised(events: drift.Events, series: Ints, ends: Ints, models: Ints) -> Columns:
    entry = events.entry[events.raised]
    return {
        "series": series[entry],
        "end": ends[entry],
        "model": models[entry],
        "before": events.before[events.raised],
        "after": events.after[events.raised],
    }
