import csv
import io
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
FILES = (EXAMPLES / "predictions.csv", EXAMPLES / "actuals.csv")
JSON = ("--format", "json")


def daily(header, *rows):
    return "\n".join(
        [f"time,{header}", *(f"2026-03-{n:02},{row}" for n, row in enumerate(rows, 1))]
    )


def test_the_default_table_fits_a_terminal_and_the_summary_stays_apart(stream_eval):
    done = stream_eval("score", *FILES)
    lines = done.out.splitlines()
    assert lines[0].split()[:4] == ["model", "horizon", "n", "mae"]
    assert len(lines) == 2 + 2 * 24
    assert max(map(len, lines)) <= 80
    assert "read: 384 predictions and 1,008 actuals of 2 series" in done.err
    assert "step 1h" in done.err


def test_a_table_that_pools_horizons_shows_their_mix(stream_eval):
    assert "1–24 (12.5)" in stream_eval("score", *FILES, "--by", "model").out


def test_mape_leaves_out_a_zero_actual(stream_eval, write):
    (row,) = stream_eval("score", write("a.csv", daily("actual,value", "0,5", "10,5")), *JSON).rows
    assert (row["mape"], row["mape_left_out"], row["horizon"]) == (0.5, 1, None)


def test_negative_actuals_give_positive_ratios(stream_eval, write):
    (row,) = stream_eval(
        "score", write("a.csv", daily("actual,value", "-4,-5", "-8,-6")), *JSON
    ).rows
    assert (row["mape"], row["wape"]) == (0.25, 0.25)


def test_a_constant_history_has_no_mase(stream_eval, write):
    (row,) = stream_eval("score", write("a.csv", daily("actual,value", *["3,4"] * 30)), *JSON).rows
    assert (row["mae"], row["mase"]) == (1, None)


def test_crossed_quantiles_are_scored_and_counted(stream_eval, write):
    file = write("a.csv", daily("actual,value,q0.1,q0.2", "11,11,12,10"))
    (row,) = stream_eval("score", file, *JSON).rows
    assert (row["crossed"], row["pinball"]) == (1, pytest.approx((0.9 + 0.2) / 2))


def test_a_month_end_is_not_joined_to_a_month_start(stream_eval, write):
    predictions = write("p.csv", "issue_time,target_time,value\n2005-01-31,2005-02-28,1")
    done = stream_eval("score", predictions, write("a.csv", "time,value\n2005-03-01,1"), *JSON)
    assert [(row["horizon"], row["n"], row["missing"]) for row in done.rows] == [(1, 0, 1)]
    assert "dated at month ends and actuals at month starts" in done.err


def test_one_misspelt_series_is_named(stream_eval, write):
    predictions = write("p.csv", FILES[0].read_text().replace("north", "NORTH", 1))
    assert "is 'NORTH' the actuals' 'north'?" in stream_eval("score", predictions, FILES[1]).err


def test_finer_actuals_are_pointed_out_and_resampled(stream_eval, write):
    predictions = write("p.csv", daily("value", "20", "50"))
    hours = [f"2026-03-0{day} {hour:02}:00,{day}" for day in (1, 2) for hour in range(24)]
    actuals = write("a.csv", "\n".join(["time,value", *hours]))
    assert (
        "actuals come every 1h but the step is 1d" in stream_eval("score", predictions, actuals).err
    )
    done = stream_eval("score", predictions, actuals, "--resample", "sum", *JSON)
    assert [(row["n"], row["bias"]) for row in done.rows] == [(2, (-4 + 2) / 2)]
    assert "warning" not in done.err


def test_any_column_can_group(stream_eval, write):
    file = write("a.csv", daily("Site,actual,value", "007,1,2", "7,1,4", "007,1,2"))
    rows = stream_eval("score", file, "--by", "site", "--metrics", "n,mae", *JSON).rows
    assert [(row["site"], row["n"], row["mae"]) for row in rows] == [("007", 2, 1), ("7", 1, 3)]


def test_uneven_models_are_pointed_out_and_can_be_compared_fairly(stream_eval, write):
    file = write("a.csv", daily("actual,a,b", "1,2,3", "1,9,"))
    assert "cover different targets (b lack" in stream_eval("score", file).err
    done = stream_eval("score", file, "--common", *JSON)
    assert [row["mae"] for row in done.rows] == [1, 2]
    assert "cover different" not in done.err


def test_cost_uses_price_and_both_rates(stream_eval, write):
    file = write("a.csv", daily("actual,value,price", "5,4,10", "5,7,100"))
    (row,) = stream_eval("score", file, "--cost-under", 3, "--cost-over", 0.5, *JSON).rows
    assert row["cost"] == 30 + 100


def test_every_unused_row_is_listed(stream_eval, write, tmp_path):
    rows = ["01,1", "01,1", "01,2", "02,oops", "03,", "04,inf", "05,1"]
    predictions = write("p.csv", "Title\ntime,value\n" + "\n".join(f"2026-03-{r}" for r in rows))
    actuals = write("a.csv", daily("value", "1") + "\n2026-03-01,2")
    done = stream_eval("score", predictions, actuals, "--skipped", tmp_path / "unused.csv")
    listed = csv.DictReader(io.StringIO((tmp_path / "unused.csv").read_text()))
    assert {int(row["row"]): row["reason"] for row in listed if row["source"] == predictions} == {
        1: "title",
        4: "duplicate",
        5: "conflict",
        6: "malformed",
        7: "empty",
        8: "non_finite",
    }
    assert "rejected: 1 conflict, first in row 5 of p.csv" in done.err
    assert "revised: 1 actuals" in done.err


@pytest.mark.parametrize(
    ("condition", "code"),
    [
        ("skill < 0", 1),
        ("model = lgbm and skill < 0", 0),
        ("p90 >= 1000", 0),
        ("model = lbgm and skill < 0", 2),
        ("wis > 3", 2),
        ("skil < 0", 2),
        ("skill < zero", 2),
        ("skill", 2),
    ],
)
def test_fail_if_sets_the_exit_code(stream_eval, condition, code):
    done = stream_eval("score", *FILES, "--by", "model", "--metrics", "mae", "--fail-if", condition)
    assert done.code == code
    assert ("failed: 'skill < 0' holds on 1 of 2 rows, first on model naive" in done.err) == (
        code == 1
    )


def test_names_stay_text(stream_eval, write):
    file = write("a.csv", daily("actual,=cmd(),[red]x\x1b[2J", "5,1,1"))
    table = stream_eval("score", file)
    assert r"[red]x\x1b[2J" in table.out
    assert "\x1b" not in table.out + table.err
    first = next(csv.DictReader(io.StringIO(stream_eval("score", file, "--format", "csv").out)))
    assert (first["model"], first["bias"]) == ("'=cmd()", "-4.0")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--by", "colour"), "cannot group by 'colour'"),
        (("--metrics", "mea"), "mea"),
        (("--map", "series=serie"), "no column 'serie'"),
        (("--map", "sereis=series"), "cannot map 'sereis'"),
        (("--where", "site = 1"), "no column 'site'"),
        (("--series", "east"), "no series 'east'"),
        (("--timezone", "Berlin"), "not a time zone"),
        (("--decimal", "dot"), "'decimal'"),
        (("--skipped", EXAMPLES / "absent/rows.csv"), "cannot write"),
    ],
)
def test_a_bad_option_gets_one_line(stream_eval, options, message):
    done = stream_eval("score", *FILES, *options)
    assert (done.code, done.out) == (2, "")
    assert message in done.err.splitlines()[-1]


def test_the_report_holds_the_notes(stream_eval, write, tmp_path):
    file = write("a.csv", daily("actual,value", "1,2", "2,oops", "3,3"))
    assert stream_eval("score", file, "--report", tmp_path / "out.html").code == 0
    assert "1 malformed, first in row 3" in (tmp_path / "out.html").read_text(encoding="utf-8")


def test_standard_input_is_scored_without_heavy_imports():
    command = [sys.executable, "-X", "importtime", "-m", "stream_eval", "score", "-", FILES[1]]
    done = subprocess.run(command, input=FILES[0].read_bytes(), capture_output=True, check=True)
    assert b"scored: 384 pairs" in done.stderr
    imported = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    heavy = {"scipy", "river", "plotly", "kafka", "starlette", "httpx", "holidays", "pandas"}
    assert "polars" in imported
    assert not imported & heavy
