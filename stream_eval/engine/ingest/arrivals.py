"""Make a batch act as its records would have, had they come one by one.

Scores never depend on the order of arrival. Two things do: whether a record is late, and what
the drift detectors had seen when they judged a block. So each record is held against its series'
clock at its own arrival, and a series' records are cut into rounds wherever one would otherwise
have changed a block that was already judged. Most batches are a single round.
"""

from collections.abc import Iterator

import numpy as np

from stream_eval.arrays import Array, Columns, Ints, groups, runs, sort_order, take
from stream_eval.engine.storage.search import last_at_most
from stream_eval.engine.storage.store import Store
from stream_eval.records import Outcome


def rounds(
    store: Store, batches: tuple[Columns, Columns], outcomes: tuple[Array, Array]
) -> Iterator[tuple[Columns, Columns]]:
    """Mark the late ones among (predictions, actuals), and yield them round by round."""
    profile = store.profile
    clocks = _RunningClocks(store, batches[1])
    cut_at = [np.empty((3, 0), dtype=np.int64)]
    for batch, outcome in zip(batches, outcomes, strict=True):
        if not batch:
            continue
        behind = np.flatnonzero(batch["time"] <= clocks.final_watermark(batch["series"]))
        series, time, arrival, row = (
            batch[n][behind] for n in ("series", "time", "arrival", "row")
        )
        watermark = profile.watermark(clocks.before(series, arrival))
        late = time <= watermark
        outcome[row[late]] = Outcome.LATE
        series, time, arrival = series[late], time[late], arrival[late]
        judged = profile.refresh(watermark[late])
        in_this_batch = judged > profile.refresh(profile.watermark(store.clock[series]))
        cut_at.append(
            np.stack([series, judged, arrival])[:, in_this_batch & (time <= profile.end_of(judged))]
        )
    series, judged, arrival = np.concatenate(cut_at, axis=1)
    if not len(series):
        yield batches
        return
    order = sort_order(series, arrival)
    firsts = order[groups(series[order], judged[order])[0]]
    cuts = _BySeries(store, series[firsts], arrival[firsts])
    split = [_split(batch, cuts) for batch in batches]
    for number in range(cuts.most + 1):
        yield split[0].get(number, {}), split[1].get(number, {})


class _BySeries:
    """Arrival times, sorted by series and then by time."""

    def __init__(self, store: Store, series: Ints, arrivals: Ints) -> None:
        counts = np.bincount(series, minlength=len(store.series))
        self._arrivals = arrivals
        self._stop = np.cumsum(counts)
        self.start = self._stop - counts
        self.most = int(counts.max(initial=0))

    def latest(self, series: Ints, arrivals: Ints) -> Ints:
        return last_at_most(self._arrivals, self.start[series], self._stop[series], arrivals)


class _RunningClocks:
    """Each series' clock as the actuals of a batch move it."""

    def __init__(self, store: Store, actuals: Columns) -> None:
        self._store = store
        self._final = store.clock
        self._moves: _BySeries | None = None
        if actuals:
            order = sort_order(actuals["series"], actuals["arrival"])
            series = actuals["series"][order]
            self._clock = _running_max(series, actuals["time"][order])
            self._moves = _BySeries(store, series, actuals["arrival"][order])
            self._final = store.clock.copy()
            np.maximum.at(self._final, series, self._clock)

    def final_watermark(self, series: Ints) -> Ints:
        profile = self._store.profile
        if len(series) < len(self._final):
            return profile.watermark(self._final.take(series))
        return profile.watermark(self._final).take(series)

    def before(self, series: Ints, arrivals: Ints) -> Ints:
        clock = self._store.clock[series]
        if self._moves is None:
            return clock
        at = self._moves.latest(series, arrivals - 1)
        moved = at >= self._moves.start[series]
        return np.where(moved, np.maximum(self._clock[at], clock), clock)


def _running_max(series: Ints, times: Ints) -> Ints:
    if ((times[1:] >= times[:-1]) | (series[1:] != series[:-1])).all():
        return times
    order = sort_order(series, times)
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    return times[order[np.maximum.accumulate(rank)]]


def _split(batch: Columns, cuts: _BySeries) -> dict[int, Columns]:
    if not batch:
        return {}
    number = cuts.latest(batch["series"], batch["arrival"]) + 1 - cuts.start[batch["series"]]
    order = sort_order(number)
    return {
        int(number[order[start]]): take(batch, order[start : start + length])
        for start, length in zip(*runs(number[order]), strict=True)
    }
