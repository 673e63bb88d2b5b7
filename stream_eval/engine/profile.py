"""One group of series' settings, with defaults filled in and spans parsed."""

import numpy as np

from stream_eval.arrays import Ints
from stream_eval.errors import InputError
from stream_eval.settings import Settings
from stream_eval.settings.series import EVERYTHING
from stream_eval.spectral.coherence import refresh_hop
from stream_eval.spectral.linear import HISTORY
from stream_eval.timegrid import BEGINNING, DAY, END, HOUR, Grid, Span

_CALENDAR_SEASON = {"d": 7, "w": 52, "mo": 12, "q": 4, "y": 1}
_SHORTEST_IDLE = 7 * DAY


class Profile:
    def __init__(self, settings: Settings) -> None:
        if settings.step is None:
            raise InputError("the step is not set: give the series' spacing, such as --step 1h")
        self.settings = settings
        self.grid = Grid(Span.parse(settings.step), settings.timezone or "UTC")
        self.step_length = self.grid.step.length
        self.windows = {
            label: None if label == EVERYTHING else self._span("window", label)
            for label in settings.window
        }
        self.lateness = self._span("lateness", settings.lateness)
        self.delay = self._span("actuals_delay", settings.actuals_delay)
        self.season = self._season()
        self.block = settings.block
        self.hop = refresh_hop(self.block)
        # How far back spectra and baselines look, in steps.
        self.lookback = max(HISTORY, 2 * self.block + self.hop, 2 * self.season)

    @property
    def overdue(self) -> int:
        """How long a series may go without an actual, in microseconds."""
        if self.settings.overdue:
            return self._length(Span.parse(self.settings.overdue))
        # Plain step numbers say nothing about the wall clock.
        return self._length(self.lateness) + self.step_length if self.grid.step.unit else END

    @property
    def idle(self) -> int:
        """How long a series may go without any record before it is dropped."""
        if self.settings.idle:
            return self._length(Span.parse(self.settings.idle))
        return min(max(self.longest_window, 4 * self.overdue, _SHORTEST_IDLE), END)

    @property
    def shortest_lateness(self) -> int:
        """The least that a watermark is behind its clock, however short the days and months."""
        length = self._length(self.lateness)
        return length * 9 // 10 if self.lateness.on_calendar or not self.grid.regular else length

    @property
    def longest_window(self) -> int:
        return max(self._length(span) if span else END for span in self.windows.values())

    def window_start(self, label: str, clock: Ints) -> Ints:
        span = self.windows[label]
        if span is None:
            return np.full_like(clock, BEGINNING)
        return np.maximum(self.grid.before(clock, span), BEGINNING)

    def earliest_window_start(self, clock: Ints) -> Ints:
        """A time that no window reaches back past, at this clock or a later one."""
        starts = [
            self.window_start(label, clock) - _setback(span) for label, span in self.windows.items()
        ]
        earliest: Ints = np.maximum(np.min(starts, axis=0), BEGINNING)
        return earliest

    def watermark(self, clock: Ints) -> Ints:
        return np.maximum(self.grid.before(clock, self.lateness), BEGINNING)

    def steps_through(self, times: Ints) -> Ints:
        """The number of the first step after each time; `BEGINNING` stays as it is."""
        known = times > BEGINNING
        return np.where(known, self.grid.index(np.where(known, times, 0)) + 1, BEGINNING)

    def refresh(self, settled: Ints) -> Ints:
        """The last point of the refresh grid, a step number, that settled time has reached."""
        return np.maximum(self.steps_through(settled) // self.hop * self.hop, BEGINNING)

    def end_of(self, steps: Ints) -> Ints:
        """The last instant before each numbered step; `BEGINNING` stays as it is."""
        known = steps > BEGINNING // 2
        return np.where(known, self.grid.start(np.where(known, steps, 0)) - 1, BEGINNING)

    def _length(self, span: Span) -> int:
        return span.length if span.unit else span.count * self.step_length

    def _span(self, name: str, text: str) -> Span:
        span = Span.parse(text)
        if span.unit and not self.grid.step.unit:
            raise InputError(f"{name} {text} has a unit, but times are plain step numbers")
        if self._length(span) > Span(10_000, "y").length:
            raise InputError(f"{name} {text} is longer than the limit of 10,000 years")
        return span

    def _season(self) -> int:
        step = self.grid.step
        if self.settings.season:
            return max(self.grid.steps_in(self._span("season", self.settings.season)), 1)
        if step.on_calendar:
            cycle = _CALENDAR_SEASON[step.unit]
            return cycle // step.count if cycle % step.count == 0 else 1
        return max(round(DAY / step.length), 1) if step.unit else 1


def _setback(window: Span | None) -> int:
    """How far a calendar window's start can jump back, at a month's end or a clock change."""
    if window is None or not window.on_calendar:
        return 0
    return DAY + HOUR if window.months else HOUR
