from datetime import UTC, date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_eval.errors import InputError
from stream_eval.inputs.tables import read_table
from stream_eval.settings import Settings

HOURLY = Settings(step="1h")
MIDNIGHT = datetime(2026, 3, 1, tzinfo=UTC)
MICROS = int(MIDNIGHT.timestamp()) * 10**6
POINT = {"series": "a", "model": "m", "issue_time": MIDNIGHT, "target_time": MIDNIGHT, "value": 1}
KEY = {name: POINT[name] for name in POINT if name != "value"}


def predictions(table, *columns, settings=HOURLY):
    loaded = read_table(table, "predictions", settings)
    assert loaded.skipped.is_empty(), loaded.skipped.rows()
    return loaded.predictions.select(columns).rows()


@pytest.mark.parametrize(
    "convert",
    [pl.DataFrame, pl.LazyFrame, pd.DataFrame, lambda rows: pl.DataFrame(rows).to_arrow(), list],
)
def test_every_kind_of_table_gives_the_same_records(convert):
    record = KEY | {"values": [1.0, 2.0], "quantiles": {"0.1": [0.0, 1.5]}, "labels": {"s": "n"}}
    columns = ("series", "target_time", "offset", "value", "quantile:0.1", "labels")
    assert predictions(convert([record]), *columns) == [
        ("a", MICROS, 0, 1, 0, '{"s":"n"}'),
        ("a", MICROS, 1, 2, 1.5, '{"s":"n"}'),
    ]


def test_dicts_may_mix_forms_and_keep_their_order():
    records = [
        POINT | {"target_time": MICROS // 1000},
        KEY | {"values": np.array([2, 3])},
        POINT | {"target_time": "2026-03-01T01:00+01:00", "value": 4.5},
        POINT | {"target_time": date(2026, 3, 1), "value": Decimal(5)},
        POINT | {"target_time": pd.Timestamp(MIDNIGHT), "value": np.float32(6), "unknown": {1: []}},
    ]
    expected = [(0, 1), (1, 2), (1, 3), (2, 4.5), (3, 5), (4, 6)]
    assert predictions(records, "row", "value") == expected
    assert set(predictions(records, "target_time")) == {(MICROS,)}


def test_both_passes_of_a_repeated_hour_stay_apart():
    first = datetime(2026, 10, 25, 2, tzinfo=ZoneInfo("Europe/Berlin"))
    records = [POINT | {"target_time": time} for time in (first, first.replace(fold=1))]
    (earlier,), (later,) = predictions(records, "target_time")
    assert later - earlier == 3600 * 10**6
    unclear = POINT | {"target_time": first.replace(tzinfo=None)}
    loaded = read_table(unclear, "predictions", Settings(step="1h", timezone="Europe/Berlin"))
    assert "occurs twice" in loaded.skipped["detail"].item()


@pytest.mark.parametrize(
    ("bad", "detail"),
    [
        (POINT | {"value": "many"}, "'many' is not a number"),
        (POINT | {"value": True}, "'True' is not a number"),
        (POINT | {"value": None}, "no value"),
        (POINT | {"value": {"a": 1}}, "value"),
        (POINT | {"series": None}, "series: is empty"),
        (POINT | {"series": ["x"]}, "series"),
        (POINT | {"target_time": 1700000000}, "probably seconds"),
        (POINT | {"target_time": "03/04/2026"}, "is not a time"),
        (POINT | {"target_time": datetime(2026, 3, 1)}, "has no UTC offset"),
        (POINT | {"labels": "north"}, "is not an object"),
        (POINT | {"quantiles": {"90": 1}}, "between 0 and 1"),
        (KEY | {"valeu": 1}, "holds the predictions"),
        (KEY | {"values": [1, "x"]}, "'x' is not a number"),
        (KEY | {"values": [1, 2], "quantiles": {"0.1": [1]}}, "differ in length"),
        (KEY | {"values": [0] * 20_001}, "limits.trajectory"),
        ("text", "not a dict"),
    ],
)
def test_one_bad_dict_is_skipped_with_its_reason(bad, detail):
    loaded = read_table([POINT, bad, POINT], "predictions", HOURLY)
    assert loaded.predictions.select("row", "series", "value").rows() == [(0, "a", 1), (2, "a", 1)]
    assert loaded.skipped["row"].to_list() == [1]
    assert detail in loaded.skipped["detail"][0]


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.dates(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from([0.1, "x"]), inner),
    max_leaves=4,
)


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(st.sampled_from([*POINT, "values", "quantiles", "labels"]), ANYTHING)
def test_no_field_can_spoil_other_dicts_or_vanish(name, junk):
    good = KEY | {"values": [1, 2]} if name == "values" else POINT
    good = good | {"quantiles": None, "labels": {"s": "n"}}
    loaded = read_table([good, good | {name: junk}], "predictions", HOURLY)
    columns = ("series", "model", "issue_time", "target_time", "value", "labels")
    assert loaded.predictions.filter(row=0).select(columns).rows() == predictions([good], *columns)
    assert 1 in loaded.predictions["row"] or 1 in loaded.skipped["row"]


def test_an_empty_actual_withdraws():
    table = pd.DataFrame({"time": pd.to_datetime(["2026-03-01"] * 2), "value": [1, np.nan]})
    assert read_table(table, "actuals", HOURLY).actuals["value"].to_list() == [1, None]


def test_a_mapped_column_must_be_there():
    mapped = Settings(step=1, map={"series": "site", "model": "=lgbm"})
    records = [{"site": "a", "time": 1, "value": 1}, {"time": 1, "value": 2}]
    loaded = read_table(records, "predictions", mapped)
    assert loaded.predictions.select("series", "model").rows() == [("a", "lgbm")]
    assert "no column 'site'" in loaded.skipped["detail"].item()


def test_plain_step_numbers():
    record = {"issue_time": 0, "target_time": 1700000000, "value": 1}
    assert predictions(record, "issue_time", "target_time", settings=Settings(step=1)) == [
        (0, 1700000000)
    ]


def test_a_frame_that_mixes_clocks_needs_a_zone():
    frame = pl.DataFrame([POINT | {"issue_time": datetime(2026, 3, 1, 1)}])
    with pytest.raises(InputError, match="timezone"):
        read_table(frame, "predictions", HOURLY)
    berlin = Settings(step="1h", timezone="Europe/Berlin")
    assert predictions(frame, "issue_time", settings=berlin) == [(MICROS,)]


def test_nixtla_has_a_column_per_model_and_repeats_its_actuals():
    columns = {"unique_id": 7, "ds": [3, 3], "cutoff": [1, 2], "y": 5.0}
    table = pd.DataFrame(columns | {"A": 1, "A-lo-80": 0, "A-hi-80": 2, "B-median": 4})
    loaded = read_table(table.set_index("unique_id"), "predictions", Settings(step=1))
    shown = ("series", "model", "value", "quantile:0.1", "quantile:0.5", "quantile:0.9")
    assert loaded.predictions.select(shown).rows()[1:3] == [
        ("7", "A", 1, 0, None, 2),
        ("7", "B", None, None, 4, None),
    ]
    assert loaded.actuals.select("time", "value").rows() == [(3, 5)]


def test_prophet_bounds_are_quantiles_at_a_level_that_can_be_named():
    table = pl.DataFrame({"ds": [MIDNIGHT], "yhat": 2, "yhat_lower": 1, "yhat_upper": 3, "y": 9})
    assert predictions(table, "model", "value", "quantile:0.1", "quantile:0.9") == [
        ("prophet", 2, 1, 3)
    ]
    wider = Settings(
        step="1h", map={"quantiles.0.025": "yhat_lower", "quantiles.0.975": "yhat_upper"}
    )
    assert predictions(table, "^quantile.*$", settings=wider) == [(1, 3)]


def test_autogluon_takes_its_issue_time_from_a_setting():
    table = pd.DataFrame({"item_id": "a", "timestamp": [MIDNIGHT], "mean": 2, "0.1": 1})
    issued = Settings(step="1h", issue_time="2026-02-28T23:00Z")
    rows = predictions(
        table.set_index(["item_id", "timestamp"]),
        "issue_time",
        "value",
        "quantile:0.1",
        settings=issued,
    )
    assert rows == [(MICROS - 3600 * 10**6, 2, 1)]


def test_wide_actuals_have_a_column_per_series():
    table = pd.DataFrame(
        {"north": [1], "south": [2]}, pd.period_range("2026-03", periods=1, freq="M")
    )
    actuals = read_table(table, "actuals", HOURLY).actuals
    assert actuals.select("series", "time", "value").rows() == [
        ("north", MICROS, 1),
        ("south", MICROS, 2),
    ]
