"""The whole demo in one process: the feed, a worker in memory, its server and a live table."""

import threading
from collections.abc import Iterable, Iterator

from rich.console import Console

from stream_eval.demo import screen
from stream_eval.demo.feed import Batch, Feed
from stream_eval.service.local import LocalRuntime
from stream_eval.service.server import listen, serving
from stream_eval.service.worker import Worker
from stream_eval.settings import Settings

_HOURS_PER_SECOND = 4


def run_locally(settings: Settings, stop: threading.Event, seconds: float | None) -> None:
    worker, feed = Worker(settings), Feed(stop)
    with listen(settings.listen) as listener, LocalRuntime(worker) as runtime:
        with Console(stderr=True).status("Forecasting twelve weeks of history"):
            for _ in _ingest(runtime, feed.history()):
                pass
        if stop.is_set():
            return
        with serving(worker, listener) as url:
            screen.show(worker, url, _ingest(runtime, feed.live(_HOURS_PER_SECOND, seconds)))


def _ingest(runtime: LocalRuntime, batches: Iterable[Batch]) -> Iterator[None]:
    """Pauses whenever the actuals have caught up with the predictions."""
    for kind, messages in batches:
        runtime.ingest(kind, [payload.encode() for payload in messages["payload"]])
        if kind == "actuals":
            yield
