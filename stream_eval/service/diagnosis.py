"""Say in the log, and on the page, why few or no predictions find an actual."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from stream_eval.inputs.diagnosis import cautions, diagnose
from stream_eval.service.worker import Worker
from stream_eval.settings import Settings

log = logging.getLogger(__name__)

_FIRST_WAIT, _LONGEST_WAIT = 2.0, 60.0  # seconds between looks
_REPEAT_SECONDS = 600.0


class Diagnosis:
    """Looks soon after the first records, when a mistake is likeliest, then less and less often."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._seen = 0
        self._suspicious = False
        self._logged_at = -_REPEAT_SECONDS

    def look(self, now: float) -> bool:
        """Whether there was anything new to look at."""
        worker = self._worker
        with worker.reading() as tables:
            received = worker.health.records.total()
            unconfirmed = self._suspicious and not worker.notes
            if (received == self._seen and not unconfirmed) or worker.health.catching_up:
                return False
            predictions, actuals = tables.samples()
        self._seen = received
        predictions = _due(predictions, actuals)
        if predictions.is_empty():
            return False  # one half has yet to come
        failing = diagnose(predictions, actuals, worker.settings)
        causes = failing or _cautions(predictions, actuals, worker.settings)
        # One topic may only be a batch ahead, so a cause must hold twice.
        notes, worker.notes = worker.notes, causes if self._suspicious else []
        self._suspicious = bool(causes)
        worth_saying = failing or worker.notes != notes  # a mere caution is given once
        if worker.notes and worth_saying and now - self._logged_at >= _REPEAT_SECONDS:
            self._logged_at = now
            for note in worker.notes:
                log.warning("%s", note)
        return True

    def run(self, stop: threading.Event) -> None:
        wait, started = _FIRST_WAIT, time.monotonic()
        while not stop.wait(wait):
            if self.look(time.monotonic() - started):
                wait = min(2 * wait, _LONGEST_WAIT)


def _cautions(predictions: pl.DataFrame, actuals: pl.DataFrame, settings: Settings) -> list[str]:
    """Of the series in both samples: that one sample lacks a name says nothing."""
    actuals = actuals.join(predictions, on="series", how="semi")
    return cautions(predictions.join(actuals, on="series", how="semi"), actuals, settings)


def _due(predictions: pl.DataFrame, actuals: pl.DataFrame) -> pl.DataFrame:
    """Leave out what is rightly still waiting: targets after the actuals so far."""
    if predictions.is_empty() or actuals.is_empty():
        return predictions.clear()
    clocks = actuals.group_by("series").agg(clock=pl.col("time").max())
    due = pl.col("target_time") <= pl.col("clock").fill_null(actuals["time"].max())
    return predictions.join(clocks, on="series", how="left").filter(due).drop("clock")


@contextmanager
def diagnosing(worker: Worker) -> Iterator[None]:
    stop = threading.Event()
    thread = threading.Thread(target=Diagnosis(worker).run, args=(stop,), name="diagnosis")
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
