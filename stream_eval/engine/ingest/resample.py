"""Combine actuals that come at a finer step, such as quarter-hours for an hourly forecast."""

import numpy as np

from stream_eval.arrays import Array, Columns, Ints, changes, groups, runs
from stream_eval.engine.ingest.actuals import by_series_and_time, keep_latest
from stream_eval.engine.storage.store import ACTUAL_COLUMNS, Store
from stream_eval.engine.storage.timelines import Timelines
from stream_eval.timegrid import DAY, END, HOUR, MONTH


class Resampler:
    """A step has a value once it holds as many readings as the series' closest spacing implies."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.readings = Timelines(store.series, **ACTUAL_COLUMNS)
        self.state = store.series.annex(spacing=END)

    def assign_steps(self, batch: Columns) -> Columns:
        """Date each reading by the start of its step, which is what the clock follows."""
        return {**batch, "read_at": batch["time"], "time": self._step_start(batch["time"])}

    def combine(self, batch: Columns, outcomes: Array) -> Columns:
        """Keep the readings, and return one actual for each step that they changed."""
        batch = by_series_and_time({**batch, "time": batch["read_at"]})
        keep_latest(self.readings, batch, outcomes)
        finer = self._learn_spacing(batch["series"], batch["time"])
        which, at = self.readings.everything(finer)
        series = np.concatenate([batch["series"], finer[which]])
        starts = self._step_start(np.concatenate([batch["time"], self.readings.time[at]]))
        firsts, _ = groups(series, starts)
        return self._totals(series[firsts], starts[firsts])

    def _step_start(self, times: Ints) -> Ints:
        grid = self._store.profile.grid
        return grid.start(grid.index(times))

    def _learn_spacing(self, series: Ints, times: Ints) -> Ints:
        """Note the gaps on both sides of new readings; return the series that turned out finer."""
        held, spacing = self.readings, self.state["spacing"]
        at = held.latest(series, times)
        before = np.where(at > held.start[series], times - held.get("time", at - 1), END)
        after = np.where(at + 1 < held.stop[series], held.get("time", at + 1) - times, END)
        gap = np.minimum(before, after)
        # Days and months vary in length.
        for unit, shortest in ((MONTH, 28 * DAY - HOUR), (DAY, DAY - HOUR)):
            rounds = (gap >= shortest) & (gap < (END if unit == MONTH else 27 * DAY))
            gap = np.where(rounds, (gap + unit // 2) // unit * unit, gap)
        finer = series[gap < spacing[series]]
        np.minimum.at(spacing, series, gap)
        return finer[changes(finer)]

    def _totals(self, series: Ints, starts: Ints) -> Columns:
        held, profile = self.readings, self._store.profile
        ends = profile.grid.start(profile.grid.index(starts) + 1)
        step, at = held.select(series, starts - 1, ends - 1)
        firsts, count = runs(step)
        value = np.add.reduceat(held.get("value", at), firsts)
        if profile.settings.resample == "mean":
            value /= count
        expected = np.rint((ends - starts) / self.state["spacing"][series])
        value[(count < expected) | (expected == 0)] = np.nan
        totals: Columns = {"series": series, "time": starts, "value": value}
        if "price" in held.columns:
            totals["price"] = np.add.reduceat(held.get("price", at), firsts) / count
        if "labels" in held.columns:
            totals["labels"] = held.get("labels", at[firsts])
        return totals
