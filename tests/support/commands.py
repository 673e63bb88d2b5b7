"""Run the `stream-eval` command in this process, on files that a test writes."""

import json
import sys
from dataclasses import dataclass

import pytest

from stream_eval.cli import main


@dataclass
class Finished:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def stream_eval(capsys, monkeypatch):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["stream-eval", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Finished(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a file in the test's folder, and give its path as text."""

    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return write_file
