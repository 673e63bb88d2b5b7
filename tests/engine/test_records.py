"""What becomes of each record: identity, lateness, limits, resampling and export."""

from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from stream_eval import Evaluator
from stream_eval.engine import Engine
from stream_eval.records import ACTUALS, PREDICTIONS, Outcome
from stream_eval.settings import Settings
from stream_eval.tables import Tables
from stream_eval.timegrid import HOUR
from tests.support.frames import actuals, hour, one_step_ahead

NOW = 400_000  # hours


def predict(target, value=1.0, issue=None, series="s", model="m", **more):
    issue = target - 1 if issue is None else issue
    times = {"issue_time": issue * HOUR, "target_time": target * HOUR}
    return {"series": series, "model": model, "value": value, **times, **more}


def observe(time, value=1.0, series="s", **more):
    return {"series": series, "time": time * HOUR, "value": value, **more}


def send(engine, records, now=NOW):
    """Each record's outcome, sent one by one."""
    outcomes = []
    for record in records:
        kind, schema = ("actuals", ACTUALS) if "time" in record else ("predictions", PREDICTIONS)
        frame = pl.DataFrame([record | {"arrival": now * HOUR}], schema_overrides=schema)
        outcomes += np.concatenate(engine.apply(**{kind: frame})).tolist()
        engine.settle()
    return [Outcome(outcome).reason for outcome in outcomes]


def live(export=False, **settings):
    return Engine(Settings(step="1h", **settings), live=True, export=export)


CASES = {
    "repeat": ({}, [predict(9), predict(9)], "duplicate"),
    "hindsight": ({}, [predict(9), predict(9, 2.0)], "conflict"),
    "other quantiles": ({}, [predict(9, **{"quantile:0.1": q}) for q in (0.0, 0.5)], "conflict"),
    "same quantiles": ({}, [predict(9, **{"quantile:0.1": 0.5})] * 2, "duplicate"),
    "repeated actual": ({}, [observe(9), observe(9)], "duplicate"),
    "older revision": ({}, [observe(9, as_of=5), observe(9, 2.0, as_of=4)], "superseded"),
    "at the watermark": ({}, [observe(20), observe(16)], "late"),
    "after the watermark": ({}, [observe(20), observe(17)], "on_time"),
    "another series' clock": ({}, [observe(20, series="t"), observe(3)], "on_time"),
    "ancient actual": ({}, [observe(9000), observe(1)], "expired"),
    "ancient prediction": ({}, [predict(0), observe(9000), predict(5000)], "expired"),
    "two hours ahead": ({}, [observe(NOW + 2)], "on_time"),
    "three hours ahead": ({}, [observe(NOW + 3)], "future"),
    "nan": ({}, [observe(9, float("nan"))], "non_finite"),
    "huge": ({}, [predict(9, 1e200)], "non_finite"),
    "no value": ({}, [predict(9, None)], "malformed"),
    "no name": ({}, [observe(9, series=None)], "malformed"),
    "year 50000": ({}, [predict(420_000_000)], "malformed"),
    "series": ({"series": 1}, [observe(9), observe(9, series="t")], "limit_series"),
    "models": ({"models": 1}, [predict(9), predict(9, model="n")], "limit_models"),
    "horizon": ({"horizon": 5}, [predict(9, issue=3)], "limit_horizon"),
    "pending": ({"pending": 2}, [predict(1), predict(2), predict(3)], "limit_pending"),
    "pending, drained": (
        {"pending": 2},
        [predict(1), predict(2), observe(1), predict(3)],
        "on_time",
    ),
    "labels": (
        {"label_sets": 1},
        [observe(t, labels=f'{{"n":"{t}"}}') for t in (1, 2)],
        "limit_labels",
    ),
    "levels": (
        {"quantile_sets": 1},
        [predict(t, **{f"quantile:0.{t}": 1.0}) for t in (1, 2)],
        "limit_quantiles",
    ),
}


@pytest.mark.parametrize(("limits", "records", "last"), CASES.values(), ids=CASES)
def test_outcomes(limits, records, last):
    engine = live(limits=limits)
    assert send(engine, records) == ["on_time"] * (len(records) - 1) + [last]
    for name, value in limits.items():
        assert last == "on_time" or f"limits.{name} ({value})" in engine.explain(
            Outcome[last.upper()]
        )


def test_a_future_dated_actual_does_not_move_the_clock():
    engine = live()
    send(engine, [predict(9, 3.0), observe(9), observe(NOW + 999)])
    assert Tables([engine]).scores()["mae"].to_list() == [2]


def test_a_silent_series_is_overdue_and_then_dropped():
    engine = live(idle="2d")
    send(engine, [predict(9), observe(9), predict(9, series="never observed")])
    send(engine, [observe(9, series="talking")], now=NOW + 10)
    assert Tables([engine]).status(now=(NOW + 4) * HOUR)["overdue"].to_list() == [False] * 3
    assert Tables([engine]).status(now=(NOW + 11) * HOUR)["overdue"].to_list() == [
        True,
        True,
        False,
    ]
    engine.drop_idle((NOW + 50) * HOUR)
    send(engine, [predict(9, 5.0, series="new"), observe(9, series="new")], now=NOW + 50)
    assert Tables([engine]).scores(by="series")["series", "n", "mae"].rows() == [("new", 1, 4)]


def test_settled_pairs_are_exported_once_and_again_when_corrected():
    engine = live(export=True, lateness=1)

    def exported(*records):
        send(engine, records)
        return engine.take_settled()["value", "actual"].rows()

    assert exported(predict(1, 10.0), predict(2, 20.0), predict(3, 30.0), observe(1)) == []
    assert exported(observe(2, 2.0), observe(3, 3.0)) == [(10, 1), (20, 2)]
    assert exported(observe(1), observe(1, 1.5)) == [(10, 1.5)]
    assert exported(observe(2, None)) == [(20, None)]


def test_memory_is_flat_while_series_models_labels_and_quantiles_come_and_go():
    engine, sizes = live(window=24, idle="1d"), []
    for day in range(200):
        times = (np.arange(24) + 24 * day) * HOUR
        common = pl.DataFrame({"series": ["steady", f"guest {day}"]}).join(
            pl.DataFrame(
                {
                    "time": times,
                    "value": np.sin(times) + day % 3,
                    "arrival": times[-1],
                    "labels": f'{{"run":"{day}"}}',
                }
            ),
            how="cross",
        )
        forecast = common.rename({"time": "target_time"}).with_columns(
            model=pl.lit(f"v{day}"), issue_time=times[0], **{"quantile:0.5": 1.0}
        )
        engine.apply(forecast, common)
        engine.drop_idle(times[-1])
        assert Tables([engine]).scores(by=[], series="steady")["n"][0] == 24
        sizes.append(engine.state_bytes)
    assert max(sizes[140:]) <= 1.1 * max(sizes[80:140])
    assert len(engine.shards[0].store.models) < 100


def test_overrides_give_each_series_its_own_step_and_window():
    ev = Evaluator(step="1h", overrides=[{"match": "daily-*", "step": "1d", "window": 2}])
    for series in ("daily-1", "hourly-1"):
        ev.add_predictions(
            {"series": series, "issue_time": hour(0), "target_time": hour(24), "values": [1, 2, 3]}
        )
        ev.add_actuals(actuals(np.zeros(73), series=series))
    assert ev.scores(by="horizon", metrics="mae").rows() == [
        (2, "1d", "2", 2),
        (3, "1d", "2", 3),
        (24, "1h", "168", 1),
        (25, "1h", "168", 2),
        (26, "1h", "168", 3),
    ]


def test_a_berlin_week_across_the_spring_change_has_668_quarter_hours():
    times = pl.datetime_range(
        datetime(2026, 3, 20), datetime(2026, 4, 1), "15m", time_zone="Europe/Berlin", eager=True
    )
    ev = Evaluator(step="15m", window="7d", timezone="Europe/Berlin")
    ev.add_predictions(pl.DataFrame({"target_time": times, "value": 1.0}))
    ev.add_actuals(pl.DataFrame({"time": times, "value": 2.0}))
    assert ev.scores()["n"].to_list() == [668]


@pytest.mark.parametrize(("how", "total"), [("sum", 10), ("mean", 2.5)])
def test_a_resampled_step_is_scored_once_it_is_complete(how, total):
    ev = Evaluator(step="1h", resample=how, timezone="Asia/Kolkata")
    start = datetime(2026, 1, 1, 0, 30, tzinfo=UTC)
    ev.add_predictions({"target_time": start, "value": 0})
    for quarter in (0, 1, 3, 2):
        assert ev.scores()["n"][0] == 0
        ev.add_actuals({"time": start + timedelta(minutes=15 * quarter), "value": quarter + 1})
    assert ev.scores()["mae"][0] == total
    ev.add_actuals({"time": start, "value": None})
    assert ev.scores()["n"][0] == 0


@pytest.mark.parametrize(
    ("step", "finer", "days"),
    [("1mo", "1d", 31), ("1q", "1mo", 3), ("1y", "1mo", 12), ("1d", "1h", 23)],
)
def test_resampling_follows_the_local_calendar(step, finer, days):
    start = {"1mo": date(2026, 3, 1), "1d": date(2026, 3, 29)}.get(step, date(2026, 1, 1))
    times = pl.datetime_range(start, date(2027, 3, 1), finer, time_zone="Europe/Berlin", eager=True)
    ev = Evaluator(step=step, resample="sum", timezone="Europe/Berlin", window="all")
    ev.add_predictions({"target_time": times[0], "value": 0})
    ev.add_actuals(pl.DataFrame({"time": times, "value": 1.0}))
    assert ev.scores()["mae"].to_list() == [days]


def test_a_stray_reading_or_a_new_rate_leaves_other_resampled_steps_alone():
    ev = Evaluator(step="1h", resample="sum")
    ev.add_predictions(one_step_ahead(np.full(48, 60)))

    def scored_after(minutes, value):
        ev.add_actuals(
            [
                {"series": "s", "time": hour(0) + timedelta(minutes=m), "value": value}
                for m in minutes
            ]
        )
        return ev.scores()["n", "mae"].row(0)

    assert scored_after(range(0, 24 * 60, 15), 15) == (24, 0)
    assert scored_after([10 * 60 + 46], 15) == (23, 0)
    assert scored_after([10 * 60 + 46], None) == (24, 0)
    # The three hours before the change take the finer rate for their own.
    assert scored_after(range(24 * 60, 48 * 60, 5), 5) == (45, 0)


def test_a_resampled_month_can_be_dated_by_its_last_day():
    ev = Evaluator(step="1mo", resample="sum")
    ev.add_predictions({"issue_time": "2025-12-31", "target_time": "2026-01-31", "values": [0, 0]})
    days = pl.date_range(date(2026, 1, 1), date(2026, 2, 28), eager=True)
    ev.add_actuals(pl.DataFrame({"time": days, "value": 1.0}))
    assert ev.scores()["horizon", "mae"].rows() == [(1, 31), (2, 28)]


def test_several_windows_slide_independently():
    ev = Evaluator(step="1h", window=["2", "4h"])
    ev.add_predictions(one_step_ahead([1, 2, 3, 4, 5]))
    ev.add_actuals(actuals(np.zeros(5)))
    assert ev.scores(by=[], metrics="mae")["window", "mae"].rows() == [("2", 4.5), ("4h", 3.5)]
    assert ev.scores(window="4h")["mae"].to_list() == [3.5]
