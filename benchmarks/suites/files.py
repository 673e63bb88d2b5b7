"""`stream-eval score` against a polars join and utilsforecast, as whole processes."""

import compileall
import tempfile
from pathlib import Path

import polars as pl

import stream_eval
from benchmarks.measuring import agree, compare, compare_times, whole_process
from benchmarks.peers import __file__ as peers
from benchmarks.workload import Workload

PEER = Path(peers).with_name("utilsforecast_score.py")
SAME_WORK = ("--by", "series,horizon", "--metrics", "mae,rmse,bias,mape,smape", "--format", "csv")


def write(workload, folder, suffix):
    paths = [Path(folder) / f"{kind}.{suffix}" for kind in ("predictions", "actuals")]
    for path, frames in zip(paths, zip(*workload.batches(), strict=True), strict=True):
        frame = pl.concat(frames)
        if suffix == "csv":
            frame.write_csv(path, datetime_format="%Y-%m-%dT%H:%M:%SZ")
        else:
            frame.write_parquet(path)
    return paths


def run():
    compileall.compile_dir(stream_eval.__path__[0], quiet=1)  # as an installed package is
    large, small = Workload(steps=417), Workload(series=1, steps=42)
    for name, workload, suffix in (
        ("10M rows of Parquet", large, "parquet"),
        ("10M rows of CSV", large, "csv"),
        ("1,000 rows", small, "csv"),
    ):
        with tempfile.TemporaryDirectory() as folder:
            paths = write(workload, folder, suffix)
            repeats = 3 if workload is large else 9
            ours = whole_process("-m", "stream_eval", "score", *paths, *SAME_WORK, repeats=repeats)
            theirs = whole_process(PEER, *paths, repeats=repeats)
            everything = whole_process(
                "-m", "stream_eval", "score", *paths, "--format", "csv", repeats=repeats
            )
        expected = (
            pl.read_csv(theirs.output).pivot("metric", values="m").sort("unique_id", "cutoff")
        )
        metrics = ["mae", "rmse", "bias", "mape", "smape"]
        agree(
            pl.read_csv(ours.output)[metrics], expected.with_columns(pl.col("smape") * 2)[metrics]
        )
        yield compare_times(f"`score`, {name}, the same five metrics", ours.seconds, theirs.seconds)
        yield compare_times(
            "… with all metrics, against those five", everything.seconds, theirs.seconds
        )
        if workload is large:
            yield compare(
                "… peak memory, five metrics", ours.peak_bytes / 1e9, theirs.peak_bytes / 1e9, "GB"
            )
