"""Window scores equal a batch computation, whatever the order, batches, repeats and restarts."""

import random
from datetime import datetime, timedelta

import polars as pl
import pytest

from stream_eval import Evaluator
from stream_eval.engine import Engine
from stream_eval.engine.snapshot import dump, load
from stream_eval.inputs.tables import read_table
from stream_eval.settings import Settings
from stream_eval.tables import Tables
from tests.support.oracle import Calendar, assert_same_scores, batch_scores, instant

pytestmark = pytest.mark.filterwarnings("ignore::stream_eval.evaluator.RejectedRecordsWarning")

GRIDS = {
    "hourly": ("2026-01-05T00:00Z", {"step": "1h", "window": 30, "season": 6}),
    "+05:30": ("2026-01-05T00:00+05:30", {"step": "1h", "window": 20, "timezone": "Asia/Kolkata"}),
    "spring": (
        "2026-03-26T00:00+01:00",
        {"step": "1h", "window": "1d", "timezone": "Europe/Berlin"},
    ),
    "autumn": (
        "2026-10-24T06:00+02:00",
        {"step": "15m", "window": "6h", "season": 8, "timezone": "Europe/Berlin"},
    ),
    "local days": (
        "2026-01-20T00:00-05:00",
        {"step": "1d", "window": "1mo", "season": 7, "timezone": "America/New_York"},
    ),
    "weeks": ("2024-01-06T00:00Z", {"step": "1w", "window": 26, "season": 4, "lateness": 0}),
    "month ends": ("2005-01-31T00:00Z", {"step": "1mo", "window": 24, "season": 12, "lateness": 1}),
    "everything": ("2026-01-05T00:00Z", {"step": "1h", "window": "all", "cost_under": 3}),
}


def simulate(rng, start, settings, steps, disorder):
    """(kind, record) in the order received, each up to `disorder` steps after its moment."""
    grid = Calendar(settings["step"], settings.get("timezone", "UTC"))
    times = [grid.shift(instant(start), step) for step in range(steps + 30)]
    events = []

    def emit(moment, kind, record):
        for _ in range(1 + (rng.random() < 0.05)):
            events.append((moment + rng.random() ** 3 * disorder, kind, record))

    for series in ("smooth", "counts"):
        for step, time in enumerate(times[:steps]):
            for revision in range(rng.choice([0, 1, 1, 1, 1, 1, 1, 2, 3])):
                value = (
                    rng.gauss(step / 9, 5) if series == "smooth" else rng.choice([0, 0, 0, 1, 4])
                )
                actual = {
                    "series": series,
                    "time": time,
                    "value": value,
                    "price": rng.choice([1, 80]),
                }
                actual |= {
                    "as_of": time + timedelta(hours=revision),
                    "labels": {"final": str(revision > 0)},
                }
                emit(
                    step + revision,
                    "actuals",
                    actual | ({"value": None} if rng.random() < 0.03 else {}),
                )
            for model in ("a", "b") if step > 5 else ():
                issue = time - timedelta(seconds=rng.choice([0, 0, 3, -3, 700]))
                for ahead in rng.sample([-1, 0, 1, 2, 3, 9, 27], 3):
                    value = 1e12 if step == 40 and model == "a" else round(rng.gauss(2, 4), 1)
                    record = {"series": series, "model": model, "issue_time": issue, "value": value}
                    record["target_time"] = times[step + ahead]
                    if model == "b" and rng.random() < 0.8:
                        record["quantiles"] = {"0.1": value - rng.gauss(4, 3), "0.9": value + 4}
                    emit(step, "predictions", record)
                    if rng.random() < 0.02:
                        emit(step, "predictions", record | {"value": value + 1})
        if series == "smooth":
            emit(
                50,
                "actuals",
                {"series": series, "time": times[50], "value": 1e12, "as_of": times[-1]},
            )
    return [event[1:] for event in sorted(events, key=lambda event: event[0])]


def expected(events, settings, **more):
    records = (
        [record for kind, record in events if kind == name] for name in ("predictions", "actuals")
    )
    return batch_scores(*records, **settings, **more)


def in_batches(rng, events):
    """Each batch's predictions and actuals, and how many events have then been sent."""
    sent = 0
    while sent < len(events):
        batch = events[sent : sent + rng.choice([1, 7, 40, 40, 150, 400])]
        sent += len(batch)
        yield (
            *(
                [record for kind, record in batch if kind == name]
                for name in ("predictions", "actuals")
            ),
            sent,
        )


@pytest.mark.parametrize("disorder", [3, 40, 10_000])
@pytest.mark.parametrize("grid", GRIDS)
def test_scores_equal_the_batch_oracle_all_along(grid, disorder):
    rng = random.Random(f"{grid} {disorder}")
    start, settings = GRIDS[grid]
    events = simulate(rng, start, settings, 150, disorder)
    evaluator = Evaluator(**settings)
    for predictions, actuals, sent in in_batches(rng, events):
        evaluator.add_predictions(predictions)
        for actual in actuals if rng.random() < 0.5 else [actuals]:
            evaluator.add_actuals(actual)
        scores = evaluator.scores(by=["series", "model", "horizon"])
        if rng.random() < 0.25 or sent == len(events):
            assert_same_scores(scores.to_dicts(), expected(events[:sent], settings))
    assert evaluator.counts()["n"].sum() == len(events)
    for by in (["model"], ["hour", "final"], []):
        assert_same_scores(evaluator.scores(by).to_dicts(), expected(events, settings, by=by), by)


@pytest.mark.parametrize("grid", ["hourly", "local days"])
def test_restarts_and_several_engines_change_nothing(grid):
    rng = random.Random(grid)
    start, given = GRIDS[grid]
    settings = Settings(**given)
    events = simulate(rng, start, given, 250, 20)
    engines = {name: Engine(settings) for name in ("smooth", "counts")}
    for predictions, actuals, _ in in_batches(rng, events):
        for name, engine in engines.items():
            engine.apply(
                read_table(
                    [r for r in predictions if r["series"] == name], "predictions", settings
                ).predictions,
                read_table(
                    [r for r in actuals if r["series"] == name], "actuals", settings
                ).actuals,
            )
            if rng.random() < 0.3:
                engines[name] = load(dump(engine), settings, live=False)
        scores = Tables(list(engines.values())).scores()
    by = ["model", "horizon"]
    assert_same_scores(scores.to_dicts(), expected(events, given, by=by), by)


def test_a_long_run_outlives_its_training_period_and_its_outliers():
    rng = random.Random(7)
    start, settings = GRIDS["hourly"]
    events = simulate(rng, start, settings, 3500, 6)
    evaluator = Evaluator(**settings)
    for predictions, actuals, _ in in_batches(rng, events):
        evaluator.add_predictions(predictions)
        evaluator.add_actuals(actuals)
        scores = evaluator.scores(by=["series", "model", "horizon"])
    assert_same_scores(scores.to_dicts(), expected(events, settings))
    assert evaluator.tables.status()["actuals"].max() < 3200


def test_the_overlay_curve_stays_exact_as_the_range_moves():
    rng = random.Random(3)
    evaluator = Evaluator(step="1h", window=40)
    for step in range(200):
        time = datetime.fromisoformat("2026-01-01T00:00Z") + timedelta(hours=step)
        evaluator.add_predictions({"target_time": time, "value": rng.gauss(0, 9)})
        evaluator.add_actuals({"time": time, "value": rng.gauss(0, 1 + step % 70)})
        if step % 3 == 2:
            pairs = evaluator.tables.pairs().select(
                size=(pl.col("value") - pl.col("actual")).abs(), y="actual"
            )
            spread = pairs["y"].max() - pairs["y"].min()
            for _, tolerance, share in evaluator.tables.overlay_curve().rows():
                assert share == pytest.approx((pairs["size"] <= tolerance * spread / 2).mean())
