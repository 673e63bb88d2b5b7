"""overlay_dx against the paper's loop, and sliding SCP against SciPy."""

import timeit
from functools import partial

import numpy as np
import polars as pl
from scipy import signal

from benchmarks.measuring import agree, compare_times, timed
from benchmarks.workload import Workload
from stream_eval import Evaluator, overlay_dx

BLOCK, SEGMENT = 96, 32


def overlay_by_thresholds(actual, forecast, *, by_error):
    """As the paper has it, with a band around the actuals for each threshold; or from |e|."""
    error, spread = np.abs(actual - forecast), actual.max() - actual.min()
    percentages, curve = np.arange(100, 0, -0.1), []
    for tolerance in percentages / 100 * spread / 2:
        if by_error:
            inside = error <= tolerance
        else:
            inside = (forecast >= actual - tolerance) & (forecast <= actual + tolerance)
        curve.append(100 * np.count_nonzero(inside) / len(actual))
    return np.trapezoid(curve, dx=(percentages[0] - percentages[-1]) / len(percentages)) / 100**2


def scipy_coherence(past, future):
    past, future = (block - block.mean(axis=-1, keepdims=True) for block in (past, future))
    options = {"nperseg": SEGMENT, "detrend": False, "return_onesided": False}
    half = np.s_[..., : SEGMENT // 2 + 1]
    past_power, power = (signal.welch(block, **options)[1][half] for block in (past, future))
    cross = signal.csd(past, future, **options)[1][half]
    return (np.abs(cross) ** 2 / past_power).sum(axis=-1) / power.sum(axis=-1)


def _overlay():
    rng = np.random.default_rng(0)
    actual = rng.gamma(4, 10, 17_472)
    forecast = actual + rng.normal(0, 5, len(actual))
    for name, step, by_error in (
        ("exact, against the paper's loop", None, False),
        ("on the paper's grid, against the same", 0.1, False),
        ("exact, against that loop with the errors taken once", None, True),
    ):
        theirs, answer = timed(
            partial(overlay_by_thresholds, actual, forecast, by_error=by_error), 20
        )
        agree(overlay_dx(actual, forecast, step=0.1), answer)
        ours = min(timeit.repeat(partial(overlay_dx, actual, forecast, step=step), number=50)) / 50
        yield compare_times(f"`overlay_dx`, 17k points, {name}", ours, theirs)


def _sliding_scp():
    workload = Workload(horizons=1, steps=496, steps_per_batch=496)
    ((_, actuals),) = workload.batches()
    values = actuals["value"].to_numpy().reshape(workload.steps, -1).T
    ends = range(2 * BLOCK, workload.steps + 1, SEGMENT // 2)

    def ours():
        evaluator = Evaluator(step="1h", window="all", lateness=0)
        evaluator.add_actuals(actuals)
        return evaluator.tables.scp_history()

    def theirs(rows):
        return [
            scipy_coherence(rows[..., end - 2 * BLOCK : end - BLOCK], rows[..., end - BLOCK : end])
            for end in ends
        ]

    seconds, history = timed(ours, 5)
    number = pl.col("series").str.strip_prefix("site-").cast(int)
    for name, peer in (
        ("on each window", lambda: [theirs(row) for row in values]),
        ("on all series at once", lambda: np.transpose(theirs(values))),
    ):
        peer_seconds, answer = timed(peer)
        agree(history.sort(number, "time")["coherence"], np.ravel(answer))
        yield compare_times(
            f"Sliding SCP, 1,000 series, against SciPy {name}", seconds, peer_seconds
        )


def run():
    yield from _overlay()
    yield from _sliding_scp()
