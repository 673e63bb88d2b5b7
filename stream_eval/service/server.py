"""Serve a worker over HTTP from a thread, while its runtime has the main one."""

import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from stream_eval.errors import UnavailableError
from stream_eval.service.app import create_app
from stream_eval.service.grouping import Ingest
from stream_eval.service.worker import Worker
from stream_eval.settings.service import split_address

_DRAIN_SECONDS = 5  # for requests under way; leaves time to save before a container is killed


def listen(address: str) -> socket.socket:
    """Take the port first, so that a busy one is known before any state is touched."""
    host, port = split_address(address)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0].lower()
        raise UnavailableError(f"cannot listen on {address}: {cause}; see --listen") from None
    # Without this, which connections inherit, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def serving(worker: Worker, listener: socket.socket, ingest: Ingest | None = None) -> Iterator[str]:
    """Give the URL. On leaving, finish the requests under way."""
    config = uvicorn.Config(
        create_app(worker, ingest),
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    server = uvicorn.Server(config)
    host, port = listener.getsockname()[:2]
    thread = threading.Thread(target=server.run, args=([listener],), name="http")
    thread.start()
    try:
        yield f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    finally:
        server.should_exit = True
        thread.join()


def stop_on_signals() -> threading.Event:
    """An event that SIGTERM or Ctrl-C sets. A second signal ends the process at once."""
    stop = threading.Event()

    def on_signal(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        # The handler may have interrupted `stop.wait`, which holds the lock that `set` needs.
        threading.Thread(target=stop.set).start()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    return stop
