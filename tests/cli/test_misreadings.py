"""Tables that could be scored wrongly without a word: each is read rightly or refused."""

import io
import shlex
from datetime import date, datetime, time

import polars as pl
import pytest
import xlsxwriter

JSON = ("--format", "json")


def table(header, *keys):
    """For each key, three days on which the forecast is 1 too high."""
    rows = [
        f"2026-03-1{day},{key},{100 * n + day + 1},{100 * n + day}"
        for n, key in enumerate(keys)
        for day in (3, 4, 5)
    ]
    return "\n".join([f"date,{header},forecast,actual", *rows])


def test_a_workbook_with_dates_and_times_apart_keeps_the_dates(stream_eval, write):
    def workbook(name, days):
        with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["Date", "Time", name])
            for row, (day, hour) in enumerate(((d, h) for d in days for h in (0, 1)), 1):
                sheet.write(row, 0, date(2026, 3, day), book.add_format({"num_format": 14}))
                sheet.write(row, 1, time(hour), book.add_format({"num_format": "hh:mm"}))
                sheet.write(row, 2, day)
        return write(f"{name}.xlsx", buffer.getvalue())

    (row,) = stream_eval("score", workbook("Forecast", [2]), workbook("Actual", [2, 3]), *JSON).rows
    assert (row["n"], row["mae"]) == (2, 0)


def test_months_are_counted_in_the_zone_of_typed_times_and_offsets_need_one(stream_eval, tmp_path):
    months = pl.datetime_range(
        datetime(2026, 1, 1), datetime(2026, 4, 1), "1mo", time_zone="Europe/Berlin", eager=True
    )
    frame = pl.DataFrame({"time": months, "value": 1, "actual": 2})
    frame.write_parquet(typed := tmp_path / "a.parquet")
    frame.write_csv(text := tmp_path / "a.csv")
    options = ("--by", "year_month", *JSON)
    done = stream_eval("score", typed, *options)
    assert [row["year_month"] for row in done.rows] == [f"2026-0{n}" for n in (1, 2, 3, 4)]
    assert "time zone Europe/Berlin" in done.err
    refused = stream_eval("score", text, *options)
    assert (refused.code, "--timezone" in refused.err) == (2, True)
    assert stream_eval("score", text, "--timezone", "Europe/Berlin", *options).rows == done.rows


def test_beside_the_actuals_every_number_is_a_model_unless_one_is_mapped(stream_eval, write):
    file = write("a.csv", table("naive", "7"))
    assert [row["model"] for row in stream_eval("score", file, *JSON).rows] == ["forecast", "naive"]
    done = stream_eval("score", file, "--map", "value=forecast", *JSON)
    assert [row["mae"] for row in done.rows] == [1]
    assert "not used: 'naive'" in done.err


@pytest.mark.parametrize(
    ("header", "keys", "advice"),
    [
        ("store", ["1", "2"], "--map series=store"),
        ("Store no", ["1", "2"], "--map series='Store no'"),
        ("hour", ["1", "2", "24"], "--map time=date+hour"),
        ("store,item", ["1,a", "1,b", "2,a", "2,b"], "--map series=store+item"),
        ("store,item_id", ["a,b/c", "a/b,c", "x,b/c", "x,c"], "--map series=item_id+store"),
    ],
)
def test_the_advice_for_an_unknown_key_works(stream_eval, write, header, keys, advice):
    file = write("a.csv", table(header, *keys))
    assert advice in stream_eval("score", file).err
    (row,) = stream_eval("score", file, *shlex.split(advice), *JSON).rows
    assert (row["n"], row["mae"]) == (3 * len(keys), 1)


def test_a_horizon_column_gives_issue_times(stream_eval, write):
    rows = [f"2026-0{month}-01,{h},{10 + h},10" for month in (1, 2, 3) for h in (1, 2)]
    file = write("a.csv", "\n".join(["date,horizon,forecast,actual", *rows, "2026-04-01,1.5,1,1"]))
    assert "--map horizon=horizon" in stream_eval("score", file, "--where", "horizon != 1.5").err
    done = stream_eval("score", file, "--map", "horizon=horizon", *JSON)
    assert [(row["horizon"], row["n"], row["mae"]) for row in done.rows] == [(1, 3, 1), (2, 3, 2)]
    assert "'1.5' is not a whole number of steps" in done.err


@pytest.mark.parametrize("save", [pl.DataFrame.write_csv, pl.DataFrame.write_parquet])
def test_a_year_and_a_month_is_no_step_number(stream_eval, tmp_path, save):
    months = {"cutoff": [202511, 202512], "date": [202512, 202601], "forecast": 2, "actual": 1}
    save(pl.DataFrame(months), file := tmp_path / "months")
    assert "--step 1mo or --step 1" in stream_eval("score", file).err
    (row,) = stream_eval("score", file, "--step", "1mo", *JSON).rows
    assert (row["horizon"], row["n"]) == (1, 2)


def test_an_unused_name_that_differs_between_the_files_is_refused(stream_eval, write):
    predictions = write("p.csv", "date,sku,forecast\n2026-03-13,A,11")
    other, same = (write(f"{sku}.csv", f"date,SKU,actual\n2026-03-13,{sku},10") for sku in "BA")
    refused = stream_eval("score", predictions, other)
    assert (refused.code, "--map series=sku" in refused.err) == (2, True)
    assert stream_eval("score", predictions, same, *JSON).rows[0]["n"] == 1
    assert stream_eval("score", predictions, other, "--map", "series=", *JSON).rows[0]["n"] == 1


def test_weeks_dated_by_their_sunday_are_explained_under_resample(stream_eval, write):
    predictions = write("p.csv", "date,forecast\n2026-03-08,7\n2026-03-15,7")
    actuals = write("a.csv", "date,actual\n" + "".join(f"2026-03-{n:02},1\n" for n in range(2, 16)))
    said = stream_eval("score", predictions, actuals, "--resample", "sum").err
    assert "is for 2026-03-08 00:00, within the step that starts at 2026-03-02" in said


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("date,forecast,actual\n2026-03-13,11%,10%", "remove the percent sign"),
        ("sku,2026-03-13,2026-03-14\nA,1,2\nB,3,4", "dates such as '2026-03-13' as column names"),
        (
            "date,value,actual\n" + "".join(f"2026-01-{n:02},1,1\n" for n in (1, 3, 7, 20)),
            "step 1d",
        ),
    ],
)
def test_the_summary_names_the_cause(stream_eval, write, content, said):
    assert said in stream_eval("score", write("a.csv", content)).err


def test_a_misspelt_part_of_a_name_is_named(stream_eval, write):
    file = write("a.csv", table("store,item", "1,a", "1,b"))
    assert "did you mean 'item'?" in stream_eval("score", file, "--map", "series=store+itm").err
