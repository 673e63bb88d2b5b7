"""Check frames of records and turn them into arrays of numbers.

Each result has the columns `row` (the position in the frame), `series`, `time` and `arrival`.
Rows that fail a check get their outcome and go no further; with none left there are no columns.
"""

from typing import Any

import numpy as np
import polars as pl

from stream_eval.arrays import Array, Bools, Columns, Floats, Ints, blocks, take
from stream_eval.engine.storage.quantiles import TOO_MANY_SETS
from stream_eval.engine.storage.store import NO_HORIZON, Store
from stream_eval.engine.storage.vocabulary import NO_ID
from stream_eval.records import FIRST_REJECTION, QUANTILE_PREFIX, Outcome
from stream_eval.timegrid import BEGINNING, HOUR, MONTH

LARGEST_VALUE = 1e100  # so that squares and their sums stay finite
_FARTHEST_TIME = 8000 * 12 * MONTH
_CLOCK_SKEW = HOUR


def take_in_predictions(store: Store, frame: pl.DataFrame, outcomes: Array) -> Columns:
    if frame.is_empty():
        return {}
    intake = _Intake(store, frame, outcomes)
    target = intake.times("target_time")
    if intake.has("offset"):
        target = store.profile.grid.shift(target, intake.column("offset", 0))
    if store.profile.settings.resample:
        target = store.profile.grid.ends_to_starts(target)
    issue = intake.times("issue_time", required=False)
    lead = _lead(store, issue, target)
    intake.refuse(lead.pop("too_far"), Outcome.LIMIT_HORIZON)
    value = intake.numbers("value")
    quantiles: Columns = {}
    levels, matrix = intake.quantiles()
    if len(levels):
        quantiles["quantiles"] = store.quantiles.add(levels, matrix)
        intake.refuse(quantiles["quantiles"] == TOO_MANY_SETS, Outcome.LIMIT_QUANTILES)
        if 0.5 in levels:
            value = np.where(np.isnan(value), matrix[:, levels.tolist().index(0.5)], value)
    if frame["value"].null_count():
        intake.refuse(np.isnan(value) & np.isnan(matrix).all(axis=1), Outcome.MALFORMED)
    model = intake.names("model", Outcome.LIMIT_MODELS)
    return intake.finish(time=target, model=model, value=value, **lead, **quantiles)


def _lead(store: Store, issue: Ints, target: Ints) -> Columns:
    """Issue times as the store has them: a `horizon`, and `jitter` unless that is always zero."""
    limit = store.profile.settings.limits.horizon
    lead: Columns = {
        "horizon": np.empty(len(issue), np.int32),
        "too_far": np.zeros(len(issue), bool),
    }
    for part in blocks(len(issue)):
        dated = issue[part] != BEGINNING
        issued = np.where(dated, issue[part], target[part])
        horizon = store.profile.grid.horizon(issued, target[part])
        lead["too_far"][part] = np.abs(horizon) > limit
        lead["horizon"][part] = np.where(dated, horizon, NO_HORIZON)
        jitter = issued - target[part] + horizon * store.profile.step_length
        if jitter.any():
            if "jitter" not in lead:
                lead["jitter"] = np.zeros(len(issue), dtype=store.jitter_type)
            lead["jitter"][part] = jitter
    return lead


def take_in_actuals(store: Store, frame: pl.DataFrame, outcomes: Array, *, live: bool) -> Columns:
    if frame.is_empty():
        return {}
    intake = _Intake(store, frame, outcomes)
    columns: Columns = {"time": intake.times("time"), "value": intake.numbers("value")}
    if intake.has("as_of"):
        columns["as_of"] = intake.times("as_of", required=False)
    if intake.has("price"):
        columns["price"] = np.nan_to_num(intake.numbers("price"), nan=1.0)
    if live and store.profile.grid.step.unit:
        latest = store.profile.grid.shift(intake.column("arrival", 0), 1) + _CLOCK_SKEW
        intake.refuse(columns["time"] > latest, Outcome.FUTURE)
    return intake.finish(**columns)


class _Intake:
    def __init__(self, store: Store, frame: pl.DataFrame, outcomes: Array) -> None:
        self._store, self._frame, self._outcomes = store, frame, outcomes

    def has(self, name: str) -> bool:
        return name in self._frame and self._frame[name].null_count() < self._frame.height

    def column(self, name: str, default: Any) -> Array:
        if not self.has(name):
            return np.broadcast_to(default, self._frame.height)
        column = self._frame[name]
        column = column.cast(pl.Float64 if isinstance(default, float) else pl.Int64)
        return (column.fill_null(default) if column.null_count() else column).to_numpy()

    def refuse(self, wrong: Bools | bool, outcome: Outcome) -> None:
        if np.any(wrong):
            np.maximum(self._outcomes, outcome.value, out=self._outcomes, where=wrong)

    def times(self, name: str, *, required: bool = True) -> Ints:
        times = self.column(name, BEGINNING)
        wrong = _beyond(times, _FARTHEST_TIME)
        if not required and wrong is not False:
            wrong &= times != BEGINNING
        self.refuse(wrong, Outcome.MALFORMED)
        return np.where(wrong, 0, times) if np.any(wrong) else times

    def numbers(self, name: str) -> Floats:
        """A column with NaN for null. A NaN that was sent is refused."""
        values = self.column(name, np.nan)
        wrong = _beyond(values, LARGEST_VALUE)
        if wrong is not False and self.has(name):
            self.refuse(wrong & self._frame[name].is_not_null().to_numpy(), Outcome.NON_FINITE)
        return values

    def quantiles(self) -> tuple[Floats, Floats]:
        names = {
            float(name.removeprefix(QUANTILE_PREFIX)): name
            for name in self._frame.columns
            if name.startswith(QUANTILE_PREFIX) and self.has(name)
        }
        levels = sorted(names)
        by_level = np.array([self.numbers(names[level]) for level in levels])
        return np.array(levels), by_level.reshape(len(levels), self._frame.height).T

    def names(self, name: str, past_limit: Outcome) -> Array:
        """Ids for a column of names. Rows already refused add none."""
        store, column = self._store, self._frame[name]
        vocabulary = {"series": store.names, "model": store.models, "labels": store.labels}[name]
        if column.null_count() and name != "labels":
            self.refuse(column.is_null().to_numpy(), Outcome.MALFORMED)
        if self._outcomes.max() >= FIRST_REJECTION:
            sound = pl.Series(self._outcomes < FIRST_REJECTION)
            column = pl.select(pl.when(sound).then(column)).to_series()
        ids = vocabulary.encode(column)
        if ids.min() == NO_ID:
            self.refuse((ids == NO_ID) & column.is_not_null().to_numpy(), past_limit)
        return ids

    def finish(self, **columns: Array) -> Columns:
        if self.has("labels"):
            columns["labels"] = self.names("labels", Outcome.LIMIT_LABELS)
        columns["series"] = self.names("series", Outcome.LIMIT_SERIES)
        columns["arrival"] = self.column("arrival", 0)
        columns["row"] = np.arange(self._frame.height, dtype=np.int32)
        if self._outcomes.max() < FIRST_REJECTION:
            return columns
        sound = self._outcomes < FIRST_REJECTION
        return take(columns, sound) if sound.any() else {}


def _beyond(values: Array, limit: float) -> Bools | bool:
    """Which values are NaN or past ±limit; plain False, found faster, if none is."""
    if -limit <= values.min() and values.max() <= limit:
        return False
    return ~((values >= -limit) & (values <= limit))
