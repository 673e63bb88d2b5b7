from contextlib import nullcontext
from datetime import timedelta

import polars as pl
import pytest
from prometheus_client.parser import text_string_to_metric_families

from stream_eval.engine import Engine
from stream_eval.errors import InputError
from stream_eval.inputs.tables import read_table
from stream_eval.metrics import METRICS, PARTS
from stream_eval.outputs.prometheus import Health, exposition
from stream_eval.records import Outcome
from stream_eval.settings import validate_settings
from stream_eval.tables import Tables
from stream_eval.tables.slice_keys import SLICES
from stream_eval.timegrid import DAY, SECOND
from tests.support.daily_cycles import START, WARM, actuals, drifts, predictions, with_interval
from tests.support.prometheus import ROOT, promtool

NOW = int(START.timestamp()) * SECOND + 365 * DAY
AWKWARD = 'a "b" \\ {c}\né'


class Scrape:
    """A live engine, and what it exports."""

    def __init__(self, forecasts=None, observed=None, *, health=None, **settings):
        self.settings = validate_settings({"step": "1h", **settings})
        self.engine = Engine(self.settings, live=True)
        self.health = health or Health()
        self.add(forecasts, observed)

    def add(self, forecasts=None, observed=None, arrival=NOW):
        rows = {
            kind: getattr(read_table(table, kind, self.settings), kind).with_columns(
                arrival=arrival
            )
            for kind, table in (("predictions", forecasts), ("actuals", observed))
            if table is not None
        }
        self.engine.apply(**rows)
        self.engine.settle()
        self.tables = Tables([self.engine])
        self.text = exposition(lambda: nullcontext(self.tables), self.health, self.settings, NOW)
        self.families = {
            family.name.removeprefix("stream_eval_"): family.samples
            for family in text_string_to_metric_families(self.text.decode())
        }

    def by(self, label, family, **where):
        samples = [s for s in self.families.get(family, []) if where.items() <= s.labels.items()]
        values = {sample.labels.get(label): sample.value for sample in samples}
        assert len(values) == len(samples)
        return values

    def one(self, family, **where):
        return self.by(None, family, **where)[None]


def biased(biases, hours=120):
    """A series for each bias, all with the same actuals."""
    forecasts = [predictions(name, range(60, hours), [1], bias=b) for name, b in biases.items()]
    return pl.concat(forecasts), pl.concat(actuals(name, hours) for name in biases)


@pytest.fixture(scope="module")
def full():
    """A fleet for which every family has a value."""
    forecasts, observed = drifts(harder=AWKWARD, stale="stale")
    trajectories = predictions("stale", range(WARM + 200, WARM + 260), range(1, 25), model="long")
    health = Health(lag={("actuals", 0): 7}, partitions=2, owned=frozenset({1}))
    scrape = Scrape(forecasts, observed, health=health, window=["168", "10d"])
    scrape.add(with_interval(trajectories))
    scrape.add(observed=actuals("silent", 1), arrival=NOW - DAY)
    return scrape


def test_small_case_worked_by_hand():
    times = [START + timedelta(hours=hour) for hour in range(4)]
    forecast = {"series": "s", "model": "m", "value": 5.0}
    scrape = Scrape(
        [forecast | {"issue_time": times[i], "target_time": times[i + 1]} for i in range(3)],
        [{"series": "s", "time": times[i], "value": value} for i, value in ((1, 2.0), (2, 12.0))],
    )
    lines = scrape.text.decode().splitlines()
    labels = '{horizon="1",model="m",step="1h",window="168"}'
    expected = {"n": 2, "pending": 1, "mae": 5, "bias": -2, "part_abs_error": 10, "overlay_dx": 0.2}
    for name, value in expected.items():
        assert f"stream_eval_{name}{labels} {float(value)}" in lines
    curve = scrape.by("tolerance", "overlay_curve")
    assert (curve["0.5"], curve["0.7"], curve["1"]) == (0, 0.5, 0.5)
    assert scrape.one("series_clock_timestamp_seconds") == times[2].timestamp()
    assert scrape.one("oldest_watermark_timestamp_seconds") == times[2].timestamp() - 4 * 3600


def test_promtool_finds_nothing(full):
    promtool("check", "metrics", stdin=full.text)


def test_every_metric_equals_the_tables(full):
    table = full.tables.scores(window="10d").filter(model="long")
    for metric in METRICS:
        expected = {str(h): value for h, value in table.select("horizon", metric.name).iter_rows()}
        exported = full.by("horizon", metric.name, model="long", window="10d")
        assert exported == pytest.approx(expected), metric.name
    covered = full.by("horizon", "coverage", model="long", window="10d", interval="0.8")
    assert list(covered.values()) == pytest.approx(table["coverage_80"].to_list())


def test_a_series_has_its_own_spectra(full):
    row = full.tables.predictability(window="10d").filter(model="long").row(0, named=True)
    assert full.one("series_scp", series="stale") == row["scp"]
    assert full.one("lur", model="long", window="10d") == pytest.approx(row["lur"])
    bands = {band: row[f"lur_{band}"] for band in ("low", "mid", "high")}
    assert full.by("band", "series_band_lur", model="long", window="10d") == bands
    warming_up = full.by("series", "series_warming_up")
    assert warming_up == {AWKWARD: 0, "stale": 0, "silent": 1}


def test_alarms_name_the_series_and_the_cause(full):
    assert full.by("series", "alarm", kind="predictability") == {AWKWARD: 1}
    assert full.by("series", "alarm", kind="model", model="m") == {"stale": 1}
    before, after = full.by("kind", "alarm_before"), full.by("kind", "alarm_after")
    assert after["predictability"] < before["predictability"]
    assert after["model"] > before["model"]


def test_health(full):
    assert full.one("consumer_lag", topic="actuals", partition="0") == 7
    assert full.by("partition", "partition_owned") == {"1": 1}
    assert full.by("series", "series_overdue") == {"silent": 1}
    assert full.one("state_bytes") == full.engine.state_bytes


def test_the_docs_list_every_family(full):
    page = (ROOT / "docs/monitoring.md").read_text("utf-8")
    derived = {f"{prefix}{metric.name}" for metric in METRICS for prefix in ("", "series_")}
    derived |= {f"part_{part}" for part in PARTS}
    ours = {name for name in full.families if not name.startswith("process_")}
    assert {name for name in ours - derived if f"`{name}`" not in page} == {"records"}
    assert "`records_total`" in page


def test_every_outcome_is_counted_from_zero():
    health = Health()
    health.records["actuals", Outcome.LATE] += 3
    scrape = Scrape(health=health)
    assert scrape.one("records", kind="actuals", outcome="accepted", reason="late") == 3
    rejected = scrape.by("reason", "records", kind="predictions", outcome="rejected")
    assert rejected["conflict"] == rejected["malformed"] == 0


def test_a_worker_that_owns_nothing_exports_only_its_health():
    settings = validate_settings({"step": "1h", "prometheus": {"labels": "site"}})
    text = exposition(lambda: nullcontext(Tables([])), Health(), settings, NOW)
    assert b"stream_eval_tracked_series 0.0" in text
    assert b"model=" not in text


def test_an_undefined_value_is_left_out_and_its_count_is_kept():
    scrape = Scrape(
        predictions("s", range(9), [1, 50]), actuals("s", 10).with_columns(value=pl.lit(0.0))
    )
    assert scrape.by("horizon", "n") == {"1": 9, "50": 0}
    assert list(scrape.by("horizon", "mae")) == ["1"]
    assert scrape.one("mape_left_out", horizon="1") == 9
    assert not {"mape", "wape", "overlay_dx", "overlay_curve", "scp"} & set(scrape.families)
    assert b"NaN" not in scrape.text


def test_plain_step_numbers_are_not_passed_off_as_timestamps():
    scrape = Scrape(observed=[{"series": "s", "time": 7, "value": 1.0}], step="1")
    assert scrape.one("tracked_series") == 1
    assert not [name for name in scrape.families if "timestamp" in name]


def test_series_under_an_override_keep_their_own_step_and_window():
    overrides = [{"match": "b", "step": "30m", "window": "1d"}]
    scrape = Scrape(*biased({"a": 0, "b": 0}), overrides=overrides)
    assert scrape.by("step", "n", horizon="1", window="168") == {"1h": 59}
    assert scrape.by("step", "n", horizon="2", window="1d") == {"30m": 24}
    assert scrape.by("window", "series_lur_n") == {"168": 0, "1d": 0}


def test_buckets_pool_pairs_not_ratios():
    records = predictions("s", range(20), range(-1, 9)), actuals("s", 20)
    exact, pooled = Scrape(*records), Scrape(*records, prometheus={"horizon_buckets": [1, 4]})
    n, errors = exact.by("horizon", "n"), exact.by("horizon", "part_abs_error")
    assert set(pooled.by("horizon", "n")) == {"..0", "1", "2..4", "5.."}
    expected = sum(map(errors.get, "234")) / sum(map(n.get, "234"))
    assert pooled.one("mae", horizon="2..4") == pytest.approx(expected)
    assert set(pooled.by("horizon", "series_horizon_n")) == {"..0", "1", "2..4", "5.."}


def test_very_long_trajectories_are_bucketed_by_default():
    pending = Scrape(predictions("s", [0], range(1, 5001))).by("horizon", "pending")
    assert (len(pending), sum(pending.values()), pending["769.."]) == (195, 5000, 4232)


def test_listed_labels_are_bounded_and_lose_no_pair():
    sites = ["north"] * 5 + [AWKWARD] * 4 + [None] * 2 + [""] + ["x", "y"]
    forecasts = predictions("s", range(14), [1]).with_columns(
        labels=pl.struct(site=pl.Series(sites), secret=pl.lit("unlisted"))
    )
    export = {"labels": ["site", "never_sent"], "label_sets": 3}
    scrape = Scrape(forecasts, actuals("s", 15), prometheus=export)
    assert scrape.by("site", "n") == {"north": 5, AWKWARD: 4, "": 3, "__other__": 2}
    assert scrape.one("label_sets_pooled") == 2
    assert b"unlisted" not in scrape.text
    promtool("check", "metrics", stdin=scrape.text)


@pytest.mark.parametrize(
    "name", ["a-b", "1a", "__a", "", "job", "instance", "model", "cost", "actual", *SLICES]
)
def test_a_label_that_would_break_the_export_is_refused_at_once(name):
    with pytest.raises(InputError, match=f"prometheus.labels.*{name!r}"):
        validate_settings({"prometheus": {"labels": [name]}})


def test_the_budget_keeps_the_worst_whatever_their_unit():
    forecasts, observed = biased({"huge": 0, "fair": 1, "bad": 5, "worst": 9})
    scaled = pl.col("value") * pl.when(series="huge").then(1e6).otherwise(1)
    records = forecasts.with_columns(scaled), observed.with_columns(scaled)
    scrape = Scrape(*records, prometheus={"series": 2})
    assert set(scrape.by("series", "series_mae")) == {"bad", "worst"}
    assert scrape.one("series_left_out") == 2
    assert scrape.one("n") == 4 * 59


def test_the_budget_keeps_alarmed_and_overdue_series_and_still_the_very_worst():
    scrape = Scrape(*drifts(harder="harder", stale="stale"), prometheus={"series": 4, "alarms": 1})
    scrape.add(*biased({"bad": 50, "worse": 60, "worst": 70}))
    scrape.add(observed=pl.concat(actuals(name, 1) for name in "ab"), arrival=NOW - DAY)
    assert set(scrape.by("series", "series_warming_up")) == {"harder", "stale", "a", "worst"}
    assert len(scrape.families["alarm"]) == len(scrape.families["series_overdue"]) == 1
    assert scrape.by("kind", "active_alarms") == {"predictability": 1, "model": 1}
    assert scrape.one("overdue_series") == 2


def test_a_budget_of_zero_leaves_only_roll_ups():
    scrape = Scrape(*biased({"a": 0}), prometheus={"series": 0})
    assert scrape.one("n") == 59
    assert b"series=" not in scrape.text
