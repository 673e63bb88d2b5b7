from datetime import datetime

import polars as pl
import pytest

from stream_eval.inputs.dates import to_iso
from stream_eval.inputs.times import read_times
from stream_eval.settings import Settings

HOURLY = Settings(step="1h")
BERLIN = Settings(step="1h", timezone="Europe/Berlin")


def utc(times):
    return [str(time) for time in times.values.cast(pl.Datetime("us"))]


@pytest.mark.parametrize("neighbour", [[], ["rubbish"]], ids=["alone", "in a mixed column"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026-03-01T10:15:00Z", "2026-03-01 10:15:00"),
        ("2026-03-01 15:45:00+05:30", "2026-03-01 10:15:00"),
        ("2026-03-01T06:45-0330", "2026-03-01 10:15:00"),
        ("2026-03-01T10:15:00.250000999z", "2026-03-01 10:15:00.250000"),
        ("2026-03-01", "2026-03-01 00:00:00"),
        ("1772360100000", "2026-03-01 10:15:00"),
        ("26-03-01", "None"),
        ("2026-02-30", "None"),
    ],
)
def test_a_time_reads_the_same_whatever_its_neighbours(text, expected, neighbour):
    assert utc(read_times(pl.Series([text, *neighbour]), HOURLY))[0] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("31.12.2026 23:00", "2026-12-31 23:00:00"),
        ("03.04.26", "2026-04-03 00:00:00"),
        ("12/31/2026 11:30 PM", "2026-12-31 23:30:00"),
        ("12/31/2026 12:30:00 AM", "2026-12-31 00:30:00"),
        ("31-12-2026 12:30 pm", "2026-12-31 12:30:00"),
        ("Thu, 31 Dec 2026 10:00:00 GMT", "2026-12-31 10:00:00"),
        ("March 5, 2026", "2026-03-05 00:00:00"),
        ("05-Mar-26", "2026-03-05 00:00:00"),
        ("2026/3/5 7:00", "2026-03-05 07:00:00"),
        ("2026-03", "2026-03-01 00:00:00"),
        ("2026Q3", "2026-07-01 00:00:00"),
        ("20260305T101500Z", "2026-03-05 10:15:00"),
        ("2026-03-05 24:00", "2026-03-06 00:00:00"),
        ("25.10.2026 02:00 - 25.10.2026 03:00", "2026-10-25 02:00:00"),
        ("25/10/2026 02:00 (CEST) - 25/10/2026 02:00 (CET)", "2026-10-25 00:00:00"),
        ("2026-03-02/2026-03-08", "2026-03-02 00:00:00"),
    ],
)
def test_dates_as_people_spell_them(text, expected):
    assert utc(read_times(to_iso([pl.Series([text])], None)[0], HOURLY)) == [expected]


@pytest.mark.parametrize("cell", [1700000000, 1700000000.0, "1700000000"])
def test_an_epoch_in_the_wrong_unit_names_the_likely_one(cell):
    assert "probably seconds" in read_times(pl.Series([cell]), HOURLY).faults[0]
    in_seconds = read_times(pl.Series([cell]), Settings(step="1h", epoch_unit="s"))
    assert utc(in_seconds) == ["2023-11-14 22:13:20"]


def test_nanoseconds_are_cut_exactly():
    settings = Settings(step="1h", epoch_unit="ns")
    for cells in ([1772359200123456999], [1772359200123456999, 5], ["1772359200123456999"]):
        assert read_times(pl.Series(cells), settings).values[0] == 1772359200123456


def test_live_times_need_one_meaning():
    cells = pl.Series(["2026-10-25 02:30", "2026-03-29 02:30", "2026-07-01 12:00", "2026-07-01"])
    twice, skipped, *sound = read_times(cells, BERLIN, live=True).faults
    assert ("occurs twice" in twice, "does not exist" in skipped, sound) == (True, True, [None] * 2)
    faults = read_times(cells, HOURLY, live=True).faults
    assert faults.str.contains("set timezone").to_list() == [True, True, True, None]


def test_each_series_has_its_own_zone():
    settings = Settings(step="1h", overrides=[{"match": "in-*", "timezone": "Asia/Kolkata"}])
    noon = pl.Series([datetime(2026, 3, 1, 12)] * 3)
    times = read_times(noon, settings, pl.Series(["in-1", "other", "in-2"]))
    assert [time[11:16] for time in utc(times)] == ["06:30", "12:00", "06:30"]


def test_a_day_whose_midnight_is_skipped_still_begins():
    times = read_times(pl.Series(["2026-09-06"]), Settings(timezone="America/Santiago"))
    assert utc(times) == ["2026-09-06 04:00:00"]
