"""The state of one process: what its runtime writes, and HTTP, Prometheus and the page read."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike

from stream_eval.engine import Engine
from stream_eval.outputs.prometheus import Health
from stream_eval.records import Kind, Outcome
from stream_eval.settings import Settings
from stream_eval.tables import Tables


def wall_clock() -> int:
    """Microseconds since 1970."""
    return time.time_ns() // 1000


class Worker:
    """Hold `lock` to touch `engines` or `health`, even to read: reads update caches."""

    def __init__(self, settings: Settings, now: Callable[[], int] = wall_clock) -> None:
        self.settings = settings
        self.now = now
        self.lock = threading.RLock()
        self.engines: dict[int, Engine] = {}  # by partition
        self.health = Health()
        self.refresh: Callable[[], None] = lambda: None  # a runtime's last word before each read
        self.notes: list[str] = []  # why predictions find no actual, if they do not

    @contextmanager
    def reading(self) -> Iterator[Tables]:
        with self.lock:
            self.refresh()
            yield Tables(list(self.engines.values()))

    def is_ready(self) -> bool:
        """Never waits: while the lock is taken, the last known answer stands."""
        if self.lock.acquire(blocking=False):
            try:
                self.refresh()
            finally:
                self.lock.release()
        return not self.health.catching_up

    def count(self, kind: Kind, outcomes: ArrayLike) -> None:
        """Count messages, given the outcome of each."""
        counts = np.bincount(np.asarray(outcomes, dtype=np.uint8))
        with self.lock:
            for code in np.flatnonzero(counts).tolist():
                self.health.records[kind, Outcome(code)] += int(counts[code])
