import gzip
import io
import json
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest
import xlsxwriter

from stream_eval.errors import InputError
from stream_eval.inputs.files import read_files
from stream_eval.settings import Settings

HEADER = "series,target_time,value"
BODY = "007,2026-03-12 23:00,1234.5\n007,2026-03-13 00:00,-0.25"
CLEAN = f"{HEADER}\n{BODY}\n"
SEMICOLONS = CLEAN.replace(",", ";")
RECORDS = [("007", datetime(2026, 3, 12, 23), 1234.5), ("007", datetime(2026, 3, 13), -0.25)]
FRAME = pl.DataFrame(RECORDS, HEADER.split(","), orient="row")
BERLIN = ZoneInfo("Europe/Berlin")


def read(predictions, actuals=None, **settings):
    return read_files(predictions, actuals, Settings(**settings))


def records(loaded):
    times = pl.col("target_time").cast(pl.Datetime("us"))
    return loaded.predictions.select("series", times, "value").rows()


def parquet(frame):
    frame.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def workbook(**sheets):
    options = {"default_date_format": "dd/mm/yyyy hh:mm"}
    with xlsxwriter.Workbook(buffer := io.BytesIO(), options) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return buffer.getvalue()


SAME_AS_CLEAN = {
    "clean": CLEAN,
    "header case and spaces": f" Series , Target Time,VALUE\n{BODY}",
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": SEMICOLONS,
    "German": "series;time;value\n007;12.03.2026 23:00;1.234,5\n007;13.03.2026 00:00;-0,25",
    "American": f'{HEADER}\n007,3/12/2026 11:00 PM,"1,234.50"\n007,3/13/2026 12:00 AM,(0.25)',
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "spaces after commas": CLEAN.replace(",", ", ").replace("\n0", "\n 0"),
    "trailing commas": CLEAN.replace("\n", ",\n") + ",,,\n",
    "title, units and footer": f'On,2026-04-01\n"Load, MW"\n\n{HEADER}\n,,MW\n{BODY}\n\nTotal,,1',
    "Excel's hint": "sep=;\n" + SEMICOLONS,
    "intervals": CLEAN.replace(":00,", ":00 - 2026-03-14 00:00,"),
    "date and time apart": CLEAN.replace("target_time", "date,time").replace(" ", ","),
    "a spreadsheet's day numbers": f"{HEADER}\n007,46093.95833333,1234.5\n007,46094,-0.25",
    "gzip": gzip.compress(CLEAN.encode()),
    "Parquet": parquet(FRAME),
    "JSON Lines": "\ufeff# Load\n" + FRAME.write_ndjson().replace("\n", ",\r\n\r\n") + "oops",
    "JSON array": json.dumps(json.loads(FRAME.write_json()), indent=1),
    "workbook": workbook(notes=[["Read me"]], data=[["Load"], [], FRAME.columns, *RECORDS]),
}


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_a_file_as_people_save_it_reads_like_the_clean_one(write, name):
    loaded = read(write("file", SAME_AS_CLEAN[name]))
    assert (records(loaded), loaded.step) == (RECORDS, "1h")


AMBIGUOUS = {
    "--date-order": ("time,value\n03/04/2026,1\n03/05/2026,2", {"date_order": "dmy"}),
    "--decimal": ("time;value\n2026-03-01;1.234\n2026-03-02;987", {"decimal": "comma"}),
    "--encoding cp1252": (CLEAN.replace("007", "Köln").encode("cp1252"), {"encoding": "cp1252"}),
    "--encoding utf-16": (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
    "--step 1d": ("time,value\n46093,1\n46094,2", {"step": "1d"}),
    "--epoch-unit": ("time,value\n1700000000,1\n1700003600,2", {"epoch_unit": "s"}),
    "occurs twice.*--timezone": (
        "time,value\n2026-10-25 02:00,1\n2026-10-25 02:00,2",
        {"timezone": "Europe/Berlin"},
    ),
    "UTC offset.*--timezone": (CLEAN.replace("23:00", "23:00Z"), {"timezone": "UTC"}),
    "--map series=store": ("time,store,value\n1,a,1\n1,b,2", {"map": {"series": "store"}}),
    "--map value=COLUMN": ("time,model,x,z\n1,m,1,1\n2,m,2,2", {"map": {"value": "x"}}),
    "--sheet": (workbook(a=[FRAME.columns, *RECORDS], b=[FRAME.columns, *RECORDS]), {"sheet": "b"}),
}


@pytest.mark.parametrize("option", AMBIGUOUS)
def test_an_ambiguous_file_names_the_option_that_settles_it(write, option):
    content, settings = AMBIGUOUS[option]
    with pytest.raises(InputError, match=option):
        read(write("file", content))
    assert len(read(write("file", content), **settings).predictions) == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("2026-03-01,1\n2026-03-02,2", "no row of column names"),
        ("time,value,value\n1,2,3", "two columns are named 'value'"),
        ("time,value\n2026-03-01,1,5\n2026-03-02,2,5", "more cells than the header"),
        ("time,value\nMonday,1", "row 2: time: 'Monday' is not a time"),
        (gzip.compress(CLEAN.encode())[:-9], "ended before"),
        (parquet(FRAME)[:50], "parquet"),
        (workbook(a=[])[:200], "cannot be read as a workbook"),
        ('series,time,value\n"a,1,2\nb,2,3\n"c"d,3,4', "quotation mark"),
        ('[{"time": 1', "is not valid JSON"),
        (("time,value,note\n" + "1,2,x\n" * 300).encode() + b"1,\xe9,x", "--encoding"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_an_unreadable_file_names_itself_and_the_cause(write, content, cause):
    with pytest.raises(InputError, match=f"(?i)broken.*{cause}"):
        read(write("broken", content))


def test_a_workbook_keeps_every_digit(write):
    file = write("a.xlsx", workbook(a=[["time", "value"], [1, 1 / 3], [2, 2e-12], [3, "n/a"]]))
    assert read(file).predictions["value"].to_list() == pytest.approx([1 / 3, 2e-12], 1e-15, 0)


def test_one_workbook_may_hold_both_tables(write):
    sheets = {"Actuals": [["time", "value"], [1, 5]], "Predictions": [["time", "value"], [1, 7]]}
    file = write("a.xlsx", workbook(**sheets))
    loaded = read(file, file)
    assert (loaded.predictions["value"].item(), loaded.actuals["value"].item()) == (7, 5)


def wall_clock(instants):
    return [f"{instant.astimezone(BERLIN):%d.%m.%Y %H:%M}" for instant in instants]


@pytest.mark.parametrize("order", [1, -1], ids=["oldest first", "newest first"])
@pytest.mark.parametrize(("monday", "quarter_hours"), [((3, 23), 668), ((10, 19), 676)])
def test_a_berlin_week_across_a_change_of_clocks(write, monday, quarter_hours, order):
    start = datetime(2026, *monday, tzinfo=BERLIN)
    ends = [end.astimezone(UTC) for end in (start, start + timedelta(weeks=1))]
    instants = pl.datetime_range(*ends, "15m", closed="left", eager=True)[::order]
    file = write("a.csv", pl.DataFrame({"time": wall_clock(instants), "a": 1, "b": 2}).write_csv())
    loaded = read(None, file, timezone="Europe/Berlin")
    assert (len(instants), loaded.step) == (quarter_hours, "15m")
    assert loaded.actuals["time"].to_list() == instants.to_physical().to_list() * 2


@pytest.mark.parametrize("order", ["issue", "target"])
@pytest.mark.parametrize("length", [1, 3])
def test_forecasts_issued_in_the_repeated_hour_keep_their_horizons(write, length, order):
    evening, hour = datetime(2026, 10, 24, 20, tzinfo=UTC), timedelta(hours=1)
    rows = [
        (evening + n * hour, evening + (n + h) * hour, h)
        for n in range(9)
        for h in range(1, length + 1)
    ]
    issues, targets, horizons = zip(
        *sorted(rows, key=lambda row: row[order == "target"]), strict=True
    )
    table = {
        "issue_time": wall_clock(issues),
        "target_time": wall_clock(targets),
        "value": horizons,
    }
    found = read(
        write("p.csv", pl.DataFrame(table).write_csv()), timezone="Europe/Berlin"
    ).predictions
    assert ((found["target_time"] - found["issue_time"]) / 3.6e9).to_list() == list(horizons)


def test_an_empty_actual_withdraws_only_if_it_is_a_revision(write):
    loaded = read(None, write("a.csv", "time,value,as_of\n1,5,\n2,,\n1,NA,2026-03-01"))
    assert loaded.actuals.select("time", "value").rows() == [(1, 5), (1, None)]
    assert loaded.skipped.select("row", "reason").rows() == [(3, "empty")]


def test_a_hub_folder_gives_models_quantiles_and_vintages(write, tmp_path):
    header = "reference_date,target_end_date,location,target,output_type,output_type_id,value\n"
    ends = ["quantile,0.1,1", "quantile,0.50,2", "pmf,high,0.3"]
    rows = "".join(f"2026-03-07,2026-03-14,06,cases,{end}\n" for end in ends)
    write("hub/team-a/2026-03-07-team-a.csv", header + rows)
    write("hub/README.md", "About")
    write("truth/cases_asof_2026-03-20.csv", "date,location,value\n2026-03-14,06,3")
    loaded = read(str(tmp_path / "hub"), str(tmp_path / "truth/*.csv"))
    shown = loaded.predictions.select("series", "model", "value", "quantile:0.1")
    assert shown.rows() == [("06", "team-a", 2, 1)]
    assert loaded.actuals["as_of"].cast(pl.Datetime("us")).item() == datetime(2026, 3, 20)
    assert (loaded.step, loaded.skipped["reason"].item()) == ("1w", "unsupported")
    assert any("left out 'README.md'" in note for note in loaded.notes)

    both = write("2026-03-07-b.csv", header + rows + rows.replace("cases", "deaths"))
    with pytest.raises(InputError, match="--where target=VALUE"):
        read(both)
    assert len(read(both, where=["target = deaths"]).predictions) == 1


def test_partitions_in_a_path_are_columns(write, tmp_path):
    for model in ("a", "b"):
        write(f"out/model={model}/part-0.parquet", parquet(FRAME))
    wide = read(write("year=2026/a.csv", "time,actual,lgbm\n1,2,3"))
    assert wide.predictions["model"].to_list() == ["lgbm"]
    assert read(str(tmp_path / "out")).predictions["model"].to_list() == list("aabb")


def test_nested_fields_and_trajectories_in_json_lines(write):
    line = {
        "meter": {"id": 7},
        "issue_time": 0,
        "target_time": 1,
        "values": [5, 6],
        "labels": {"a": "b"},
    }
    loaded = read(write("p.jsonl", json.dumps(line)), map={"series": "meter.id", "model": "=lgbm"})
    assert loaded.predictions.select("series", "model", "offset", "value", "labels").rows() == [
        ("7", "lgbm", 0, 5, '{"a":"b"}'),
        ("7", "lgbm", 1, 6, '{"a":"b"}'),
    ]


def test_a_file_with_no_series_column_takes_them_from_the_other(write):
    lone = read(write("p.csv", CLEAN), write("a.csv", "time,load\n2026-03-13,1"))
    assert lone.actuals["series"].item() == "007"
    wide = read(*(write(name, "time,north,south\n1,2,3") for name in ("p.csv", "a.csv")))
    assert wide.predictions.select("series", "model").rows() == [
        ("north", "model"),
        ("south", "model"),
    ]


def test_years_are_dates_at_a_yearly_step(write):
    loaded = read(write("a.csv", "time,value\n2020,1"), step="1y")
    assert records(loaded) == [("series", datetime(2020, 1, 1), 1)]


def test_quantile_columns_find_their_model_in_any_spelling(write):
    loaded = read(write("a.csv", "UNIQUE_ID,DS,Y,ETS,ets-lo-80,Ets Hi 80\na,1,5,6,4,7"))
    shown = loaded.predictions.select("model", "value", "quantile:0.1", "quantile:0.9")
    assert shown.rows() == [("ETS", 6, 4, 7)]


def test_points_and_trajectories_share_a_file(write):
    point = '{"time": 1, "value": 5, "quantiles": {"0.1": 4}}'
    trajectory = '{"time": 2, "values": [6, 7], "quantiles": {"0.1": [3, 2]}}'
    found = read(write("p.jsonl", f"{point}\n{trajectory}")).predictions
    assert found.select("value", "quantile:0.1").rows() == [(5, 4), (6, 3), (7, 2)]


def test_beside_actuals_every_other_number_is_a_model(write):
    loaded = read(write("a.csv", "time,horizon,actual,forecast,rolling_median,note\n1,1,5,6,7,x"))
    assert loaded.predictions.select("model", "value").rows() == [
        ("forecast", 6),
        ("rolling_median", 7),
    ]
    loaded = read(write("a.csv", "time,actual,lgbm,p10\n1,5,6,4"))
    assert loaded.predictions.select("value", "quantile:0.1").rows() == [(6, 4)]


def test_a_forecast_column_is_never_taken_for_the_actuals(write):
    file = write("a.csv", "time,load\n1,5")
    assert read(file, map={"value": "load", "actual": "load"}).actuals is None
    assert read(None, write("b.csv", "time,value,actual\n1,5,6")).actuals["value"].item() == 6
