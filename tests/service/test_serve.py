"""`stream-eval serve` as a process."""

import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import httpx
import pytest

from tests.support.messages import POINT, payload
from tests.support.service import COMMAND
from tests.support.waiting import eventually


def pending(service):
    return {row["series"] for row in service.scores(by="series")}


def test_each_acknowledged_post_survives_a_kill(serve):
    service, acknowledged, names = serve("--step", "1h"), set(), count()

    def post_until_killed():
        with pytest.raises(httpx.TransportError):  # noqa: PT012
            while name := f"s{next(names)}":
                assert service.post("predictions", [POINT | {"series": name}])["accepted"] == 1
                acknowledged.add(name)

    for target in (20, 40):
        with ThreadPoolExecutor(4) as pool:
            posters = [pool.submit(post_until_killed) for _ in range(4)]
            try:
                eventually(lambda target=target: len(acknowledged) >= target)
            finally:
                service.kill()
        assert not any(poster.exception() for poster in posters)
        assert pending(service.start()) >= acknowledged


def test_sigterm_finishes_the_request_under_way_and_saves(serve):
    service = serve("--step", "1h", env={"STREAM_EVAL_TOKEN": "s3cret"})
    body = payload(POINT)
    head = f"POST /v1/predictions HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
    with socket.create_connection(("127.0.0.1", service.port), timeout=60) as connection:
        connection.sendall(
            f"{head}Authorization: Bearer s3cret\r\nExpect: 100-continue\r\n\r\n".encode()
        )
        assert b"100 Continue" in connection.recv(1000)
        service.process.terminate()
        eventually(lambda: refuses_connections(service))
        connection.sendall(body)
        assert b"200 OK" in connection.recv(1000)
    assert service.process.wait(60) == 0
    assert (service.folder / "stream-eval-state" / "000000000001.snapshot").exists()
    assert "s3cret" not in service.log


def refuses_connections(service):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", service.port)) != 0


def test_what_stops_a_start_gets_one_line(serve):
    running = serve("--step", "1h")
    for arguments, code, cause in [
        (["--step", "1h", "--listen", running.address], 3, "already in use"),
        (["--step", "1h", "--listen", "127.0.0.1:0"], 3, "another process"),
        (["--step", "1h", "--listen", "8642"], 2, "HOST:PORT"),
        ([], 2, "--step"),
    ]:
        command = [*COMMAND, "serve", *arguments]
        ended = subprocess.run(
            command, cwd=running.folder, capture_output=True, text=True, timeout=60
        )
        (line,) = ended.stderr.splitlines()
        assert (ended.returncode, cause in line) == (code, True), line
