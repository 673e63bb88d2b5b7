import warnings
from datetime import date, datetime, time

import numpy as np
import polars as pl
import pytest

from stream_eval import Evaluator, InputError
from stream_eval.evaluator import RejectedRecordsWarning
from tests.support.frames import actuals, hour, hours, one_step_ahead


@pytest.mark.parametrize(
    "convert",
    [lambda t: t, pl.DataFrame.to_pandas, pl.DataFrame.to_arrow, pl.DataFrame.to_dicts],
    ids=["polars", "pandas", "arrow", "dicts"],
)
def test_every_kind_of_table(convert):
    ev = Evaluator(step="1h")
    ev.add_predictions(convert(one_step_ahead([1, 1, 1, 9])))
    ev.add_actuals(convert(actuals([0, 0, 0, 0])))
    assert ev.scores()["model", "horizon", "n", "mae"].rows() == [("m", 1, 4, 3)]


def test_the_caller_may_reuse_its_arrays_and_dicts():
    ev, values = Evaluator(step="1h"), np.ones(2)
    record = {"model": "dict", "target_time": hour(0), "values": [1, 1]}
    ev.add_predictions(
        pl.DataFrame({"model": "frame", "target_time": hours([0, 1]), "value": values})
    )
    ev.add_predictions(record)
    values[:] = record["values"][0] = 99
    ev.add_actuals([{"time": hour(t), "value": 0} for t in (0, 1)])
    assert ev.scores()["mae"].to_list() == [1, 1]


def test_rejected_records_are_counted_kept_and_spoil_nothing():
    ev = Evaluator(step="1h")
    for value in (1, 1, 2, float("inf")):
        ev.add_predictions({"target_time": hour(0), "value": value})
    ev.add_actuals({"time": "yesterday", "value": 5})
    ev.add_actuals({"time": hour(0), "value": 5})
    with pytest.warns(RejectedRecordsWarning):
        assert ev.scores()["mae"].to_list() == [4]
    assert ev.counts().group_by("outcome").agg(pl.sum("n")).sort("outcome").rows() == [
        ("accepted", 2),
        ("duplicate", 1),
        ("rejected", 3),
    ]
    assert ev.rejected().filter(reason="conflict")["time", "value"].rows() == [(hour(0), 2)]
    assert "yesterday" in ev.rejected().filter(kind="actuals")["record"][0]


def test_close_turns_pending_into_missing():
    ev = Evaluator(step="1h")
    ev.add_predictions(one_step_ahead([1, 2]))
    ev.add_actuals(actuals([1]))
    assert ev.scores()["pending", "missing"].row(0) == (1, 0)
    ev.close()
    assert ev.scores()["pending", "missing"].row(0) == (0, 1)


def test_times_with_and_without_an_offset_need_a_zone():
    ev = Evaluator(step="1h")
    ev.add_predictions(one_step_ahead([1]))
    with pytest.raises(InputError, match="zone"):
        ev.add_actuals(actuals([1]).with_columns(pl.col("time").dt.replace_time_zone(None)))


def berlin_months():
    months = pl.datetime_range(
        datetime(2026, 1, 1), datetime(2026, 12, 1), "1mo", time_zone="Europe/Berlin", eager=True
    )
    return pl.DataFrame(
        {"cutoff": months[:-1], "time": months[1:], "value": 1, "actual": range(11)}
    )


@pytest.mark.parametrize("convert", [lambda t: t, pl.DataFrame.to_pandas, pl.DataFrame.to_dicts])
def test_calendar_steps_follow_the_zone_of_the_first_table(convert):
    inferred, named = Evaluator(step="1mo"), Evaluator(step="1mo", timezone="Europe/Berlin")
    for ev in (inferred, named):
        ev.add_predictions(convert(berlin_months()))
    assert inferred.scores(by="year_month")["year_month"][0] == "2026-02"
    assert inferred.scores().equals(named.scores())
    elsewhere = berlin_months().with_columns(pl.col("time").dt.convert_time_zone("Asia/Tokyo"))
    with pytest.raises(InputError, match="Asia/Tokyo and Europe/Berlin"):
        inferred.add_predictions(elsewhere)


def test_offsets_with_a_calendar_step_need_a_zone():
    ev, record = Evaluator(step="1d"), {"time": "2026-03-01T00:00+01:00", "value": 1}
    with pytest.raises(InputError, match='timezone="Europe/Berlin"'):
        ev.add_actuals(pl.DataFrame([record]))
    ev.add_actuals(record)
    with pytest.warns(UserWarning, match="timezone="):
        ev.counts()


def test_an_unknown_key_is_refused_with_a_keyword():
    table = pl.DataFrame(
        {"date": date(2026, 3, 1), "store": [1, 2], "forecast": [11, 101], "actual": [10, 100]}
    )
    with pytest.raises(InputError, match=r'map={"series": "store"}'):
        Evaluator(step="1d").add_predictions(table)
    ev = Evaluator(step="1d", map={"series": "store"})
    ev.add_predictions(table)
    assert ev.scores()["n", "mae"].rows() == [(2, 1)]


def test_dates_and_times_apart_and_horizons():
    ev = Evaluator(step="1h", map={"horizon": "h"})
    columns = {"date": date(2026, 3, 1), "time": [time(1), time(2)], "h": 3, "value": 1}
    ev.add_predictions(pl.DataFrame(columns))
    assert ev.tables.pairs()["issue_time"].dt.to_string("%d %H").to_list() == ["28 22", "28 23"]


def test_an_empty_cell_is_counted_without_a_warning():
    ev = Evaluator(step="1h")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        ev.add_predictions(pl.DataFrame({"ds": hours([0, 1]), "m": 1, "y": [2, None]}))
        assert ev.counts().filter(outcome="skipped")["reason", "n"].rows() == [("empty", 1)]


def test_diagnose_says_why_nothing_is_scored():
    ev = Evaluator(step="1h")
    assert ev.diagnose() == []
    ev.add_predictions({"series": "Site 7", "time": hour(0), "value": 1})
    ev.add_actuals({"series": "site_7", "time": hour(0), "value": 1})
    assert "is 'Site 7' the actuals' 'site_7'?" in ev.diagnose()[0]
