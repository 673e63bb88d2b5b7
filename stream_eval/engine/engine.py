"""The engine's entrance: it routes each series to the shard that has its settings."""

from typing import NamedTuple

import numpy as np
import polars as pl

from stream_eval.arrays import Array, Ints
from stream_eval.engine.frames import pair_schema, time_type
from stream_eval.engine.shard import Shard
from stream_eval.engine.storage.vocabulary import map_names
from stream_eval.records import Outcome
from stream_eval.settings import Settings

_NOTHING = pl.DataFrame()

_EXPLANATIONS = {
    Outcome.DUPLICATE: "the same record was already received",
    Outcome.SUPERSEDED: "an actual with a later as_of stands",
    Outcome.ON_TIME: "applied",
    Outcome.LATE: "applied, after the watermark had passed its time",
    Outcome.EXPIRED: "its time is too far behind the series' latest actual to change any result",
    Outcome.CONFLICT: "a different prediction with this series, model, issue time and target "
    "time was received first, and stands",
    Outcome.FUTURE: "the actual is dated more than a step and an hour after its arrival",
    Outcome.LIMIT_SERIES: "a new series would pass limits.series ({series})",
    Outcome.LIMIT_MODELS: "a new model would pass limits.models ({models})",
    Outcome.LIMIT_HORIZON: "target and issue time are more than limits.horizon ({horizon}) "
    "steps apart",
    Outcome.LIMIT_PENDING: "the series has limits.pending ({pending}) predictions waiting "
    "for their actuals",
    Outcome.LIMIT_LABELS: "a new set of labels would pass limits.label_sets ({label_sets})",
    Outcome.LIMIT_QUANTILES: "a new set of quantile levels would pass limits.quantile_sets "
    "({quantile_sets})",
    Outcome.LIMIT_SIZE: "the record is larger than a limit allows",
    Outcome.NON_FINITE: "a number is NaN, infinite or beyond ±1e100",
    Outcome.MALFORMED: "a name, time or value is missing, or a time is out of range",
}


class Receipt(NamedTuple):
    """An `Outcome` for each row that was applied."""

    predictions: Array
    actuals: Array


class Engine:
    """Records in, state out of which `Tables` reads. It has no I/O and no clock.

    It is not thread-safe, and a read may update its caches. With `live`, each record's `arrival`
    is wall-clock time, by which future-dated actuals are refused and idle series dropped.
    """

    def __init__(self, settings: Settings, live: bool = False, export: bool = False) -> None:
        self.settings = settings
        self.shards = [
            Shard(settings.with_override(position), time_type(settings), live=live, export=export)
            for position in (*range(len(settings.overrides)), None)
        ]

    def apply(
        self, predictions: pl.DataFrame | None = None, actuals: pl.DataFrame | None = None
    ) -> Receipt:
        """Apply frames with the columns in `stream_eval.records`, each sorted by arrival."""
        frames = [_NOTHING if frame is None else frame for frame in (predictions, actuals)]
        if len(self.shards) == 1:
            return Receipt(*self.shards[0].apply(*frames))
        routes = [self._route(frame) for frame in frames]
        receipt = Receipt(*(np.empty(frame.height, dtype=np.uint8) for frame in frames))
        for number in np.unique(np.concatenate(routes)):
            rows = [np.flatnonzero(route == number) for route in routes]
            parts = (frame[which] for frame, which in zip(frames, rows, strict=True))
            outcomes = self.shards[number].apply(*parts)
            receipt.predictions[rows[0]], receipt.actuals[rows[1]] = outcomes
        return receipt

    def explain(self, outcome: int) -> str:
        return _EXPLANATIONS[Outcome(outcome)].format(**dict(self.settings.limits))

    def settle(self) -> None:
        for shard in self.shards:
            shard.settle()

    def close(self) -> None:
        """Declare that nothing more will come, which settles every target."""
        for shard in self.shards:
            shard.close()

    def drop_idle(self, now: int) -> None:
        for shard in self.shards:
            shard.drop_idle(now)

    def take_settled(self) -> pl.DataFrame:
        """With `export`, the pairs settled or corrected since the last call."""
        frames = [pair_schema(time_type(self.settings)).to_frame()]
        for shard in self.shards:
            if shard.outbox:
                frames += shard.outbox.frames
                shard.outbox.frames = []
        return pl.concat(frames)

    @property
    def series_count(self) -> int:
        return sum(len(shard.store.names) for shard in self.shards)

    @property
    def state_bytes(self) -> int:
        return sum(shard.store.nbytes for shard in self.shards)

    def _route(self, frame: pl.DataFrame) -> Array:
        """Each row's shard; a row with no name goes to the last, which refuses it."""
        if frame.is_empty():
            return np.empty(0, dtype=np.int64)
        return map_names(frame["series"], self._shard_numbers) % len(self.shards)

    def _shard_numbers(self, names: list[str]) -> Ints:
        numbers = np.full(len(names), -1)
        for number, shard in enumerate(self.shards):
            numbers[shard.store.names.look_up(names) >= 0] = number
        for new in np.flatnonzero(numbers < 0):
            position = self.settings.override_for(names[new])
            numbers[new] = len(self.shards) - 1 if position is None else position
        return numbers
