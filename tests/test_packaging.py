"""The wheel runs outside the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_all_that_the_command_needs(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    site = tmp_path / "site"
    install = ["install", "--quiet", "--no-deps", "--no-index", "--target", site, wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(site)}
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    assert run("-c", "import stream_eval; print(stream_eval.__file__)").startswith(str(site))
    files = (ROOT / "examples" / f"{kind}.csv" for kind in ("predictions", "actuals"))
    scores = run(
        site / "bin/stream-eval",
        "score",
        *files,
        "--by",
        "model",
        "--format",
        "json",
        "--report",
        "out.html",
    )
    assert [(row["model"], row["n"]) for row in json.loads(scores)] == [
        ("lgbm", 192),
        ("naive", 192),
    ]
    assert "lgbm" in (tmp_path / "out.html").read_text(encoding="utf-8")
