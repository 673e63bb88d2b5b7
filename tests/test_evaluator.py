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
