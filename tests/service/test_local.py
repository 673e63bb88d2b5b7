"""State on disk. A crash is a copy of the directory, taken while its runtime still runs."""

import logging
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import polars as pl
import pytest

from stream_eval.engine import Engine
from stream_eval.errors import InputError, UnavailableError
from stream_eval.service import snapshot_policy
from stream_eval.service.diagnosis import Diagnosis
from stream_eval.service.journal_entry import Entry, decode_entry, encode_entry
from stream_eval.service.local import LocalRuntime
from stream_eval.service.store import Store
from stream_eval.service.worker import Worker
from stream_eval.settings import validate_settings
from stream_eval.timegrid import HOUR
from tests.support.messages import ACTUAL, POINT, payload

START = 490_000 * HOUR


class Site:
    """A runtime on a clock of whole hours."""

    def __init__(self, folder, hour=0, **settings):
        self.folder, self.hour = folder, hour
        settings = validate_settings({"step": "1h", "window": 24, **settings})
        self.worker = Worker(settings, now=lambda: START + self.hour * HOUR)
        self.runtime = LocalRuntime(self.worker, folder)

    def feed(self, hours, series=("a", "b")):
        times = START + HOUR * np.arange(self.hour, self.hour + hours)
        rows = pl.DataFrame({"series": series}).join(pl.DataFrame({"time": times}), how="cross")
        rows = rows.with_columns(value=np.random.default_rng(self.hour).normal(size=len(rows)))
        forecasts = rows.select(
            "series",
            model=pl.lit("m"),
            issue_time=pl.col("time") - HOUR,
            target_time="time",
            value=pl.col("value") / 2,
        )
        self.hour += hours
        self.runtime.apply(forecasts, rows)
        return self

    def close(self):
        self.runtime.__exit__()

    def crash(self):
        return shutil.copytree(self.folder, self.folder.with_name(self.folder.name + "+"))

    def scores(self):
        with self.worker.reading() as tables:
            return (
                tables.scores(["series"], metrics=["n", "mae"])
                .with_columns(pl.col("mae").round(9))
                .rows()
            )


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "state"


def snapshots(folder):
    return sorted(folder.glob("*.snapshot"))


def three_runs(folder):
    """Two snapshots, and an entry after the newer."""
    for hour in (0, 10):
        Site(folder, hour).feed(10).close()
    return Site(folder, 20).feed(10)


def test_a_crash_and_a_clean_stop_both_keep_the_scores(folder):
    site = three_runs(folder)
    assert [row[:2] for row in site.scores()] == [("a", 24), ("b", 24)]
    assert Site(site.crash()).scores() == site.scores()
    site.close()
    assert Site(folder).scores() == site.scores()
    assert len(snapshots(folder)) == 2


def test_a_torn_snapshot_falls_back_to_the_one_before(folder, caplog):
    site = three_runs(folder)
    crashed = site.crash()
    newest = snapshots(crashed)[-1]
    newest.write_bytes(newest.read_bytes()[:-9])
    recovered = Site(crashed)
    assert recovered.scores() == site.scores()
    assert "falling back" in caplog.text
    recovered.close()
    assert not newest.exists()


def test_lost_state_is_refused_and_not_started_empty(folder):
    three_runs(folder).close()
    for path in snapshots(folder):
        path.write_bytes(b"")
    with pytest.raises(UnavailableError, match="damaged"):
        Site(folder)


def test_a_second_user_of_the_directory_is_refused(folder):
    first = Site(folder)
    with pytest.raises(UnavailableError, match="another process"):
        Site(folder)
    first.close()


def test_a_newer_format_is_refused(folder):
    Site(folder).close()
    with closing(sqlite3.connect(folder / "journal.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="format 2"):
        Site(folder)


def test_a_damaged_entry_is_noticed():
    data = encode_entry(Entry(7, actuals=pl.DataFrame({"value": [1.5]})))
    assert decode_entry(data).actuals["value"].item() == 1.5
    for damaged in (data[:5], data[:-1], data[:-1] + b"?"):
        with pytest.raises(UnavailableError, match="damaged"):
            decode_entry(damaged)


def test_a_changed_setting_applies_or_is_named_though_only_a_journal_was_written(folder):
    Site(folder, step="15m").close()  # stores nothing, so binds nothing
    crashed = Site(folder).feed(20).crash()
    with pytest.raises(InputError, match="step"):
        Site(crashed, step="15m")
    assert [row[1] for row in Site(crashed, window=12).scores()] == [12, 12]


def test_a_replay_drops_the_series_that_were_dropped_live_and_no_others(folder):
    site = Site(folder, idle="30h").feed(5, ["returns", "idle"]).feed(40, ["busy"])
    site.runtime.tidy()
    site.hour -= 30  # the earlier values would be in the window, had they been kept
    site.feed(2, ["returns"])
    assert [row[:2] for row in site.scores()] == [("busy", 24), ("returns", 2)]
    assert Site(site.crash(), hour=9999, idle="30h").scores() == site.scores()


def test_a_failed_write_changes_nothing(folder):
    site = Site(folder).feed(5)
    before = site.scores()
    site.runtime._store._db.execute("PRAGMA max_page_count = 1")  # as on a full disk
    with pytest.raises(UnavailableError, match="full"):
        site.feed(2000)
    assert site.scores() == before


def test_rows_on_which_the_engine_fails_do_not_stop_later_starts(folder, monkeypatch):
    site = Site(folder).feed(5)
    before, apply = site.scores(), Engine.apply

    def fail_halfway(engine, predictions=None, actuals=None):
        receipt = apply(engine, predictions, actuals)
        if "poison" in actuals["series"]:
            raise MemoryError
        return receipt

    monkeypatch.setattr(Engine, "apply", fail_halfway)
    with pytest.raises(MemoryError):
        site.feed(5, ["poison"])
    assert site.scores() == before == Site(site.crash()).scores()


def test_memory_and_storage_stay_flat_while_series_come_and_go(folder, monkeypatch):
    monkeypatch.setattr(snapshot_policy, "_LEAST_WORK", 5000)
    site, memory, stored = Site(folder, idle="30h"), [], []
    for window in range(20):
        for _ in range(2):
            site.feed(12, [f"s{50 * window + i}" for i in range(150)]).runtime.tidy()
        memory.append(site.worker.engines[0].state_bytes)
        site.close()
        stored.append(sum(path.stat().st_size for path in folder.iterdir()))
        site = Site(folder, site.hour, idle="30h")
    assert site.worker.engines[0].series_count == 200
    assert max(memory[12:]) < 1.1 * max(memory[4:12])
    assert max(stored[12:]) < 1.1 * max(stored[4:12])


def test_many_small_entries_bring_a_snapshot_which_cuts_the_journal(folder, monkeypatch):
    monkeypatch.setattr(snapshot_policy, "_LEAST_WORK", 5000)
    site = Site(folder)
    for _ in range(22):
        site.feed(1).runtime.tidy()
    store = Store(site.crash())
    assert store.snapshots() == [20, 15]
    assert [position for position, _ in store.entries_after(0)] == list(range(16, 23))


def test_the_log_says_once_why_nothing_joins(caplog):
    site = Site(None, hour=9000)
    diagnosis = Diagnosis(site.worker)
    for now, day in [(0, 1), (60, 2), (120, 3)]:
        for time in (f"2026-03-0{day}T{hour}:00:00Z" for hour in range(10, 20)):
            site.runtime.ingest("predictions", [payload(POINT, target_time=time)])
            site.runtime.ingest("actuals", [payload(ACTUAL, series="SITE-7", time=time)])
        assert diagnosis.look(now)
        assert bool(site.worker.notes) == (day > 1)  # one look could be a passing state
    warnings = [each.message for each in caplog.records if each.levelno == logging.WARNING]
    assert warnings == site.worker.notes
    assert "SITE-7" in " ".join(warnings)
    assert not diagnosis.look(9999)


def test_predictions_that_rightly_wait_are_no_cause_for_a_warning():
    site = Site(None, hour=9000)
    site.runtime.ingest("predictions", [payload(POINT, value=None, values=[1] * 96)])
    site.runtime.ingest("actuals", [payload(ACTUAL)])
    diagnosis = Diagnosis(site.worker)
    assert [diagnosis.look(0), diagnosis.look(1)] == [True, False]
    assert site.worker.notes == []


def test_actuals_at_a_finer_step_get_one_caution(caplog):
    site = Site(None, hour=9000)
    diagnosis = Diagnosis(site.worker)
    for hour in range(10, 14):
        start = f"2026-03-01T{hour}:"
        site.runtime.ingest("predictions", [payload(POINT, target_time=f"{start}00Z")])
        site.runtime.ingest(
            "actuals", [payload(ACTUAL, time=f"{start}{m}Z") for m in ("00", 15, 30, 45)]
        )
        diagnosis.look(hour * 1000)
    (warning,) = (each.message for each in caplog.records if each.levelno == logging.WARNING)
    assert "resample" in warning
