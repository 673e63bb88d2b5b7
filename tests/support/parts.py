"""Real parts that tests depend on: missing ones fail in CI and skip elsewhere."""

import os
import shutil
import socket

import pytest


def need(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return present


def need_program(*names):
    """The path of the first of these programs that is installed."""
    return need(next(filter(None, map(shutil.which, names)), None), f"{names[0]} on PATH")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
