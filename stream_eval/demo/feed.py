"""The fleet's messages: its history at once, then more in accelerated time."""

import math
import threading
import time
from collections.abc import Iterator
from typing import TypeAlias

import polars as pl

from stream_eval.demo import world
from stream_eval.demo.models import Forecasters
from stream_eval.messages import encode_messages
from stream_eval.records import Kind

Batch: TypeAlias = tuple[Kind, pl.DataFrame]

# Far enough into the first episode that both alarms have been raised.
_HISTORY = world.CALM + 12 * 24
_HOURS_AT_ONCE = 12 * 24


class Feed:
    """Starts at `hour` and never overtakes the wall clock, whose future the service rejects."""

    def __init__(self, stop: threading.Event, hour: int = 0) -> None:
        self._stop = stop
        self._hour = hour
        self._forecasters = Forecasters(hour)

    def history(self) -> Iterator[Batch]:
        while self._hour < _HISTORY and not self._stop.is_set():
            yield from self._advance(min(_HOURS_AT_ONCE, _HISTORY - self._hour))

    def live(self, hours_per_second: int, seconds: float | None) -> Iterator[Batch]:
        """Predictions and then actuals each second, until stopped or for so many `seconds`."""
        deadline = math.inf if seconds is None else time.monotonic() + seconds
        while (
            not self._stop.wait(min(1, deadline - time.monotonic())) and time.monotonic() < deadline
        ):
            present = world.hour_of(time.time_ns() // 1000)
            if self._hour <= present:
                yield from self._advance(min(hours_per_second, present + 1 - self._hour))

    def _advance(self, hours: int) -> Iterator[Batch]:
        start, self._hour = self._hour, self._hour + hours
        predictions = self._forecasters.issue_until(self._hour)
        yield "predictions", encode_messages("predictions", predictions)
        yield "actuals", encode_messages("actuals", world.readings(start, self._hour))
