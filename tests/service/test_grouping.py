import threading
from concurrent.futures import ThreadPoolExecutor

from stream_eval.errors import UnavailableError
from stream_eval.service.grouping import GroupedIngest
from stream_eval.service.local import LocalRuntime
from stream_eval.service.worker import Worker
from stream_eval.settings import Settings
from tests.support.messages import POINT, payload
from tests.support.waiting import eventually


def while_busy(ingest, requests):
    """The futures of requests that all come while another is served, and each batch's size."""
    sizes, release = [], threading.Event()

    def slow(kind, payloads):
        sizes.append(len(payloads))
        release.wait(60)
        return ingest(kind, payloads)

    grouped = GroupedIngest(slow)
    with ThreadPoolExecutor(len(requests) + 1) as pool:
        pool.submit(grouped, "predictions", [])
        eventually(lambda: sizes)
        futures = [pool.submit(grouped, "predictions", request) for request in requests]
        eventually(lambda: len(grouped._waiting["predictions"]) == len(requests))
        release.set()
    return futures, sizes


def test_waiting_requests_share_a_batch_and_keep_their_own_results():
    requests = [[payload(POINT, series=i)] * i + [b"?"] for i in (1, 2, 3)]
    futures, sizes = while_busy(LocalRuntime(Worker(Settings(step="1h"))).ingest, requests)
    assert sizes == [0, 9]
    for good, future in enumerate(futures, 1):
        outcomes, (rejection,) = future.result()
        assert (len(outcomes), rejection.message) == (good + 1, good)


def test_a_failure_reaches_every_request_of_the_batch():
    def fail(*_):
        raise UnavailableError

    futures, _ = while_busy(fail, [[b"1"], [b"2"]])
    assert [type(future.exception()) for future in futures] == [UnavailableError] * 2
