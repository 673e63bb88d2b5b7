"""What a report says, read from its text and chart data without a browser."""

import html
import json
import re

import numpy as np
import polars as pl
import pytest

from stream_eval import Evaluator
from stream_eval.outputs.report import gather, gathering, render
from stream_eval.records import Outcome
from stream_eval.tables import Tables
from tests.support import daily_cycles


class Page:
    """The view that a report opens on."""

    def __init__(self, tables, records=None, **options):
        report = gather(tables, title="Test", records=records or {}, **options)
        self.source = render(report, library=False)

    def _section(self, name):
        return re.search(rf'<section id="{name}".*?>(.*?)</section>', self.source, re.S)[1]

    def text(self, section):
        spaced = re.sub(r"<script.*?</script>|</(td|th)>", " ", self._section(section))
        return " ".join(html.unescape(re.sub(r"<.*?>", "", spaced)).split())

    def chart(self, section):
        return json.loads(re.search(r'json">(.*?)</script>', self._section(section))[1])

    def traces(self, section):
        return {trace["name"]: trace for trace in self.chart(section)["traces"]}


def ramp(series="a", steps=60):
    """The actual is the step's number, so the naive baseline errs by the horizon."""
    return pl.DataFrame({"series": series, "time": range(steps)}).with_columns(
        value=pl.col("time") * 1.0
    )


def forecasts(model, errors, series="a", targets=range(30, 60)):
    """Of the ramp, off by `errors[h - 1]` at horizon h."""
    return [
        {"series": series, "model": model, "issue_time": t - h, "target_time": t, "value": t + e}
        for h, e in enumerate(errors, 1)
        for t in targets
    ]


def scored(predictions, actuals, **settings):
    evaluator = Evaluator(**{"step": "1", "season": 10, "window": "all"} | settings)
    if predictions is not None:
        evaluator.add_predictions(predictions)
    if actuals is not None:
        evaluator.add_actuals(actuals)
    evaluator.close()
    return evaluator.tables


def test_horizons_fold_by_winner_and_by_outcome_against_the_baselines():
    page = Page(scored(forecasts("x", [2, 1, 1, 9, 9, 1]) + forecasts("y", [3] * 6), ramp()))

    assert page.text("verdict").startswith(
        "x has the lowest error at 4 of 6 horizons. The winner beats the seasonal baseline "
        "at every horizon, and beats the naive baseline at 5 of 6 horizons."
    )
    assert (
        "Horizon 1 x has MAE 2.000 on 30 pairs: "
        "80% better than the seasonal baseline and 100% worse than the naive baseline. "
        "Horizons 2–3 and 6 x has MAE 1.000 on 90 pairs: "
        "90% better than the seasonal baseline and 73% better than the naive baseline. "
        "Horizons 4–5 y has MAE 3.000 on 60 pairs: "
    ) in page.text("wins")


@pytest.mark.parametrize(
    ("errors", "verdict"),
    [
        ({"x": [0.5, 0.5]}, "x beats both baselines at every horizon."),
        ({"x": [10, 11]}, "x does not beat either baseline."),
        ({"x": [1]}, "x beats the seasonal baseline, and does not beat the naive baseline."),
        ({"x": [2, 2], "y": [-2, 2]}, "x and y share the lowest error at every horizon."),
        ({"x": [1, 2], "y": [2, 1]}, "x and y each have the lowest error at 1 of 2 horizons."),
    ],
)
def test_headline(errors, verdict):
    predictions = [row for model in errors for row in forecasts(model, errors[model])]
    assert Page(scored(predictions, ramp())).text("verdict").startswith(verdict)


def test_a_model_that_skips_the_hard_targets_gets_a_caveat():
    hard, easy = range(30, 50), range(50, 60)
    thorough = forecasts("all", [8], targets=hard) + forecasts("all", [1], targets=easy)
    page = Page(scored(thorough + forecasts("picky", [2], targets=easy), ramp()))

    assert "picky has the lowest error" in page.text("verdict")
    assert "different targets (picky:" in page.text("verdict")
    assert "On the 10 pairs that all share, all is best with MAE 1.000" in page.text("verdict")


def test_models_on_different_series_get_a_caveat_and_equal_ones_none():
    actuals = pl.concat([ramp("a"), ramp("b")])
    rows = forecasts("x", [1], "a") + forecasts("x", [1], "b") + forecasts("y", [2], "a")

    assert "different series (y: not all 2)" in Page(scored(rows, actuals)).text("verdict")
    even = Page(scored(rows + forecasts("y", [0.5], "b"), actuals))
    assert "different" not in even.text("verdict")
    assert "x is best on 1 series, y on 1." in even.text("wins")


def test_charts_hold_the_scores_and_one_colour_for_each_model():
    page = Page(scored(forecasts("x", [4, 5]) + forecasts("y", [-1, -2]), ramp()))

    assert page.traces("horizon-1")["x"]["y"] == [4, 5]
    assert page.traces("skill-1")["y"]["y"] == [0.9, 0.8]
    overlay = page.traces("overlay")["x"]  # R is 29, so a band of 30% reaches 4.35
    assert dict(zip(overlay["x"], overlay["y"], strict=True))[0.3] == 0.5
    last = [
        (html.unescape(trace["name"]), trace["y"][-1]) for trace in page.chart("forecast")["traces"]
    ]
    assert last[4:] == [
        ("10% band", 57.55),
        ("10% band", 60.45),
        ("Actual", 59),
        ("y", 58),
        ("x", 63),
    ]
    colours = {
        (model, page.traces(section)[model]["line"]["color"])
        for model in "xy"
        for section in ("overlay", "distribution", "forecast", "horizon-1", "skill-1")
    }
    assert len(colours) == len({colour for _, colour in colours}) == 2


def test_alarms_give_cause_values_and_remedy():
    tables = scored(*daily_cycles.drifts("noisy", "stale"), step="1h", season=24)
    page = Page(tables)
    harder = tables.alarms(series="noisy").row(0, named=True)

    assert "2 alarms are active" in page.text("verdict")
    assert (
        f"noisy: the data got harder Predictability (SCP) fell from {harder['before']:.2f} "
        f"to {harder['after']:.2f}. Retraining alone is unlikely to help"
    ) in page.text("alarms")
    assert re.search("stale: m got worse .* retrain or roll back", page.text("alarms"))
    assert page.traces("scp")["Alarm: data got harder"]["x"][0] == f"{harder['time']:%F %T}"
    assert "noisy" not in Page(tables, series="stale").text("alarms")


def test_the_worst_slice_comes_first_and_a_label_may_be_named_like_a_column():
    rows = [
        row
        | {"labels": {"value": site} | dict.fromkeys(["mae", "*", "^.*$", " ", "horizon_min"], "?")}
        for site, error, targets in (("calm", 1, range(30, 90)), ("windy", 5, range(90, 120)))
        for row in forecasts("x", [error], targets=targets)
    ]
    assert "value windy +114% x 5.000 5.000 30" in Page(scored(rows, ramp(steps=120))).text(
        "slices"
    )


def test_pending_missing_and_rejected_are_counted():
    evaluator = Evaluator(step="1", lateness=2)
    evaluator.add_predictions(forecasts("x", [1], targets=range(50, 63)))
    evaluator.add_actuals(ramp().filter(pl.col("time") != 52))
    records = {("actuals", Outcome.FUTURE): 7, ("predictions", Outcome.ON_TIME): 13}

    text = Page(evaluator.tables, records).text("records")
    assert re.search("3 pending.* 1 missing.* 7 rejected.* rejected: future 0 7", text)


def test_sections_say_what_they_need():
    assert "nothing to score" in Page(Tables([]), live=True).text("verdict")

    waiting = Page(scored(forecasts("x", [1]), None))
    assert "No prediction in this window has met its actual" in waiting.text("verdict")
    for section in ("overlay", "distribution", "forecast", "horizon-1", "scp", "lur", "slices"):
        assert "Needs " in waiting.text(section)

    actuals_only = Page(scored(None, daily_cycles.actuals("a", 600), step="1h"))
    assert "no predictions" in actuals_only.text("verdict")
    assert list(actuals_only.traces("horizon-1")) == ["Linear floor"]
    assert list(actuals_only.traces("scp")) == ["SCP"]


def test_an_unknown_series_or_window_is_named():
    page = Page(scored(forecasts("x", [1]), ramp()), live=True, series="b", window="9")
    assert "no series named “b”" in page.text("verdict")
    assert "no window “9”" in page.text("verdict")


def test_each_step_is_judged_alone_and_a_series_has_its_own_window():
    rows = forecasts("x", [1], "a") + forecasts("x", [3, 3], "b", range(30, 60, 2))
    actuals = pl.concat([ramp("a"), ramp("b").gather_every(2)])

    page = Page(scored(rows, actuals, overrides=[{"match": "b", "step": "2"}]))
    assert re.search("at step 1 x has MAE 1.000.*at step 2 x has MAE 3.000", page.text("wins"))

    tables = scored(rows, actuals, overrides=[{"match": "b", "window": "10"}])
    assert "other windows are left out" in Page(tables).text("verdict")
    assert "x has MAE 3.000 on 10 pairs" in Page(tables, series="b").text("wins")


def fleet(size):
    """Series k errs by k / size."""
    names = pl.DataFrame({"series": [f"s{k}" for k in range(size)], "off": np.arange(size) / size})
    predictions = pl.DataFrame(forecasts("x", [0])).drop("series").join(names, how="cross")
    predictions = predictions.with_columns(pl.col("value") + pl.col("off")).drop("off")
    return scored(predictions, ramp().drop("series").join(names.drop("off"), how="cross"))


def test_a_large_fleet_gives_a_bounded_page_that_says_what_it_leaves_out():
    tables = fleet(3000)
    page = Page(tables)

    assert "on 90,000 pairs" in page.text("wins")
    assert "a sample of 1,000 of the 3,000 series" in page.text("distribution")
    assert re.search(r"50 of 3,000\. This .*--series NAME.* s2999 .* s2998 ", page.text("series"))
    assert page.source.count("<template") == gathering.DETAILED_SERIES
    assert len(page.source) < 400_000
    assert "MAE 0.5000 on 30 pairs" in Page(tables, live=True, series="s1500").text("wins")


def test_a_live_page_does_not_visit_the_pairs_of_a_very_long_series(monkeypatch):
    monkeypatch.setattr(gathering, "LIVE_LIMIT", 29)
    tables = scored(forecasts("x", [1]), ramp())

    page = Page(tables, live=True)
    assert "Too many pairs to read while ingesting (a)" in page.text("verdict")
    assert "Needs a shorter window" in page.text("distribution")
    assert "x has MAE 1.000 on 30 pairs" in page.text("wins")
    assert list(Page(tables).traces("distribution")) == ["x"]


def test_quantiles_without_a_point_forecast_are_judged_by_wis():
    row = {"series": "a", "model": "x", "target_time": 50, "quantiles": {"0.1": 48, "0.9": 53}}
    page = Page(scored([row], ramp()))

    assert "x has the lowest WIS, 0.5000" in page.text("verdict")
    assert re.search("WIS In 80% interval .* 0.5000 100%", page.text("models"))


def test_many_models_and_horizons_give_bounded_charts():
    rng = np.random.default_rng(0)
    rows = [
        row
        for model in range(15)
        for row in forecasts(f"m{model}", rng.normal(size=700).tolist(), targets=[800, 801])
    ]
    page = Page(scored(rows, ramp(steps=802)))

    lines = [trace for name, trace in page.traces("horizon-1").items() if name != "Linear floor"]
    assert len({(line["line"]["color"], line["line"]["dash"]) for line in lines}) == 12
    assert {(len(line["x"]) <= 300, line["x"][-1]) for line in lines} == {(True, 700)}
    assert "leave out the 3 models" in page.text("overlay")
