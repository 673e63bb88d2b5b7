"""Combine actuals that come at a finer step, such as quarter-hours for an hourly forecast.

A step has a value when it holds just as many readings as their spacing implies. The spacing is
judged from the steps around it, so a stray reading, or a change of rate, spoils nothing else.
"""

import numpy as np

from stream_eval.arrays import Array, Columns, Floats, Ints, groups, runs, sort_order
from stream_eval.engine.ingest.actuals import by_series_and_time, keep_latest
from stream_eval.engine.storage.store import ACTUAL_COLUMNS, Store
from stream_eval.engine.storage.timelines import Timelines
from stream_eval.timegrid import DAY, HOUR, MONTH

_AROUND = 3  # steps on either side


class Resampler:
    def __init__(self, store: Store) -> None:
        self._grid, self._how = store.profile.grid, store.profile.settings.resample
        self.readings = Timelines(store.series, **ACTUAL_COLUMNS)

    def assign_steps(self, batch: Columns) -> Columns:
        """Date each reading by the start of its step, which is what the clock follows."""
        starts = self._grid.start(self._grid.index(batch["time"]))
        return {**batch, "read_at": batch["time"], "time": starts}

    def combine(self, batch: Columns, outcomes: Array) -> Columns:
        """Keep the readings, and return one actual for each step that they may have changed."""
        batch = by_series_and_time({**batch, "time": batch["read_at"]})
        keep_latest(self.readings, batch, outcomes)
        series, steps = _distinct(batch["series"], self._grid.index(batch["time"]))
        nearby = steps[:, None] + np.arange(-_AROUND, _AROUND + 1)
        series, steps = _distinct(np.repeat(series, nearby.shape[1]), nearby.ravel())
        _, held = self.readings.between(series, *self._bounds(steps, 0))
        return self._totals(series[held > 0], steps[held > 0])

    def _totals(self, series: Ints, steps: Ints) -> Columns:
        held, (after, until) = self.readings, self._bounds(steps, 0)
        step, at = self._observed(series, after, until)
        count = np.bincount(step, minlength=len(steps))
        value: Array = np.bincount(step, held.get("value", at), len(steps))
        if self._how == "mean":
            value = value / np.maximum(count, 1)
        complete = (count > 0) & (count == np.rint((until - after) / self._spacing(series, steps)))
        totals: Columns = {
            "series": series,
            "time": after + 1,
            "value": np.where(complete, value, np.nan),
        }
        if "price" in held.columns:
            totals["price"] = np.bincount(step, held.get("price", at), len(steps)) / np.maximum(
                count, 1
            )
        if "labels" in held.columns:
            totals["labels"] = held.get("labels", held.latest(series, until))
        return totals

    def _spacing(self, series: Ints, steps: Ints) -> Floats:
        """The lower quartile of the gaps around each step: strays and holes both miss it."""
        step, at = self._observed(series, *self._bounds(steps, _AROUND))
        within = step[1:] == step[:-1]
        step, gaps = step[1:][within], np.diff(self.readings.get("time", at))[within]
        firsts, counts = runs(step)
        spacing = np.full(len(steps), np.nan)
        spacing[step[firsts]] = gaps[sort_order(step, gaps)[firsts + counts // 4]]
        # Days and months vary in length.
        unit = np.select([spacing >= 28 * DAY - HOUR, spacing >= DAY - HOUR], [MONTH, DAY], 1)
        rounded: Floats = np.rint(spacing / unit) * unit
        return rounded

    def _observed(self, series: Ints, after: Ints, until: Ints) -> tuple[Ints, Ints]:
        step, at = self.readings.select(series, after, until)
        observed = ~np.isnan(self.readings.get("value", at))
        return step[observed], at[observed]

    def _bounds(self, steps: Ints, around: int) -> tuple[Ints, Ints]:
        return self._grid.start(steps - around) - 1, self._grid.start(steps + around + 1) - 1


def _distinct(series: Ints, steps: Ints) -> tuple[Ints, Ints]:
    firsts, _ = groups(series, steps)
    return series[firsts], steps[firsts]
