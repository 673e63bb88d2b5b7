"""Store this release's formats in a folder: a snapshot, a journal after it, and what they score."""

import json
import os
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import polars as pl

from stream_eval import Publisher
from stream_eval.service.kafka.topics import describe
from tests.support import daily_cycles
from tests.support.kafka import Broker
from tests.support.service import Service
from tests.support.waiting import eventually

BY = "series,model,horizon,site"


def fill(service, publisher, expected):
    """Stop once, which leaves a snapshot, and crash once, which leaves a journal to replay."""
    predictions, actuals = daily_cycles.drifts("harder", "stale")
    predictions = daily_cycles.with_interval(predictions).with_columns(
        labels=pl.struct(site="series")
    )
    actuals = actuals.with_columns(as_of="time", price=2.5).sort("time")

    service.start()
    publisher.send_predictions(predictions)
    for part, pending, end in ((actuals[:-40], 21, service.stop), (actuals[-40:], 1, service.kill)):
        publisher.send_actuals(part)
        eventually(
            lambda n=pending: [row["pending"] for row in service.scores(by="series")] == [n, n]
        )
        reads = {name: service.get(f"/v1/{name}").json() for name in ("alarms", "predictability")}
        expected.write_text(json.dumps({"scores": service.scores(by=BY), **reads}))
        end()
        if end == service.stop:
            service.start()


def record(folder, scratch):
    service = Service(scratch, "--step", "1h")
    fill(service, Publisher(service.url), folder / "state.json")
    shutil.copytree(scratch / "stream-eval-state", folder / "state")

    with Broker(scratch / "kafka") as broker:
        topics = broker.topics(1, 1, partitions=1)
        os.environ |= topics.environment
        fill(Service(scratch, "--step", "1h"), Publisher(), folder / "topics.json")
        for name in ("journal", "snapshots"):
            records = [
                (each.offset, each.key, each.value)
                for each in broker.read(f"{topics.group}.{name}")
            ]
            schema = {"offset": pl.Int64, "key": pl.Binary, "value": pl.Binary}
            pl.DataFrame(records, schema, orient="row").write_parquet(folder / f"{name}.parquet")
        with closing(broker.admin()) as admin:
            (journal,) = describe(admin, [f"{topics.group}.journal"]).values()
        (folder / "journal-id").write_text(journal.id)


if __name__ == "__main__":
    destination = Path(sys.argv[1])
    destination.mkdir()
    with tempfile.TemporaryDirectory() as temporary:
        record(destination, Path(temporary))
