"""Clocks, comparisons and the rows that they make."""

import gc
import subprocess
import sys
import time
from typing import NamedTuple

import numpy as np

# A child's peak memory starts from its parent's, so a small process in between measures it.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - start, peak * 1024, file=sys.stderr)
"""


class Process(NamedTuple):
    seconds: float
    peak_bytes: float
    output: bytes


def timed(work, repeats=1):
    """The best wall-clock time of several runs, and the last result."""
    best = np.inf
    for _ in range(repeats):
        result = None
        gc.collect()
        start = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - start)
    return best, result


def whole_process(*arguments, repeats=1):
    """The quickest of several runs of Python with these arguments."""
    command = [sys.executable, "-c", _MEASURE, sys.executable, *map(str, arguments)]
    runs = [subprocess.run(command, capture_output=True, check=True) for _ in range(repeats)]
    return min(Process(*map(float, run.stderr.split()), run.stdout) for run in runs)


def agree(ours, theirs):
    np.testing.assert_allclose(np.asarray(ours, float), np.asarray(theirs, float), rtol=1e-6)


def figure(value):
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if value >= size:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.3g}"


def compare(path, ours, theirs, unit):
    """A row of two figures, and ours over theirs."""
    return path, f"{figure(ours)} {unit}", f"{figure(theirs)} {unit}", f"{figure(ours / theirs)}×"


def compare_times(path, ours, theirs):
    """A row of two durations, and how many times faster we are."""
    shown = (f"{figure(t)} s" if t >= 0.1 else f"{figure(1000 * t)} ms" for t in (ours, theirs))
    return path, *shown, f"{figure(theirs / ours)}× faster"
