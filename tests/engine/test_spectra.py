"""Streaming SCP, LUR, the linear floor and alarms."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.signal import lfilter

from stream_eval import Evaluator, scp
from stream_eval.engine import Engine
from stream_eval.engine.snapshot import dump, load
from stream_eval.records import Outcome
from stream_eval.spectral.coherence import block_lur
from stream_eval.tables import Tables
from tests.support.frames import START, actuals, hour, hours, one_step_ahead, predictions


def cycle(steps, seed=0, noise=1):
    clean = 3 * np.sin(2 * np.pi * np.arange(steps) / 24)
    return clean, clean + noise * np.random.default_rng(seed).normal(size=steps)


def test_the_stream_reproduces_the_published_etth1_values(data):
    ett = pl.read_csv(data / "ett" / "ETTh1.csv")
    for case in pl.read_csv(data / "expected" / "etth1_scp_lur.csv").to_dicts():
        block, row = case["block"], case["first_future_row"]
        values = ett[case["column"]].to_numpy()[row - block : row + block]
        end = -int(START.timestamp() // 3600) % (16 * 24 * 42)  # on every block's grid
        targets = np.arange(end - block, end)
        ev = Evaluator(step="1h", block=block)
        ev.add_predictions(
            predictions(targets[0] - 1, targets, np.resize(values[block - 24 : block], block))
        )
        ev.add_actuals(actuals([*values, 0, 0, 0, 0], first=end - 2 * block))
        (found,) = ev.predictability().to_dicts()
        for name in list(case)[3:]:
            assert found[name] == pytest.approx(case[name], rel=1e-8, abs=1e-9), (case, name)


def test_the_stream_reproduces_the_published_nord_pool_overlay(data):
    prices = pl.read_csv(next((data / "nordpool").glob("*.csv")))
    expected = pl.read_csv(data / "expected" / "nordpool_overlay.csv")
    ev = Evaluator(step="1h", window="all")
    for first in range(0, len(prices), 2000):
        part = prices[first : first + 2000]
        for model in expected["model"]:
            ev.add_predictions(one_step_ahead(part[model].to_numpy(), first, model=model))
        ev.add_actuals(actuals(part["Real price"], first))
        scores = ev.scores(by="model")
    assert dict(scores["model", "overlay_dx"].rows()) == pytest.approx(
        dict(expected["model", "overlay_dx"].rows()), abs=1e-10
    )


def test_a_late_revision_corrects_scp():
    _, y = cycle(324)
    ev = Evaluator(step="1h")
    ev.add_actuals(actuals(y))
    assert ev.predictability()["scp"][0] == pytest.approx(scp(y[128:224], y[224:320]).scp)
    y[250] += 5
    ev.add_actuals({"series": "s", "time": hour(250), "value": y[250]})
    assert ev.predictability()["scp"][0] == pytest.approx(scp(y[128:224], y[224:320]).scp)
    assert ev.tables.scp_history().row(-1)[1:3] == (
        hour(320),
        pytest.approx(ev.predictability()["scp"][0]),
    )


@pytest.mark.parametrize(("gap", "defined"), [(9, True), (10, False)])
def test_gaps_up_to_a_tenth_of_a_block_are_bridged(gap, defined):
    _, y = cycle(324)
    y[260 : 260 + gap] = np.nan
    ev = Evaluator(step="1h")
    ev.add_actuals(actuals(y))
    assert (ev.predictability()["scp"][0] is not None) == defined


def test_spectra_take_the_earliest_actual_of_each_step():
    _, y = cycle(324)
    ev = Evaluator(step="1h")
    ev.add_actuals(actuals(y))
    ev.add_actuals(actuals(np.arange(324.0) ** 2).with_columns(pl.col("time").dt.offset_by("30m")))
    assert ev.predictability()["scp"][0] == pytest.approx(scp(y[128:224], y[224:320]).scp)


@pytest.mark.parametrize("seed", range(3))
def test_lur_sums_the_settled_trajectories_however_they_arrive(seed):
    rng = np.random.default_rng(seed)
    clean, y = cycle(400, seed)
    issued, expected = [], []
    for issue in range(60, 399):
        # Two issues an hour share horizons; a dropped target cuts a trajectory in two.
        for minutes in (0, 20)[: rng.integers(1, 3)]:
            targets = issue + 1 + np.arange(rng.choice([10, 16, 24, 40]))
            values = np.resize(clean, 456)[targets % 384] + rng.normal(size=len(targets))
            kept = rng.random(len(targets)) > 0.01
            frame = predictions(issue, targets[kept], values[kept])
            issued.append(frame.with_columns(pl.col("issue_time").dt.offset_by(f"{minutes}m")))
            for run in np.split(
                np.flatnonzero(kept), np.flatnonzero(np.diff(targets[kept]) > 1) + 1
            ):
                first, size = targets[run[0]], len(run)
                if size >= 16 and 399 - 100 < targets[run[-1]] <= 399 - 4:
                    blocks = y[first - size : first], y[first : first + size], values[run]
                    expected.append(np.sum(block_lur(*np.array(blocks)[:, None]), axis=(1, 2)))
    rows = pl.concat(issued)
    rows = rows.with_columns(
        due=rows["issue_time"]
        + pl.Series(rng.exponential(9, len(rows)) * 3.6e9).cast(pl.Duration("us"))
    )
    ev = Evaluator(step="1h", window=100)
    for first in range(0, 400, 20):
        due = pl.col("due").is_between(
            hour(first), hour(first + 20 if first < 380 else 999), closed="left"
        )
        ev.add_predictions(rows.filter(due).drop("due").sample(fraction=1, shuffle=True, seed=seed))
        ev.add_actuals(actuals(y[first : first + 20], first))
        ev.predictability()
    at_once = Evaluator(step="1h", window=100)
    at_once.add_actuals(actuals(y))
    at_once.add_predictions(pl.concat(issued))
    assert_frame_equal(ev.predictability(), at_once.predictability())
    used, available = np.sum(expected, axis=0)
    assert ev.predictability()["instances", "lur"].row(0) == pytest.approx(
        (len(expected), used / available)
    )


def test_the_floor_of_an_autoregression_and_the_credit_of_its_best_forecast():
    ev = Evaluator(step="1h", window=1000)
    for seed in range(12):
        y = lfilter([1], [1, -0.9], np.random.default_rng(seed).normal(size=1100))
        issued, horizons = np.arange(1090)[:, None], np.array([0, 1, 2, 5])
        ev.add_predictions(
            predictions(issued, issued + horizons, y[issued] * 0.9**horizons, f"s{seed}")
        )
        ev.add_actuals(actuals(y, series=f"s{seed}"))
    scores = ev.scores(by="horizon")
    assert scores["horizon_scp"][0] is None
    assert scores["horizon_scp"][1:].to_list() == pytest.approx(0.81 ** horizons[1:], abs=0.05)
    assert scores["horizon_lur"][1:].to_list() == pytest.approx([1, 1, 1], abs=0.1)


def test_a_last_value_forecast_of_white_noise_gets_no_credit():
    y = np.random.default_rng(0).normal(size=1100)
    ev = Evaluator(step="1h")
    ev.add_predictions(one_step_ahead(y[:-1], 1))
    ev.add_actuals(actuals(y))
    assert ev.scores()["horizon_scp"][0] < 0.05
    assert ev.scores()["horizon_lur"][0] is None


def two_stories(steps=3300, change=2900):
    """Series `noisy` gets harder; on series `stale` the model gains a bias."""
    clean, calm = cycle(steps, 1)
    after = np.arange(steps) >= change
    noisy = np.where(after, cycle(steps, 2, noise=2.5)[1], cycle(steps, 3)[1])
    observed = [actuals(noisy, series="noisy"), actuals(calm, series="stale")]
    forecast = [
        one_step_ahead(clean, series="noisy"),
        one_step_ahead(clean + 2 * after, series="stale"),
    ]
    return pl.concat(forecast), pl.concat(observed)


def test_alarms_name_the_cause():
    ev = Evaluator(step="1h")
    forecast, observed = two_stories()
    ev.add_actuals(observed)
    ev.add_predictions(forecast)
    alarms = ev.alarms().sort("series")
    assert alarms["series", "model", "kind", "active"].rows() == [
        ("noisy", None, "predictability", True),
        ("stale", "m", "model", True),
    ]
    assert alarms["time"].is_between(hour(2900), hour(3300)).all()
    assert (alarms["after"] > alarms["before"]).to_list() == [False, True]


def test_a_backlog_raises_the_same_alarms_as_a_live_run_with_restarts():
    rng = np.random.default_rng(5)
    forecast, observed = two_stories()
    revised = observed.sample(300, seed=1).with_columns(pl.col("value") + 3)

    def received(frame, time, delay):
        frame = frame.with_columns(pl.col("^.*time$").dt.epoch("us"))
        lag = pl.Series((delay * 3.6e9).astype(np.int64))
        return frame.with_columns(arrival=pl.col(time) + lag)

    forecast = received(forecast, "issue_time", rng.exponential(3, len(forecast))).sort("arrival")
    observed = pl.concat(
        [
            received(observed, "time", rng.exponential(2, len(observed))),
            received(revised, "time", rng.uniform(20, 90, 300)),
        ]
    ).sort("arrival")

    settings = Evaluator(step="1h").settings
    results = []
    for size in (10_000, 700, 37):
        engine, late = Engine(settings, live=True), 0
        for first in range(-1, 3400, size):
            start, end = hours([first, first + size]).dt.epoch("us")
            due = pl.col("arrival").is_between(start, end, closed="left")
            late += (
                np.concatenate(engine.apply(forecast.filter(due), observed.filter(due)))
                == Outcome.LATE
            ).sum()
            engine.settle()
            engine = load(dump(engine), settings) if rng.random() < 0.2 else engine
        results.append((Tables([engine]).alarms(), late))
    assert len(results[0][0]) == 2
    for alarms, late in results[1:]:
        assert_frame_equal(alarms, results[0][0], rel_tol=1e-9)
        assert late == results[0][1] > 300


def test_past_actuals_warm_up_a_series_that_has_already_started():
    _, y = cycle(3000)
    ev = Evaluator(step="1h")
    ev.add_actuals(actuals(y[2700:], 2700))
    assert ev.predictability()["warming_up"][0]
    ev.add_actuals(actuals(y[:2700]))
    assert not ev.predictability()["warming_up"][0]


@pytest.mark.filterwarnings("ignore::stream_eval.evaluator.RejectedRecordsWarning")
@pytest.mark.parametrize("order", ["in time order", "actuals first", "predictions first"])
@pytest.mark.parametrize("started", [False, True])
def test_history_warms_a_models_detector_in_any_order(order, started):
    clean, y = cycle(2300)
    forecast = clean + 2 * (np.arange(2300) >= 1850)
    ev = Evaluator(step="1h")

    def send(first, stop, kinds="pa"):
        for kind in kinds:
            if kind == "p":
                ev.add_predictions(one_step_ahead(forecast[first:stop], first))
            else:
                ev.add_actuals(actuals(y[first:stop], first))
            ev.alarms()

    if started:
        send(1776, 1800)
    if order == "in time order":
        for first in range(0, 1776, 240):
            send(first, min(first + 240, 1776))
    else:
        send(0, 1776, "ap" if order == "actuals first" else "pa")
    assert not ev.predictability()["warming_up"][0]
    send(1776, 2300)
    assert ev.alarms()["kind"].to_list() == ["model"]
    assert ev.tables.status()["predictions"][0] < 200


def test_a_stray_old_prediction_costs_no_warm_up():
    clean, y = cycle(1400)
    ev = Evaluator(step="1h")
    for first in range(0, 1400, 100):
        ev.add_predictions(one_step_ahead(clean[first : first + 100], first))
        ev.add_predictions(one_step_ahead([0], first - 500))
        ev.add_actuals(actuals(y[first : first + 100], first))
        warming_up = ev.predictability()["warming_up"][0]
    assert not warming_up
