"""The Python API: add tables or single records, and read scores at any time."""

import warnings
from collections import Counter
from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from stream_eval.arrays import Array, Ints
from stream_eval.engine import Engine
from stream_eval.engine.frames import time_type
from stream_eval.errors import InputError
from stream_eval.inputs.diagnosis import diagnose
from stream_eval.inputs.tables import Loaded, read_table
from stream_eval.inputs.time_forms import Clock
from stream_eval.inputs.times import check_clocks
from stream_eval.inputs.wording import as_keywords, errors_in_keywords
from stream_eval.inputs.zones import calendar_zone, needs_zone
from stream_eval.records import FIRST_REJECTION, Kind, Outcome
from stream_eval.settings import load_settings, validate_settings
from stream_eval.tables import Tables

# Records wait until this many have gathered, or until someone reads.
_ROWS_AT_ONCE = 1 << 19
_DICTS_AT_ONCE = 1 << 15
_REJECTIONS_KEPT = 100_000


class RejectedRecordsWarning(UserWarning):
    """Some records were not applied; `Evaluator.rejected()` lists them."""


class Evaluator:
    """Scores forecasts against actuals that may come early, late, twice or revised.

    Keyword arguments are settings; `config` names a TOML file with more.

    >>> ev = Evaluator(step="1h", window="7d")
    >>> ev.add_predictions({"issue_time": "2026-03-01T10:00Z", "target_time": "2026-03-01T11:00Z",
    ...                     "values": [41.0, 44.0]})
    >>> ev.add_actuals({"time": "2026-03-01T11:00Z", "value": 40.0})
    >>> ev.scores(by="horizon", metrics=["n", "pending", "mae"]).rows()
    [(1, 1, 0, 1.0), (2, 0, 1, None)]
    """

    def __init__(self, config: Path | str | None = None, **settings: Any) -> None:
        given = {name: value for name, value in settings.items() if value is not None}
        self.settings = load_settings(config, given) if config else validate_settings(given)
        self._engine = Engine(self.settings)
        self._frames: dict[Kind, list[pl.DataFrame]] = {"predictions": [], "actuals": []}
        self._rows_waiting = 0
        self._prediction_dicts: list[dict[str, Any]] = []
        self._actual_dicts: list[dict[str, Any]] = []
        # Each call that brings actuals is a new moment of arrival, which predictions share.
        self._arrival = 0
        self._predictions_before_actual: list[int] = []
        self._clocks: set[Clock] = set()
        self._zone_from_data = needs_zone(self.settings.step, self.settings)
        self._counts: Counter[tuple[Kind, str, str]] = Counter()
        self._rejected = pl.DataFrame(
            schema=dict.fromkeys(("kind", "reason", "detail", "series", "model"), pl.String)
            | dict.fromkeys(("issue_time", "time"), time_type(self.settings))
            | {"value": pl.Float64, "record": pl.String}
        )

    def add_predictions(self, table: Any) -> None:
        """Add a polars, pandas or Arrow table, a list of dicts, or one dict."""
        if type(table) is dict:
            self._prediction_dicts.append(_own_copy(table))
            if len(self._prediction_dicts) >= _DICTS_AT_ONCE:
                self._read_dicts()
        else:
            self._add_table(table, "predictions")

    def add_actuals(self, table: Any) -> None:
        """Add a table or dicts. The rows of one call count as having arrived together."""
        if type(table) is dict:
            self._actual_dicts.append(_own_copy(table))
            self._predictions_before_actual.append(len(self._prediction_dicts))
            if len(self._actual_dicts) >= _DICTS_AT_ONCE:
                self._read_dicts()
        else:
            self._add_table(table, "actuals")

    def scores(
        self,
        by: str | Sequence[str] = ("model", "horizon"),
        *,
        window: str | None = None,
        series: str | Sequence[str] | None = None,
        metrics: str | Sequence[str] | None = None,
        common: bool = False,
    ) -> pl.DataFrame:
        """Metrics by group. With `common`, only on the pairs that all models of a series share.

        If few pairs are scored, `diagnose()` says why.
        """
        return self.tables.scores(by, window=window, series=series, metrics=metrics, common=common)

    def predictability(
        self, *, window: str | None = None, series: str | Sequence[str] | None = None
    ) -> pl.DataFrame:
        """Each series' latest SCP, and each of its models' LUR over the window."""
        return self.tables.predictability(window=window, series=series)

    def alarms(self, *, series: str | Sequence[str] | None = None) -> pl.DataFrame:
        """When the data got harder (kind "predictability") or a model got worse ("model")."""
        return self.tables.alarms(series=series)

    def diagnose(self) -> list[str]:
        """Why few or no predictions find an actual, one sentence each; empty if most do."""
        return list(map(as_keywords, diagnose(*self.tables.samples(), self.settings)))

    @property
    def tables(self) -> Tables:
        """Every other table, current with all records added so far."""
        self._catch_up()
        return Tables([self._engine])

    def close(self) -> None:
        """Declare that nothing more will come, so that every target is settled."""
        self._catch_up()
        self._engine.close()

    def counts(self) -> pl.DataFrame:
        """How many records were accepted, were duplicates, empty or rejected, by reason."""
        self._catch_up()
        schema = pl.Schema({"kind": str, "outcome": str, "reason": str, "n": int})
        rows = [(*key, count) for key, count in sorted(self._counts.items())]
        return pl.DataFrame(rows, schema, orient="row")

    def rejected(self) -> pl.DataFrame:
        """The latest 100,000 rejected or empty records, each with its reason."""
        self._catch_up()
        return self._rejected

    def _add_table(self, table: Any, kind: Kind) -> None:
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
        has_records = bool(self._rows_waiting or self._engine.series_count)
        zone = calendar_zone(zones, self.settings.step, too_late=has_records)
        self.settings = self.settings.model_copy(update={"timezone": zone})
        self._engine = Engine(self.settings)
        self._rejected = self._rejected.cast({pl.selectors.datetime(): time_type(self.settings)})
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
            kept = loaded.skipped.tail(_REJECTIONS_KEPT)
            records = [_describe(source, row) for row in kept["row"]]
            for reason, count in loaded.skipped["reason"].value_counts().rows():
                self._counts[kind, "skipped" if reason == "empty" else "rejected", reason] += count
            self._keep_rejected(kept.select("reason", "detail", record=pl.Series(records)), kind)

    def _catch_up(self) -> None:
        self._read_dicts()
        self._apply()

    def _apply(self) -> None:
        if not self._rows_waiting:
            return
        frames = {
            kind: pl.concat(queue, how="diagonal_relaxed") if queue else pl.DataFrame()
            for kind, queue in self._frames.items()
        }
        self._frames, self._rows_waiting = {kind: [] for kind in frames}, 0
        receipt = self._engine.apply(*frames.values())
        for (kind, frame), outcomes in zip(frames.items(), receipt, strict=True):
            self._account(kind, frame, outcomes)

    def _account(self, kind: Kind, frame: pl.DataFrame, outcomes: Array) -> None:
        for outcome in Outcome:
            if count := int(np.count_nonzero(outcomes == outcome.value)):
                self._counts[kind, outcome.verdict, outcome.reason] += count
        rows = np.flatnonzero(outcomes >= FIRST_REJECTION.value)[-_REJECTIONS_KEPT:]
        if len(rows):
            why = {
                "reason": pl.Series([outcome.reason for outcome in Outcome]),
                "detail": pl.Series([self._engine.explain(outcome) for outcome in Outcome]),
            }
            records = frame[rows].rename({"target_time": "time"}, strict=False)
            self._keep_rejected(records.hstack(pl.DataFrame(why)[outcomes[rows]]), kind)

    def _keep_rejected(self, records: pl.DataFrame, kind: Kind) -> None:
        columns = (
            pl.col(name).cast(dtype)
            for name, dtype in self._rejected.schema.items()
            if name in records
        )
        kept = [self._rejected, records.select(*columns, kind=pl.lit(kind))]
        self._rejected = pl.concat(kept, how="diagonal").tail(_REJECTIONS_KEPT)
        if len(faults := records.filter(pl.col("reason") != "empty")["detail"]):
            message = f"some {kind} were rejected ({faults[0]}); see Evaluator.rejected()"
            warnings.warn(message, RejectedRecordsWarning, stacklevel=2)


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


def _describe(source: Any, row: int) -> str:
    return repr(source[row]) if isinstance(source, list | tuple) else f"row {row} of its table"
