"""Other shapes and interfaces, each against the River loop and against a quarter of itself."""

import tempfile
from dataclasses import replace
from pathlib import Path

import polars as pl

from benchmarks.measuring import compare, timed, whole_process
from benchmarks.suites.evaluator import evaluate, river_loop
from benchmarks.suites.files import write
from benchmarks.workload import Workload
from tests.support.service import Service


def _evaluator(workload, read_every=24):
    batches = list(workload.batches())
    return timed(lambda: evaluate(batches, read_every), 2)[0]


def _http(workload):
    bodies = [
        (kind, frame.with_columns(pl.col("^.*time$").dt.epoch("ms")).write_ndjson().encode())
        for batch in workload.batches()
        for kind, frame in zip(("predictions", "actuals"), batch, strict=True)
    ]
    with tempfile.TemporaryDirectory() as folder:
        service = Service(folder, "--step", "1h").start()

        def post_and_read():
            for kind, body in bodies:
                service.http.post(f"/v1/{kind}", content=body).raise_for_status()
            return sum(row["n"] for row in service.scores())

        try:
            seconds, scored = timed(post_and_read)
        finally:
            service.kill()
    assert scored == workload.pairs
    return seconds


def _predictability(workload):
    with tempfile.TemporaryDirectory() as folder:
        predictions, actuals = write(workload, folder, "parquet")
        return whole_process("-m", "stream_eval", "predictability", actuals, predictions).seconds


def _report(workload):
    with tempfile.TemporaryDirectory() as folder:
        report = ("--report", Path(folder) / "report.html")
        return whole_process(
            "-m", "stream_eval", "score", *write(workload, folder, "parquet"), *report
        ).seconds


# Each with the field that is quartered.
SHAPES = {
    "One long series": (_evaluator, Workload(1, 200_000, steps_per_batch=1000), "steps"),
    "100,000 short series": (_evaluator, Workload(100_000, 24, horizons=4), "series"),
    "Day-ahead trajectories of 96": (
        _evaluator,
        Workload(2000, 1920, 96, issue_every=96, steps_per_batch=4),
        "series",
    ),
    "Every actual revised a day later": (_evaluator, Workload(steps=300, revised=True), "series"),
    "Jittered issues, 1% of actuals missing": (
        _evaluator,
        Workload(steps=300, untidy=True),
        "series",
    ),
    "23 quantiles": (_evaluator, Workload(400, 240, quantiles=23), "series"),
    "HTTP ingest, durable, one step a request": (_http, Workload(steps=120), "series"),
    "`predictability`, whole process": (
        _predictability,
        Workload(200, 2000, steps_per_batch=50),
        "series",
    ),
    "`score --report`, whole process": (_report, Workload(10_000, 48), "series"),
}


def run():
    reference = Workload(steps=100)
    peer_rate = reference.pairs / river_loop(reference.batches())[0]
    for name, (measure, workload, field) in SHAPES.items():
        quarter = replace(workload, **{field: getattr(workload, field) // 4})
        rate, quarter_rate = (each.pairs / measure(each) for each in (workload, quarter))
        path, ours, *rest = compare(name, rate, peer_rate, "pairs/s")
        yield (
            path,
            f"{ours} ({quarter_rate / rate:.2f}× the cost per pair of a quarter the size)",
            *rest,
        )
