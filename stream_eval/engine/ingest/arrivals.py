"""Make a batch act as its records would have, had they come one by one.

Scores never depend on the order of arrival. Two things do: whether a record is late, and what
the drift detectors had seen when they judged a block. So each record is held against its series'
clock at its own arrival, and a series' records are cut into rounds wherever one would otherwise
have changed a block that was already judged. Most batches are a single round.
"""

from collections.abc import Iterator

import numpy as np

from stream_eval.arrays import Array, Columns, Ints, groups, sort_order, sorted_runs, take
from stream_eval.engine.storage.search import last_at_most
from stream_eval.engine.storage.store import Store
from stream_eval.records import Outcome


def rounds(
    store: Store, batches: tuple[Columns, Columns], outcomes: tuple[Array, Array]
) -> Iterator[tuple[Columns, Columns]]:
    """Mark the late ones among (predictions, actuals), and yield them round by round."""
    clocks = _RunningClocks(store, *batches)
    found = [
        _mark_late(store, clocks, *each) for each in zip(batches, outcomes, strict=True) if each[0]
    ]
    series, judged, arrival = np.concatenate([np.empty((3, 0), dtype=np.int64), *found], axis=1)
    if not len(series):
        yield batches
        return
    order = sort_order(series, arrival)
    firsts = order[groups(series[order], judged[order])[0]]
    cuts = _BySeries(store, series[firsts], arrival[firsts])
    split = [_split(batch, cuts) for batch in batches]
    for number in range(cuts.most + 1):
        yield split[0].get(number, {}), split[1].get(number, {})


def at_or_before(batch: Columns, limits: Ints) -> Ints:
    """The records whose time is no later than their series' limit."""
    time, series = batch["time"], batch["series"]
    if time.min() > limits.max():
        return np.empty(0, dtype=np.int64)
    return np.flatnonzero(time <= limits.take(series))


def _mark_late(store: Store, clocks: "_RunningClocks", batch: Columns, outcomes: Array) -> Ints:
    """Returns the series, refresh point and arrival of those late for a block of this batch."""
    profile = store.profile
    suspects = take(
        {name: batch[name] for name in ("series", "time", "arrival", "row")},
        at_or_before(batch, clocks.final - profile.shortest_lateness),
    )
    watermark = profile.watermark(clocks.before(suspects["series"], suspects["arrival"]))
    behind = suspects["time"] <= watermark
    late, judged = take(suspects, behind), profile.refresh(watermark[behind])
    outcomes[late["row"]] = Outcome.LATE
    cuts = judged > profile.refresh(profile.watermark(store.clock[late["series"]]))
    cuts &= late["time"] <= profile.end_of(judged)
    return np.stack([late["series"], judged, late["arrival"]])[:, cuts]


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

    def __init__(self, store: Store, predictions: Columns, actuals: Columns) -> None:
        self._store = store
        self.final = store.clock  # as the last records to arrive see it
        self._moves: _BySeries | None = None
        if not actuals:
            return
        last = max(batch["arrival"][-1] for batch in (predictions, actuals) if batch)
        earlier = np.flatnonzero(actuals["arrival"] < last)
        if len(earlier):
            order = earlier[sort_order(actuals["series"][earlier])]
            series = actuals["series"][order]
            self._clock = _running_max(series, actuals["time"][order])
            self._moves = _BySeries(store, series, actuals["arrival"][order])
            self.final = store.clock.copy()
            np.maximum.at(self.final, series, self._clock)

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
    order, starts, lengths = sorted_runs(number)
    return {
        int(number[order[start]]): take(batch, order[start : start + length])
        for start, length in zip(starts, lengths, strict=True)
    }
