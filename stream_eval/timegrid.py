"""Spans of time (`15m`, `1mo`) and arithmetic on whole arrays of instants in one time zone."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from stream_eval.arrays import Ints, runs
from stream_eval.errors import InputError

SECOND = 1_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR
MONTH = 2_629_746 * SECOND  # the Gregorian mean

# Far outside any date, yet their difference still fits in 64 bits.
BEGINNING = -(1 << 61)
END = 1 << 61

_UNIT_LENGTH = {
    "": 1,  # plain step numbers
    "ms": 1000,
    "s": SECOND,
    "m": 60 * SECOND,
    "h": HOUR,
    "d": DAY,
    "w": 7 * DAY,
    "mo": MONTH,
    "q": 3 * MONTH,
    "y": 12 * MONTH,
}
_LONGEST_SPAN = 12_000 * MONTH
_FIRST_MONDAY = 4  # days after 1 January 1970


@dataclass(frozen=True)
class Span:
    """A length of time. Days and longer follow the local calendar; no unit means a count."""

    count: int
    unit: str

    @classmethod
    def parse(cls, text: str) -> "Span":
        """
        >>> Span.parse("15min")
        Span(count=15, unit='m')
        """
        match = re.fullmatch(r"(\d+)\s*([a-zA-Z]*)", text.strip())
        if match and match[2] == "M":
            raise InputError(f"{text!r} is ambiguous: write 'm' for minutes or 'mo' for months")
        unit = match[2].lower().replace("min", "m") if match else None
        if not match or unit is None or unit not in _UNIT_LENGTH:
            raise InputError(f"{text!r} is not a span such as 15m, 1h, 1d, 1w, 1mo, 1q or 1y")
        span = cls(int(match[1]), unit)
        if span.length > _LONGEST_SPAN:
            raise InputError(f"{text!r} is longer than the limit of 1,000 years")
        return span

    def __str__(self) -> str:
        return f"{self.count}{self.unit}"

    @property
    def length(self) -> int:
        """Microseconds: exact for a duration, the mean for a calendar unit."""
        return self.count * _UNIT_LENGTH[self.unit]

    @property
    def on_calendar(self) -> bool:
        return _UNIT_LENGTH[self.unit] >= DAY

    @property
    def months(self) -> int:
        """The length in months, or 0 for weeks and shorter units."""
        return self.count * (_UNIT_LENGTH[self.unit] // MONTH)


@dataclass(frozen=True)
class Grid:
    """A step in a time zone. It counts and shifts; it never rounds a record's time."""

    step: Span
    timezone: str = "UTC"

    @cached_property
    def regular(self) -> bool:
        """Whether every step is equally long."""
        return self._is_duration(self.step)

    def shift(self, times: Ints, steps: Ints | int) -> Ints:
        """Move by whole steps. The last day of a month stays the last day."""
        return self._add(times, self.step, steps)

    def before(self, times: Ints, span: Span) -> Ints:
        """Go back by a span, or by that many steps if it has no unit."""
        return self._add(times, span, -1) if span.unit else self.shift(times, -span.count)

    def steps_in(self, span: Span) -> int:
        """The usual number of steps in a span."""
        return round(span.length / self.step.length) if span.unit else span.count

    def horizon(self, issued: Ints, targets: Ints) -> Ints:
        """Whole steps from issue to target, rounded up; calendar units count local periods."""
        step = self.step
        if not step.on_calendar:
            return -((issued - targets) // step.length)
        issued, targets = self.to_local(issued), self.to_local(targets)
        if not step.months:
            return -((issued // DAY - targets // DAY) // (step.length // DAY))
        period = step.months // step.count
        return -((month_number(issued) // period - month_number(targets) // period) // step.count)

    def index(self, times: Ints) -> Ints:
        """The number of the step that holds each time, counted from 1970."""
        if not self.step.on_calendar:
            return (times - self._origin) // self.step.length
        if self.step.months:
            return month_number(self.to_local(times)) // self.step.months
        return (self.to_local(times) - self._origin) // self.step.length

    def start(self, index: Ints) -> Ints:
        """The first instant of each numbered step."""
        if self.step.months:
            return self.from_local(_month_start(index * self.step.months))
        starts = index * self.step.length + self._origin
        return self.from_local(starts) if self.step.on_calendar else starts

    def ends_to_starts(self, times: Ints) -> Ints:
        """Date a month, quarter or year that is dated by its last day by its start instead."""
        if not self.step.months:
            return times
        index = self.index(times)
        at_end = self.index(self._add(times, Span(1, "d"), 1)) > index
        return np.where(at_end, self.start(index), times)

    def to_local(self, times: Ints) -> Ints:
        """What the wall clock shows, in microseconds."""
        if self.timezone == "UTC":
            return times
        starts, lengths = runs(times)
        zoned = pl.Series(times[starts]).cast(pl.Datetime("us", self.timezone))
        return np.repeat(zoned.dt.replace_time_zone(None).to_physical().to_numpy(), lengths)

    def from_local(self, wall: Ints) -> Ints:
        """The first instant at which the wall clock shows a time, or would have."""
        if self.timezone == "UTC":
            return wall
        by_old_offset = wall - self._utc_offset(wall - DAY)
        by_new_offset = wall - self._utc_offset(wall + DAY)
        changed = (self.to_local(by_old_offset) != wall) & (self.to_local(by_new_offset) == wall)
        return np.where(changed, by_new_offset, by_old_offset)

    def _utc_offset(self, times: Ints) -> Ints:
        return self.to_local(times) - times

    @cached_property
    def _origin(self) -> int:
        """Where step 0 starts: weeks begin on Monday, durations at local standard midnight."""
        if self.step.on_calendar or not self.step.unit:
            return _FIRST_MONDAY * DAY if self.step.unit == "w" else 0
        moment = datetime(2020, 1, 1, tzinfo=ZoneInfo(self.timezone))
        offset = (moment.utcoffset() or timedelta()) - (moment.dst() or timedelta())
        return -(offset // timedelta(microseconds=1)) % self.step.length

    def _is_duration(self, span: Span) -> bool:
        return not span.on_calendar or (self.timezone == "UTC" and not span.months)

    def _intended(self, times: Ints) -> Ints:
        """`to_local`, except that a day whose midnight the clocks skip still starts at midnight."""
        wall = self.to_local(times)
        at_one = np.flatnonzero(wall % DAY == HOUR)
        wall[at_one[self.from_local(wall[at_one] - HOUR) == times[at_one]]] -= HOUR
        return wall

    def _add(self, times: Ints, span: Span, count: Ints | int) -> Ints:
        if self._is_duration(span):
            return times + count * span.length
        known = (times > BEGINNING // 2) & (times < END // 2) & (count != 0)
        wall = self._intended(np.where(known, times, 0))
        moved = (
            _add_months(wall, count * span.months) if span.months else wall + count * span.length
        )
        return np.where(known, self.from_local(moved), times)


def month_number(wall: Ints) -> Ints:
    """Months since January 1970."""
    return wall.view("datetime64[us]").astype("datetime64[M]").view(np.int64)


def _month_start(month: Ints) -> Ints:
    return month.view("datetime64[M]").astype("datetime64[us]").view(np.int64)


def _add_months(wall: Ints, months: Ints | int) -> Ints:
    month = month_number(wall)
    day, time_of_day = np.divmod(wall - _month_start(month), DAY)
    start = _month_start(month + months)
    last_day = (_month_start(month + months + 1) - start) // DAY - 1
    at_month_end = wall + DAY >= _month_start(month + 1)
    day = np.where(at_month_end, last_day, np.minimum(day, last_day))
    moved: Ints = start + day * DAY + time_of_day
    return moved
