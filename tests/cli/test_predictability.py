from pathlib import Path

import numpy as np
import polars as pl
import pytest

from stream_eval import scp

EXAMPLES = Path(__file__).parents[2] / "examples"
JSON = ("--format", "json")


@pytest.fixture
def turning_noisy(write):
    """A daily cycle in plain step numbers, whose noise triples at step 2400."""
    steps = np.arange(3360)
    noise = np.random.default_rng(0).normal(size=len(steps)) * np.where(steps < 2400, 1, 3)
    values = 3 * np.sin(steps * np.pi / 12) + noise
    return write("a.csv", pl.DataFrame({"time": steps, "value": values}).write_csv()), values


def test_the_latest_scp_is_that_of_the_last_two_blocks(stream_eval, turning_noisy):
    file, values = turning_noisy
    (row,) = stream_eval("predictability", file, *JSON).rows
    assert row["scp"] == pytest.approx(scp(values[-192:-96], values[-96:]).scp)


def test_harder_data_raises_an_alarm(stream_eval, turning_noisy):
    alarm, *_ = stream_eval("predictability", turning_noisy[0], "--show", "alarms", *JSON).rows
    assert alarm["kind"] == "predictability"
    assert 2400 < alarm["time"] < 2400 + 4 * 96
    assert "data got harder" in stream_eval("predictability", turning_noisy[0]).out


def test_each_table_can_be_had_in_full(stream_eval):
    def show(table, *options):
        files = EXAMPLES / "actuals.csv", EXAMPLES / "predictions.csv"
        return stream_eval("predictability", *files, "--show", table, *options, *JSON).rows

    assert [row["horizon"] for row in show("horizons", "--horizons", "24,1")] == [1, 24, 1, 24]
    assert {row["series"] for row in show("history", "--series", "north")} == {"north"}
    lur = {row["model"]: row["lur"] for row in show("latest")}
    assert lur["lgbm"] > 0.9 > lur["naive"]
    assert all(row["horizon_lur"] > 0.5 for row in show("models") if row["model"] == "lgbm")


def test_a_short_series_says_what_it_needs(stream_eval, write):
    done = stream_eval("predictability", write("a.csv", "time,value\n1,5\n2,6"))
    assert done.code == 0
    assert "needs two blocks of 96" in done.err


def test_bad_horizons_are_refused(stream_eval):
    done = stream_eval("predictability", EXAMPLES / "actuals.csv", "--horizons", "0,x")
    assert (done.code, "--horizons takes steps" in done.err) == (2, True)
