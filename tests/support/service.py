"""A real `stream-eval serve` process on a free loopback port."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import pytest

from tests.support.parts import free_port
from tests.support.waiting import eventually

COMMAND = (sys.executable, "-m", "stream_eval")


class Service:
    """Runs in `folder`, where its state and log stay. It can be started again after it ends."""

    def __init__(self, folder, *args, env=None):
        self.folder = Path(folder)
        self.args = args
        self.env = env or {}
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.address}"
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        self.process = None

    def start(self, wait=True):
        with (self.folder / "serve.log").open("ab") as log:
            self.process = subprocess.Popen(
                [*COMMAND, "serve", "--listen", self.address, *map(str, self.args)],
                cwd=self.folder,
                env=os.environ | self.env,
                stdout=log,
                stderr=log,
            )
        return self.wait_until_ready() if wait else self

    def wait_until_ready(self, timeout=90):
        def ready():
            if self.process.poll() is not None:
                pytest.fail(f"serve ended with {self.process.returncode}:\n{self.log}")
            return self.http.get("/readyz").is_success

        eventually(ready, timeout, ignoring=(httpx.TransportError,))
        return self

    def stop(self):
        """SIGTERM; gives the exit code."""
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    @property
    def log(self):
        return (self.folder / "serve.log").read_text()

    def get(self, path, **params):
        return self.http.get(path, params=params).raise_for_status()

    def scores(self, **params):
        return self.get("/v1/scores", **params).json()

    def post(self, kind, records):
        """The reply to a list of dicts."""
        return self.http.post(f"/v1/{kind}", content=json.dumps(records)).raise_for_status().json()


@pytest.fixture
def serve(tmp_path):
    """`serve("--step", "1h", env={...}, wait=True)` starts a service, killed after the test."""
    services = []

    def start(*args, env=None, wait=True):
        services.append(Service(tempfile.mkdtemp(dir=tmp_path), *args, env=env))
        return services[-1].start(wait)

    yield start
    for service in services:
        service.kill()
        service.http.close()
