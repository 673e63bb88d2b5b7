import contextlib
import json
import os
import pty
import re
import signal
import subprocess

import httpx

from stream_eval.metrics import METRICS
from tests.support.service import COMMAND
from tests.support.waiting import eventually

DEMO = [*COMMAND, "demo", "--listen", "127.0.0.1:0"]


def test_it_opens_with_every_metric_and_both_alarms_then_runs_on_until_ctrl_c():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(DEMO, text=True, **pipes) as demo:
        try:
            url = re.search(r"http://\S+", demo.stdout.readline())[0]
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as http:

                def scores():
                    return http.get("/v1/scores", params={"by": "model"}).json()

                first = scores()
                alarms, exposition = http.get("/v1/alarms").json(), http.get("/metrics").text
                eventually(lambda: scores() != first)
            demo.send_signal(signal.SIGINT)
            output, errors = demo.stdout.read(), demo.stderr.read()
            assert (demo.wait(60), errors.strip()) == (0, "")
        finally:
            demo.kill()

    assert first[0]["model"] == "holt-winters"
    assert [metric.name for metric in METRICS if first[0][metric.name] is None] == []
    assert 0.7 < first[0]["coverage_80"] < 0.9
    assert first[0]["missing"] > 0
    assert {(alarm["series"], alarm["kind"], alarm["active"]) for alarm in alarms} == {
        ("airport", "predictability", True),
        ("harbour", "model", True),
    }
    assert re.search(r'reason="late".* [1-9]', exposition)
    assert not re.search(r'outcome="rejected".* [1-9]', exposition)
    assert f"{url}metrics" in output
    assert "airport: the data got harder" in output
    assert "\x1b" not in output


def test_on_a_terminal_it_redraws_one_table_until_its_time_is_up():
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "80", "LINES": "24"}
    with subprocess.Popen([*DEMO, "--duration", "2"], stdout=terminal, env=environment) as demo:
        os.close(terminal)
        output = b""
        with os.fdopen(screen, "rb", buffering=0) as reader, contextlib.suppress(OSError):
            while chunk := reader.read(4096):  # Linux ends a terminal with an error
                output += chunk
    assert demo.returncode == 0
    assert len(set(re.findall(rb"Simulated time [-\d :]+", output))) > 1
    assert b"\x1b[2K" in output  # erases a line


def test_a_restarted_kafka_feed_goes_on_where_it_stopped(broker, topics):
    def issued_after_a_run(seconds):
        command = [*COMMAND, "demo", "--kafka", broker.address, "--duration", seconds]
        subprocess.run(command, env=os.environ | topics.environment, check=True, timeout=120)
        messages = [json.loads(record.value) for record in broker.read(topics.predictions)]
        return [(each["series"], each["model"], each["issue_time"]) for each in messages]

    first, both = issued_after_a_run("0"), issued_after_a_run("2")
    assert len(first) < len(both) == len(set(both)) < len(first) + 100
    assert broker.read(topics.actuals)
