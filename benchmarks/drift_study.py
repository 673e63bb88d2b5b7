"""A seeded study of the two drift alarms and of `horizon_scp`, through the real `Evaluator`.

    python benchmarks/drift_study.py [--seed N] [--runs N] [--entsoe FILE]

It prints each figure beside its target, and exits with 1 if one is missed.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view
from river.drift import ADWIN
from scipy.signal import lfilter

from stream_eval import Evaluator
from stream_eval.spectral.coherence import block_scp, refresh_hop
from stream_eval.spectral.linear import HISTORY

BLOCK = 96
HOP = refresh_hop(BLOCK)
DAY = 24
WARM_UP = 14  # blocks: two for the first value, and twelve for the baseline
KINDS = ("predictability", "model")


class Figure(NamedTuple):
    name: str
    value: float
    low: float = 0
    high: float = np.inf

    @property
    def met(self):
        return self.low <= self.value <= self.high


def daily(random, shape, amplitude=3.0, period=DAY):
    return amplitude * np.sin(
        2 * np.pi * (np.arange(shape[1]) / period + random.random((shape[0], 1)))
    )


def autoregression(shocks, coefficient, lag=1):
    return lfilter([1], [1, *[0] * (lag - 1), -coefficient], shocks)


def evaluate(actual, forecast, trajectories=False):
    """Stream [run, step] arrays. Forecasts are issued one step ahead, or each day for the next."""
    runs, steps = actual.shape
    series = pl.Series(np.arange(runs).astype(str)).gather(np.repeat(np.arange(runs), steps))
    time = np.tile(np.arange(steps), runs)
    issued = (time - time % DAY if trajectories else time) - 1
    evaluator = Evaluator(step="1", season=DAY, window="all")
    predictions = {"issue_time": issued, "target_time": time, "value": forecast.ravel()}
    evaluator.add_predictions(
        pl.DataFrame({"series": series, **predictions}, nan_to_null=True).drop_nulls()
    )
    evaluator.add_actuals(
        pl.DataFrame({"series": series, "time": time, "value": actual.ravel()}, nan_to_null=True)
    )
    evaluator.close()
    return evaluator


def stationary(random, shape):
    """Name, actuals and the best forecast of processes in which nothing changes."""
    noise, heavy = random.normal(size=shape), random.standard_t(3, shape) / np.sqrt(3)
    cycle = daily(random, shape)
    weekly = cycle + daily(random, shape, amplitude=2, period=7 * DAY)
    yield "white", noise, 0 * noise
    for coefficient in (0.95, 0.995):
        values = autoregression(noise, coefficient)
        yield f"AR({coefficient})", values, values - noise
    yield "daily cycle", cycle + noise, cycle
    yield "daily and weekly", weekly + noise, weekly
    yield "t(3)", heavy, 0 * heavy
    yield "daily cycle and t(3)", cycle + heavy, cycle
    for share in (0.3, 0.03):
        demand = (random.random(shape) < share) * random.gamma(2, 2, shape)
        yield f"intermittent, {share:.0%} not zero", demand, np.full(shape, 4 * share)


def false_alarms(random, runs, blocks=100) -> Iterator[Figure]:
    scales = np.geomspace(1e-3, 1e6, runs)[:, None]
    for name, actual, forecast in stationary(random, (runs, (WARM_UP + blocks) * BLOCK)):
        kinds = evaluate(actual * scales, forecast * scales).alarms()["kind"]
        for kind in KINDS:
            rate = 1000 * (kinds == kind).sum() / (runs * blocks)
            yield Figure(f"{name}: false {kind} alarms per 1,000 blocks", rate, high=1)


def changes(random, shape, onset):
    """Name, the alarm that is right, actuals and forecast."""
    cycle, noise = daily(random, shape), random.normal(size=shape)
    changed = np.arange(shape[1]) >= onset[:, None]
    yield "noise doubles", "predictability", cycle + noise * (1 + changed), cycle
    yield "bias of 1.5 σ", "model", cycle + noise, cycle + 1.5 * changed
    yield (
        "slip of two hours",
        "model",
        cycle + noise,
        np.where(changed, np.roll(cycle, 2, 1), cycle),
    )


def detection(random, runs, trajectories=False) -> Iterator[Figure]:
    """Changes come at any step from the end of the warm-up on."""
    onset = random.integers(WARM_UP * BLOCK, 46 * BLOCK, runs)
    for name, right, actual, forecast in changes(random, (runs, 70 * BLOCK), onset):
        name += ", trajectories" if trajectories else ""
        alarms = evaluate(actual, forecast, trajectories).alarms()
        (wrong,) = set(KINDS) - {right}
        ours, others = (
            delays(alarms.filter(kind=kind).select("series", "time").rows(), onset)
            for kind in (right, wrong)
        )
        adwin = np.median(delays(adwin_alarms(actual, forecast, right), onset))
        yield Figure(f"{name}: {right} within 4 blocks", np.mean(ours <= 4), low=0.9)
        yield Figure(f"{name}: {wrong} fires", np.isfinite(others).mean(), high=0.05)
        yield Figure(f"{name}: ADWIN's median delay in blocks", adwin)
        yield Figure(f"{name}: median delay in blocks", np.median(ours), high=adwin / 4)


def adwin_alarms(actual, forecast, kind):
    """River's default ADWIN on the same signal, refresh by refresh."""
    for run, (y, f) in enumerate(zip(actual, forecast, strict=True)):
        both, error = (sliding_window_view(values, 2 * BLOCK)[::HOP] for values in (y, f - y))
        blocks = block_scp(both[:, :BLOCK], both[:, BLOCK:])
        mse = np.square(error[:, BLOCK:]).mean(axis=1)
        detector = ADWIN()
        for refresh, value in enumerate(
            np.log(mse / blocks.mse_lb) if kind == "model" else blocks.scp
        ):
            detector.update(value)
            if detector.drift_detected:
                yield run, 2 * BLOCK + refresh * HOP


def delays(alarms, onset):
    """Blocks from each run's change to its next alarm; infinite if there is none."""
    first = np.full(len(onset), np.inf)
    for run, time in ((int(run), time) for run, time in alarms):
        if time > onset[run]:
            first[run] = min(first[run], (time - onset[run]) / BLOCK)
    return first


def closed_forms(random, runs) -> Iterator[Figure]:
    shape, h = (runs, 2 * HISTORY), np.arange(1, 49)
    noise = random.normal(size=shape)
    processes = {
        "white": (noise, 0),
        "AR(0.5)": (autoregression(noise, 0.5), 0.5 ** (2 * h)),
        "AR(0.9)": (autoregression(noise, 0.9), 0.9 ** (2 * h)),
        "seasonal AR(0.8)": (autoregression(noise, 0.8, DAY), 0.8 ** (2 * np.ceil(h / DAY))),
        "sine of 3 σ": (daily(random, shape) + noise, 4.5 / 5.5),
        "sine of 1 σ": (daily(random, shape, amplitude=1) + noise, 0.5 / 1.5),
    }
    for name, (actual, exact) in processes.items():
        evaluator = evaluate(actual, np.roll(actual, 1, axis=1))
        curve = evaluator.tables.horizon_curve(h.tolist())
        mean = curve.group_by("horizon").agg(pl.col("horizon_scp").mean()).sort("horizon")
        gap = np.abs(mean["horizon_scp"].to_numpy() - exact).max()
        yield Figure(f"{name}: largest gap of the mean horizon_scp, h = 1 to 48", gap, high=0.05)
        if name == "white":
            credit = evaluator.scores(by=["series"])["horizon_lur"].fill_null(0)
            yield Figure(
                "white: runs that credit a last-value forecast", (credit > 0).sum(), high=0
            )


def real_load(path) -> Iterator[Figure]:
    """A year of hourly load from ENTSO-E, whose columns are time, forecast and actual."""
    rows = pl.read_csv(path, null_values=["N/A", ""], glob=False).drop(pl.nth(0))
    forecast, actual = rows.filter(pl.any_horizontal(pl.all().is_not_null())).to_numpy().T
    kinds = evaluate(actual[None], forecast[None]).alarms()["kind"]
    yield Figure("real load: predictability alarms in the year", (kinds == KINDS[0]).sum(), high=2)
    yield Figure("real load: model alarms in the year", (kinds == KINDS[1]).sum())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=200, help="series in each experiment")
    parser.add_argument("--entsoe", type=Path, help="a 'Total Load - Day Ahead / Actual' CSV file")
    options = parser.parse_args()
    random, runs = np.random.default_rng(options.seed), options.runs
    experiments = [
        closed_forms(random, runs),
        false_alarms(random, runs),
        detection(random, runs),
        detection(random, runs, trajectories=True),
        real_load(options.entsoe) if options.entsoe else [],
    ]
    missed = False
    for figure in (figure for experiment in experiments for figure in experiment):
        target = f">= {figure.low}" if figure.low else f"<= {figure.high:.3g}"
        verdict = f"{target:8} {'met' if figure.met else 'MISSED'}"
        print(f"{figure.name:72} {figure.value:7.3f}  {'' if target == '<= inf' else verdict}")
        missed |= not figure.met
    sys.exit(missed)


if __name__ == "__main__":
    main()
