"""Let requests that wait at the same time share one batch, and so its fixed cost and its fsync."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from itertools import chain, islice
from typing import NamedTuple, TypeAlias

from stream_eval.arrays import Array
from stream_eval.messages import Rejection
from stream_eval.records import FIRST_REJECTION, Kind

Results: TypeAlias = tuple[Array, list[Rejection]]  # each message's outcome; rejections in order
Ingest: TypeAlias = Callable[[Kind, Sequence[bytes]], Results]


class _Request(NamedTuple):
    payloads: Sequence[bytes]
    results: "Future[Results]"


class GroupedIngest:
    """Whoever gets the turn ingests for all who wait. A lone request waits for no one."""

    def __init__(self, ingest: Ingest) -> None:
        self._ingest = ingest
        self._turn = threading.Lock()
        self._waiting: dict[Kind, deque[_Request]] = {"predictions": deque(), "actuals": deque()}

    def __call__(self, kind: Kind, payloads: Sequence[bytes]) -> Results:
        request, waiting = _Request(payloads, Future()), self._waiting[kind]
        waiting.append(request)
        with self._turn:
            if not request.results.done():
                self._serve(kind, [waiting.popleft() for _ in range(len(waiting))])
        return request.results.result()

    def _serve(self, kind: Kind, requests: list[_Request]) -> None:
        try:
            everything = list(chain.from_iterable(request.payloads for request in requests))
            outcomes, rejections = self._ingest(kind, everything)
        except BaseException as error:
            for request in requests:
                request.results.set_exception(error)
            return
        start, remaining = 0, iter(rejections)
        for payloads, results in requests:
            own = outcomes[start : start + len(payloads)]
            refused = islice(remaining, int((own >= FIRST_REJECTION).sum()))
            results.set_result((own, [each.moved(-start) for each in refused]))
            start += len(payloads)
