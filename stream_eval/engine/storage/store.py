"""The retained records of one group of series. Everything else is derived from them.

A *stream* is one model's predictions for one series, and a *track* is one stream's predictions
at one horizon.

Invariants:
- `actuals` has one entry for each time of a series; NaN means "not observed".
- `predictions` has one entry for each target and issue time of a track.
- Nothing at or before a time is changed without first telling `observers` of that time.
"""

from typing import Protocol

import numpy as np

from stream_eval.arrays import Ints
from stream_eval.engine.profile import Profile
from stream_eval.engine.storage.children import Children
from stream_eval.engine.storage.quantiles import NO_QUANTILES, QuantilePool
from stream_eval.engine.storage.table import Table
from stream_eval.engine.storage.timelines import Timelines
from stream_eval.engine.storage.vocabulary import NO_ID, Vocabulary
from stream_eval.timegrid import BEGINNING, END

NO_HORIZON = -(1 << 20)  # below the greatest horizon limit that can be set

ACTUAL_COLUMNS = {
    "value": np.nan,
    "as_of": BEGINNING,
    "arrival": BEGINNING,
    "price": 1.0,
    "labels": np.int32(NO_ID),
}


class Observer(Protocol):
    def retract(self, series: Ints, since: Ints, *, actuals: bool) -> None:
        """Forget what was derived from these series' records at or after `since`."""


class Store:
    def __init__(self, profile: Profile) -> None:
        limits = profile.settings.limits
        self.profile = profile
        self.series = Table(
            clock=BEGINNING,
            first_issue=END,
            first_record_arrival=END,
            last_record_arrival=BEGINNING,
            last_actual_arrival=BEGINNING,
            actuals_after=BEGINNING,  # what is retained; older records have expired
            predictions_after=BEGINNING,
            longest_horizon=0,
        )
        self.names = Vocabulary(limits.series, self.series)
        self.models = Vocabulary(limits.models)
        self.labels = Vocabulary(limits.label_sets)
        self.streams = Children(self.series)  # by model
        self.tracks = Children(self.streams.table)  # by horizon
        # `predicted` marks the actuals known to have a prediction, which make up the range R.
        self.actuals = Timelines(self.series, **ACTUAL_COLUMNS, predicted=False)
        # `jitter` is the issue time, counted from a whole horizon before the target.
        # With a fixed step that is less than a step, so up to an hour it fits in 32 bits.
        self.jitter_type = np.uint32 if profile.step_length < 1 << 32 else np.int64
        self.predictions = Timelines(
            self.tracks.table,
            value=np.nan,
            jitter=self.jitter_type(0),
            quantiles=NO_QUANTILES,
            labels=np.int32(NO_ID),
        )
        self.quantiles = QuantilePool(limits.quantile_sets)
        self.observers: list[Observer] = []
        self.closed = False

    @property
    def clock(self) -> Ints:
        return self.series["clock"]

    @property
    def nbytes(self) -> int:
        """The memory of the records, and of all that is derived from them."""
        tables = (self.series, self.streams.table, self.tracks.table)
        return sum(table.nbytes for table in tables) + self.quantiles.values.nbytes

    def watermark(self, series: Ints) -> Ints:
        if self.closed:
            return np.full(len(series), END)
        return self.profile.watermark(self.clock[series])

    def settled(self, series: Ints) -> Ints:
        """The watermark, or the clock once nothing more can come."""
        return np.minimum(self.watermark(series), self.clock[series])

    def window(self, label: str, series: Ints) -> tuple[Ints, Ints]:
        """The bounds (after, until] of each series' window."""
        clock = self.clock[series]
        return self.profile.window_start(label, clock), clock

    def tracks_of(self, series: Ints) -> tuple[Ints, Ints]:
        """All tracks of these series: for each, its index in `series` and its id."""
        owner, streams = self.streams.of(series)
        which, tracks = self.tracks.of(streams)
        return owner.take(which), tracks

    def series_of(self, tracks: Ints) -> Ints:
        return self.streams.parent.take(self.tracks.parent.take(tracks))

    def model_of(self, tracks: Ints) -> Ints:
        return self.streams.key.take(self.tracks.parent.take(tracks))

    def ahead_of_clock(self, tracks: Ints) -> Ints:
        """How many predictions of each track have a target after the latest actual."""
        last_due = self.predictions.latest(tracks, self.clock.take(self.series_of(tracks)))
        return self.predictions.stop.take(tracks) - last_due - 1

    def lead(self, horizons: Ints) -> Ints:
        """From issue to target, leaving out `jitter`."""
        return np.where(horizons == NO_HORIZON, 0, horizons) * self.profile.step_length

    def issue_times(self, tracks: Ints, positions: Ints) -> Ints:
        lead = self.lead(self.tracks.key.take(tracks)) - self.predictions.get("jitter", positions)
        issued: Ints = self.predictions.get("time", positions) - lead
        return issued

    def retract(self, series: Ints, since: Ints, *, actuals: bool) -> None:
        for observer in self.observers:
            observer.retract(series, since, actuals=actuals)
