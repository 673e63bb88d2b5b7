"""A real Prometheus and Alertmanager on loopback, on the files that deploy/ ships.

Only the addresses and the waiting times are changed. The rules are used as they are.
"""

import json
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
import yaml

from tests.support.parts import free_port, need_program
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def read_yaml(path):
    return yaml.safe_load(path.read_text(encoding="utf-8"))


def promtool(*args, stdin=b""):
    """Run it, and fail with whatever it complains of."""
    done = subprocess.run([need_program("promtool"), *args], input=stdin, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


class Prometheus:
    def __init__(self, http):
        self._http = http

    def query(self, expression):
        """The result as a list of (labels, value)."""
        reply = self._http.post("/api/v1/query", data={"query": expression})
        assert reply.is_success, f"{expression}: {reply.text}"
        return [(row["metric"], float(row["value"][1])) for row in reply.json()["data"]["result"]]

    def by(self, label, expression):
        return {labels[label]: value for labels, value in self.query(expression)}

    def failing_rules(self):
        groups = self._http.get("/api/v1/rules").json()["data"]["groups"]
        rules = [rule for group in groups for rule in group["rules"]]
        return {rule["name"]: rule["lastError"] for rule in rules if rule["health"] == "err"}


@contextmanager
def _running(program, config, folder, *flags):
    name = Path(program).name
    address, config_file = f"127.0.0.1:{free_port()}", folder / f"{name}.yml"
    config_file.write_text(yaml.safe_dump(config))
    command = [program, f"--config.file={config_file}", f"--web.listen-address={address}", *flags]
    with (
        (folder / f"{name}.log").open("wb") as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process,
        httpx.Client(base_url=f"http://{address}", timeout=60, trust_env=False) as http,
    ):
        try:
            eventually(lambda: http.get("/-/ready").is_success, ignoring=(httpx.TransportError,))
            yield http
        finally:
            process.kill()


@pytest.fixture
def prometheus(tmp_path):
    """`prometheus({job: [address, ...]}, alertmanager=address)` starts one."""

    def start(jobs, alertmanager=None):
        config = read_yaml(DEPLOY / "prometheus/prometheus.yml")
        config["global"] = {"scrape_interval": "3s", "evaluation_interval": "1s"}
        config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
        config["scrape_configs"] = [
            {"job_name": job, "static_configs": [{"targets": targets}]}
            for job, targets in jobs.items()
        ]
        [alerting] = config["alerting"]["alertmanagers"]
        alerting["static_configs"] = [{"targets": [alertmanager]}] if alertmanager else []
        program, storage = need_program("prometheus"), f"--storage.tsdb.path={tmp_path}/samples"
        flags = [storage, "--rules.alert.resend-delay=1s"]
        return Prometheus(stack.enter_context(_running(program, config, tmp_path, *flags)))

    with ExitStack() as stack:
        yield start


@contextmanager
def _webhook(alerts):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            alerts.extend(json.loads(body)["alerts"])
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@pytest.fixture
def alertmanager(tmp_path):
    """Its `address`, and the `alerts` that its receiver has delivered to a webhook."""
    program, alerts = need_program("prometheus-alertmanager", "alertmanager"), []
    flags = [f"--storage.path={tmp_path}/silences", "--cluster.listen-address="]
    config = read_yaml(DEPLOY / "alertmanager/alertmanager.yml")
    config["route"] |= {"group_wait": "0s", "group_interval": "1s"}
    with _webhook(alerts) as url:
        config["receivers"][0]["webhook_configs"] = [{"url": url}]
        with _running(program, config, tmp_path, *flags) as http:
            yield SimpleNamespace(address=http.base_url.netloc.decode(), alerts=alerts)
