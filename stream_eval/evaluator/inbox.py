"""Records wait here until enough have gathered, or someone reads: the engine likes big batches."""

import warnings
from copy import copy
from typing import Any

import numpy as np
import polars as pl

from stream_eval.arrays import Ints
from stream_eval.engine import Engine
from stream_eval.errors import InputError
from stream_eval.evaluator.account import Account
from stream_eval.inputs.tables import Loaded, read_table
from stream_eval.inputs.time_forms import Clock
from stream_eval.inputs.times import check_clocks
from stream_eval.inputs.wording import as_keywords, errors_in_keywords
from stream_eval.inputs.zones import calendar_zone, needs_zone
from stream_eval.records import Kind
from stream_eval.settings import Settings

_ROWS_AT_ONCE = 1 << 19
_DICTS_AT_ONCE = 1 << 15


class Inbox:
    """Feeds `engine`, which is current after `flush`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.engine = Engine(settings)
        self.account = Account()
        self._frames: dict[Kind, list[pl.DataFrame]] = {"predictions": [], "actuals": []}
        self._rows_waiting = 0
        self._prediction_dicts: list[dict[str, Any]] = []
        self._actual_dicts: list[dict[str, Any]] = []
        # Each call that brings actuals is a new moment of arrival, which predictions share.
        self._arrival = 0
        self._predictions_before_actual: list[int] = []
        self._clocks: set[Clock] = set()
        self._zone_from_data = needs_zone(self.settings.step, self.settings)

    def add_prediction(self, record: dict[str, Any]) -> None:
        self._prediction_dicts.append(_own_copy(record))
        if len(self._prediction_dicts) >= _DICTS_AT_ONCE:
            self._read_dicts()

    def add_actual(self, record: dict[str, Any]) -> None:
        self._actual_dicts.append(_own_copy(record))
        self._predictions_before_actual.append(len(self._prediction_dicts))
        if len(self._actual_dicts) >= _DICTS_AT_ONCE:
            self._read_dicts()

    def flush(self) -> None:
        self._read_dicts()
        self._apply()

    def add_table(self, table: Any, kind: Kind) -> None:
        self._read_dicts()
        loaded = read_table(table, kind, self.settings)
        with errors_in_keywords():
            if self._adopt_zone(loaded):
                loaded = read_table(table, kind, self.settings)
            check_clocks(self._clocks | loaded.clocks, self.settings)
        self._clocks |= loaded.clocks
        self._arrival += loaded.actuals is not None
        self._queue(loaded, kind, table, None)
        if self._rows_waiting >= _ROWS_AT_ONCE:
            self._apply()

    def _adopt_zone(self, loaded: Loaded) -> bool:
        """With no setting, count calendar steps in the zone of the first times. True if it did."""
        if not self._zone_from_data or loaded.zones <= {self.settings.timezone}:
            return False
        zones = loaded.zones.union(filter(None, [self.settings.timezone]))
        has_records = bool(self._rows_waiting or self.engine.series_count)
        zone = calendar_zone(zones, self.settings.step, too_late=has_records)
        self.settings = self.settings.model_copy(update={"timezone": zone})
        self.engine = Engine(self.settings)
        return True

    def _read_records(self, records: list[dict[str, Any]], kind: Kind) -> Loaded:
        """These were taken by earlier calls, so it is too late to refuse them."""
        loaded = read_table(records, kind, self.settings)
        try:
            return read_table(records, kind, self.settings) if self._adopt_zone(loaded) else loaded
        except InputError as error:
            warnings.warn(as_keywords(str(error)), stacklevel=2)
            return loaded

    def _read_dicts(self) -> None:
        predictions, actuals = self._prediction_dicts, self._actual_dicts
        if not predictions and not actuals:
            return
        actuals_before = np.searchsorted(
            self._predictions_before_actual, np.arange(len(predictions)), side="right"
        )
        self._prediction_dicts, self._actual_dicts, self._predictions_before_actual = [], [], []
        kinds: list[tuple[Kind, list[dict[str, Any]], Ints]] = [
            ("predictions", predictions, actuals_before),
            ("actuals", actuals, np.arange(1, len(actuals) + 1)),
        ]
        for kind, records, moments in kinds:
            if records:
                loaded = self._read_records(records, kind)
                self._queue(loaded, kind, records, self._arrival + moments)
        self._arrival += len(actuals)
        if self._rows_waiting >= _ROWS_AT_ONCE:
            self._apply()

    def _queue(self, loaded: Loaded, kind: Kind, source: Any, arrivals: Ints | None) -> None:
        for frame, queue in zip(
            (loaded.predictions, loaded.actuals), self._frames.values(), strict=True
        ):
            if frame is not None:
                if arrivals is None:
                    queue.append(_detached(frame, self._arrival))
                else:
                    queue.append(frame.with_columns(arrival=arrivals[frame["row"].to_numpy()]))
                self._rows_waiting += frame.height
        if len(loaded.skipped):
            self.account.note_unread(kind, loaded.skipped, source)

    def _apply(self) -> None:
        if not self._rows_waiting:
            return
        frames = {
            kind: pl.concat(queue, how="diagonal_relaxed") if queue else pl.DataFrame()
            for kind, queue in self._frames.items()
        }
        self._frames, self._rows_waiting = {kind: [] for kind in frames}, 0
        receipt = self.engine.apply(*frames.values())
        for (kind, frame), outcomes in zip(frames.items(), receipt, strict=True):
            self.account.note_outcomes(kind, frame, outcomes, self.engine.explain)


def _own_copy(record: dict[str, Any]) -> dict[str, Any]:
    """The caller may reuse its dict, and the lists in it, while the record waits."""
    if "values" in record or "quantiles" in record or "labels" in record:
        return {
            key: {k: copy(v) for k, v in value.items()} if type(value) is dict else copy(value)
            for key, value in record.items()
        }
    return record.copy()


def _detached(frame: pl.DataFrame, arrival: int) -> pl.DataFrame:
    """Numeric columns can share memory with NumPy arrays that the caller goes on to refill."""
    columns = [
        _copied(column) if column.dtype.is_numeric() else column for column in frame.drop("row")
    ]
    return pl.DataFrame(
        [*columns, pl.repeat(arrival, frame.height, dtype=pl.Int64, eager=True).alias("arrival")]
    )


def _copied(column: pl.Series) -> pl.Series:
    if column.has_nulls():
        return column.gather(np.arange(len(column)))
    return pl.Series(column.name, column.to_numpy().copy())
