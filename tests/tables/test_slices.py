from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from stream_eval import Evaluator, InputError
from stream_eval.engine import Engine
from stream_eval.inputs.tables import read_table
from stream_eval.tables import Tables
from stream_eval.tables.slice_keys import SLICES
from tests.support.frames import actuals, hour, hours, one_step_ahead, predictions


def evaluator(y, f, **settings):
    ev = Evaluator(step="1h", window="all", **settings)
    ev.add_predictions(one_step_ahead(f))
    ev.add_actuals(actuals(y))
    return ev


def test_calendar_slices_are_local():
    errors = np.random.default_rng(0).random(3000)
    ev = evaluator(np.zeros(3000), errors, timezone="America/New_York")
    local = hours(np.arange(3000)).dt.convert_time_zone("America/New_York").dt
    keys = {
        "hour": local.hour(),
        "weekday": local.weekday(),
        "month": local.month(),
        "day": local.date(),
        "week": local.truncate("1w").dt.date(),
        "year_month": local.strftime("%Y-%m"),
        "quarter": local.strftime("%Y-Q") + local.quarter().cast(str),
        "year": local.year(),
    }
    for name, key in keys.items():
        expected = (
            pl.DataFrame({name: key, "e": errors})
            .group_by(name)
            .agg(mae=pl.mean("e"), p90=pl.quantile("e", 0.9, "linear"))
        )
        assert_frame_equal(
            ev.scores(name, metrics="mae,p90")[name, "mae", "p90"],
            expected.sort(name),
            check_dtypes=False,
        )


def test_holidays_need_a_country():
    with pytest.raises(InputError, match="country"):
        evaluator([1], [1]).scores("holiday")
    ev = evaluator(np.zeros(72), np.zeros(72), country="DE")
    assert ev.scores("holiday,day")["holiday", "day", "n"].rows()[-1] == (
        True,
        date(2020, 1, 1),
        24,
    )
    assert ev.scores("holiday")["holiday", "n"].rows() == [(False, 48), (True, 24)]


def test_load_bands():
    y = np.random.default_rng(0).permutation(100)
    assert evaluator(y, 2 * y).scores("load")["load", "n", "mae"].rows() == [
        ("0-25%", 25, 12),
        ("25-50%", 25, 37),
        ("50-75%", 25, 62),
        ("75-90%", 15, 82),
        ("90-100%", 10, 94.5),
    ]


def test_extrema_are_strict_and_keep_the_whole_windows_range():
    scores = evaluator([0, 10, 2, 5, 5, 1], [0, 9, 4, 5, 5, 1]).scores("extremum")
    assert scores["extremum", "n"].rows() == [("peak", 1), ("trough", 1), ("neither", 4)]
    assert scores["overlay_dx"].to_list() == pytest.approx([0.8, 0.6, 1])


def test_regimes_tell_easy_data_from_hard():
    noise = np.random.default_rng(0).normal(size=2000)
    y = np.where(np.arange(2000) < 1000, 9 * np.sin(np.arange(2000) * np.pi / 12), 0) + noise
    scores = evaluator(y, y + (np.arange(2000) >= 1000)).scores("regime")
    mae = dict(scores["regime", "mae"].rows())
    assert mae["high"] < 0.1 < 0.9 < mae["low"]


def test_models_that_cover_different_targets_can_be_compared_on_shared_pairs():
    ev = evaluator(np.zeros(4), [1, 1, 9, 9])
    ev.add_predictions(one_step_ahead([2, 2, 2, 2], model="even"))
    assert ev.tables.uneven_coverage() == []
    ev.add_predictions(one_step_ahead([3, 3], model="picky"))
    assert ev.tables.uneven_coverage() == ["picky"]
    assert ev.scores("model", common=True)["model", "n", "mae"].rows() == [
        ("even", 2, 2),
        ("m", 2, 1),
        ("picky", 2, 3),
    ]


def test_pooled_horizons_show_their_mix():
    ev = evaluator(np.zeros(4), np.ones(3))
    ev.add_predictions(predictions(-2, 3, 1))
    assert ev.scores("model")["horizon_min", "horizon_mean", "horizon_max"].row(0) == (1, 2, 5)


def test_cached_label_slices_follow_changes():
    settings = Evaluator(step="1h").settings
    engine = Engine(settings, live=True)

    def mae_after(series, value, quality):
        forecast = {"series": series, "target_time": hour(0), "value": 0}
        actual = {"series": series, "time": hour(0), "value": value, "labels": {"quality": quality}}
        frames = (
            read_table(forecast, "predictions", settings).predictions,
            read_table(actual, "actuals", settings).actuals,
        )
        engine.apply(*(frame.with_columns(arrival=2 * 10**15) for frame in frames))
        return Tables([engine]).scores("quality")["quality", "mae"].rows()

    assert mae_after("a", 1, "estimated") == [("estimated", 1)]
    assert mae_after("b", 3, "estimated") == [("estimated", 2)]
    assert mae_after("a", 5, "final") == [("estimated", 3), ("final", 5)]
    engine.drop_idle(3 * 10**15)
    assert mae_after("c", 7, "final") == [("final", 7)]


def test_an_unknown_key_is_named():
    with pytest.raises(InputError, match="cannot group by 'site'"):
        evaluator([1], [1]).scores("site")


@pytest.mark.parametrize("sent", ["nothing", "predictions", "actuals", "no engine"])
def test_every_table_can_be_read_before_there_is_a_pair(sent):
    ev = Evaluator(step="1mo", country="DE", timezone="Europe/Berlin")
    if sent == "predictions":
        ev.add_predictions(one_step_ahead([1]))
    if sent == "actuals":
        ev.add_actuals(actuals([1]))
    tables = Tables([]) if sent == "no engine" else ev.tables
    for by in ([], "series", *SLICES):
        assert tables.scores(by, metrics="n,mae,p50", common=True)["n"].sum() == 0
        assert tables.parts(by)["pending"].sum() == (sent == "predictions")
    assert tables.overlay_curve()["share"].count() == tables.predictability()["scp"].count() == 0
    assert tables.horizon_curve([1, 2])["linear_mse"].count() == 0
    assert len(tables.pairs()) == len(tables.samples()[0]) == (sent == "predictions")
    assert len(tables.actuals()) == len(tables.samples()[1]) == (sent == "actuals")
    assert len(tables.status()) == (sent in ("predictions", "actuals"))
    assert not len(tables.alarms()) + len(tables.scp_history()) + len(tables.error_histogram())
    assert tables.uneven_coverage() == []


@pytest.mark.parametrize("name", ["mae", "abs_error", "horizon_min", "*", "^.*$"])
def test_a_label_cannot_take_the_place_of_a_column(name):
    ev = Evaluator(step="1h")
    ev.add_predictions({"target_time": hour(0), "value": 1, "labels": {name: "x"}})
    with pytest.raises(InputError, match="another use"):
        ev.scores([name])
