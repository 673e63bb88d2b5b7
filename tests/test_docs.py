"""Every example in the README and the docs runs, and the reference tables are complete."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tomllib
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import pytest

from stream_eval.metrics import METRICS
from stream_eval.settings import Settings, validate_settings
from stream_eval.tables.slice_keys import SLICES
from tests.support.parts import free_port

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BROKER, SERVER = "127.0.0.1:9092", "127.0.0.1:8642"
WAIT = f"curl -fs --retry 200 --retry-all-errors --retry-delay 1 http://{SERVER}/readyz"


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [(language, code) for language, code in found if not languages or language in languages]


def as_script(page):
    """One shell script. Python blocks that follow each other share their names."""
    lines = ["set -e"]
    for language, run in groupby(blocks(page, "sh", "python"), key=lambda block: block[0]):
        code = "".join(code for _, code in run)
        if language == "python":
            lines.append(f"python - <<'PYTHON'\n{code}PYTHON")
        else:
            # `make` and `pip` set up an environment, which tests/test_packaging.py covers.
            code = re.sub(r"^(make|pip) .*", "", code, flags=re.MULTILINE)
            lines.append(re.sub(r" &$", f" &\n{WAIT}", code, flags=re.MULTILINE))
    return "\n".join(lines)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "sh", "python")], ids=lambda p: p.name
)
def test_examples_run(page, tmp_path, request):
    script = as_script(page).replace(SERVER, f"127.0.0.1:{(port := free_port())}")
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "STREAM_EVAL_LISTEN": f"127.0.0.1:{port}",
    }
    if BROKER in script:
        script = script.replace(BROKER, request.getfixturevalue("broker").address)
        environment["STREAM_EVAL_KAFKA__GROUP"] = f"docs-{page.stem}"
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    with (tmp_path / "output").open("w") as output:
        shell = subprocess.Popen(
            ["bash", "-c", script],
            cwd=tmp_path,
            env=environment,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            status = shell.wait(240)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    assert status == 0, (tmp_path / "output").read_text()[-3000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_settings_are_valid_and_links_lead_somewhere(page):
    for _, code in blocks(page, "toml"):
        validate_settings(tomllib.loads(code))
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
    assert {language for language, _ in blocks(page)} <= {
        "sh",
        "python",
        "toml",
        "text",
        "json",
        "promql",
    }


def test_every_metric_and_slice_is_listed():
    text = (ROOT / "docs/metrics.md").read_text()
    for metric in METRICS:
        assert f"| `{metric.name}` | {metric.meaning} |" in text.replace(r"\|", "|")
    assert [name for name in SLICES if f"`{name}`" not in text] == []


def test_every_setting_is_documented():
    text = "".join(page.read_text() for page in PAGES)
    values = Settings().model_dump()
    names = [
        *values,
        *(name for table in values.values() if isinstance(table, dict) for name in table),
    ]
    assert [name for name in names if not re.search(rf"[`.\[]{name}\]*`", text)] == []
