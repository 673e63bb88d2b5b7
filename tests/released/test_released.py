"""What a release stored still opens, whole.

Each folder here was written by the release that it is named after, and is never changed. Add the
next with `python -m tests.released.record FOLDER`.
"""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest

from stream_eval.outputs.terminal import json_rows
from stream_eval.service.journal_entry import decode_entry
from stream_eval.service.kafka.snapshots import furthest_whole
from stream_eval.service.local import LocalRuntime
from stream_eval.service.worker import Worker
from stream_eval.settings import Settings
from stream_eval.tables import Tables
from tests.released.record import BY

RELEASES = pytest.mark.parametrize(
    "release", sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda path: path.name
)
SETTINGS = Settings(step="1h", kafka={"partitions": 1})


def assert_as_released(tables, expected):
    found = {
        "scores": tables.scores(BY),
        "alarms": tables.alarms(),
        "predictability": tables.predictability(),
    }
    for name, stored_rows in json.loads(expected.read_text()).items():
        assert stored_rows
        for row, stored in zip(json.loads(json_rows(found[name])), stored_rows, strict=True):
            assert {column: row[column] for column in stored} == pytest.approx(stored)


@RELEASES
def test_a_state_directory(release, tmp_path):
    worker = Worker(SETTINGS)
    with (
        LocalRuntime(worker, shutil.copytree(release / "state", tmp_path / "state")),
        worker.reading() as tables,
    ):
        assert_as_released(tables, release / "state.json")


@RELEASES
def test_kafka_topics(release):
    chunks = pl.read_parquet(release / "snapshots.parquet").to_dicts()
    records = (SimpleNamespace(**chunk) for chunk in chunks)
    shard, _ = furthest_whole(records, SETTINGS, (release / "journal-id").read_text())
    entries = pl.read_parquet(release / "journal.parquet").filter(pl.col("offset") >= shard.offset)
    for entry in entries["value"]:
        shard.admit(decode_entry(entry))
    assert shard.release()
    assert_as_released(Tables([shard.engine]), release / "topics.json")
