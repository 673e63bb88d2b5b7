"""The join: predictions beside their actuals, in chunks that stay in the processor's cache."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stream_eval.arrays import Array, Bools, Floats, Ints, ranges, sorted_runs
from stream_eval.engine.storage.store import Store
from stream_eval.engine.storage.timelines import chunks


@dataclass(frozen=True)
class Pairs:
    """Predictions in runs, each of one track. Not every one need have an actual."""

    store: Store
    tracks: Ints  # per run
    lengths: Ints  # per run, none zero
    groups: Ints  # per run: the row of the sums that it adds to
    series: Ints
    target: Ints
    position: Ints  # among the store's predictions
    actual_position: Ints
    actual: Floats  # NaN if there is none

    def __len__(self) -> int:
        return len(self.position)

    @cached_property
    def forecast(self) -> Floats:
        return self.store.predictions.get("value", self.position)

    @cached_property
    def error(self) -> Floats:
        return self.forecast - self.actual

    @cached_property
    def abs_error(self) -> Floats:
        return np.abs(self.error)

    @cached_property
    def _firsts(self) -> Ints:
        return np.cumsum(self.lengths) - self.lengths

    def per_pair(self, per_run: Array) -> Array:
        return per_run if len(per_run) == len(self) else np.repeat(per_run, self.lengths)

    def per_run(self, values: Array) -> Floats:
        """Sum over each run."""
        if len(self.lengths) == len(self):
            return values.astype(np.float64, copy=False)
        return np.add.reduceat(values, self._firsts, dtype=np.float64)

    def where(self, keep: Bools) -> "Pairs":
        if keep.all():
            return self
        lengths = self.per_run(keep).astype(np.int64)
        left = lengths > 0
        return self._take(np.flatnonzero(keep), self.tracks[left], lengths[left], self.groups[left])

    def matched(self) -> "Pairs":
        return self.where(~np.isnan(self.actual))

    def with_point_forecast(self) -> "Pairs":
        """The matched pairs, less those whose quantiles came with neither value nor median."""
        return self if self._pointed is None else self._pointed

    @cached_property
    def _pointed(self) -> "Pairs | None":
        """None stands for these very pairs: a cycle would keep their arrays alive."""
        pointed = self.where(~np.isnan(self.error))
        return None if pointed is self else pointed

    def split_by(self, keys: list[Ints]) -> tuple["Pairs", list[Ints]]:
        """Make a run, and a group, of each track and key. Also returns each run's keys."""
        keys = [self.per_pair(self.tracks), *keys]
        order, firsts, lengths = sorted_runs(*keys)
        tracks, *keys = (key.take(order.take(firsts)) for key in keys)
        return self._take(order, tracks, lengths, np.arange(len(firsts))), keys

    def _take(self, which: Ints, tracks: Ints, lengths: Ints, groups: Ints) -> "Pairs":
        names = ("series", "target", "position", "actual_position", "actual")
        columns = {name: getattr(self, name).take(which) for name in names}
        return replace(self, tracks=tracks, lengths=lengths, groups=groups, **columns)


def pairs_of_series(store: Store, series: Ints, after: Ints, until: Ints) -> Iterator[Pairs]:
    """The predictions of each series with a target in (after, until]."""
    wanted = np.flatnonzero(after < until)
    which, tracks = store.tracks_of(series.take(wanted))
    which = wanted.take(which)
    return pairs_of_tracks(store, tracks, after.take(which), until.take(which))


def pairs_of_tracks(store: Store, tracks: Ints, after: Ints, until: Ints) -> Iterator[Pairs]:
    if not len(tracks):
        return
    for stretch, first, lengths in chunks(*store.predictions.between(tracks, after, until)):
        run_tracks = tracks.take(stretch)
        run_series = store.series_of(run_tracks)
        position = ranges(first, lengths)
        series, target = np.repeat(run_series, lengths), store.predictions.time.take(position)
        guess = None
        if len(position) > 2 * len(first):  # a track's targets tend to be its series' times
            start = store.actuals.latest(run_series, store.predictions.time.take(first))
            guess = ranges(start, lengths)
        at, found = store.actuals.find(series, target, guess)
        actual = store.actuals.get("value", at)
        if not found.all():
            actual[~found] = np.nan
        yield Pairs(store, run_tracks, lengths, run_tracks, series, target, position, at, actual)
