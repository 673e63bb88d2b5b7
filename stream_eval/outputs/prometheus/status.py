"""Families about what needs attention: alarms, silent series, watermarks and the state's size."""

from collections.abc import Iterator

import polars as pl
from prometheus_client.core import Metric

from stream_eval.outputs.prometheus.frames import Frames
from stream_eval.outputs.prometheus.gauges import gauge, single
from stream_eval.settings.prometheus import PrometheusSettings

_ALARM_KINDS = ("predictability", "model")


def status_families(frames: Frames, settings: PrometheusSettings) -> Iterator[Metric]:
    yield single("state_bytes", "Memory that the engines hold", frames.state_bytes)
    yield from _totals(frames.status)
    yield from _alarms(frames.alarms, settings.alarms)

    # Those that fell silent first keep their place, so a firing alert is never crowded out.
    overdue = frames.status.filter("overdue").sort("last_arrival", "series").head(settings.alarms)
    meaning = "1 for a series whose actuals have stopped"
    yield gauge("series_overdue", meaning, overdue, "overdue", ["series"])


def _totals(status: pl.DataFrame) -> Iterator[Metric]:
    for name, meaning, count in (
        ("tracked_series", "Series held", len(status)),
        ("overdue_series", "Series whose actuals have stopped", status["overdue"].sum()),
        ("warming_up_series", "Series too young for alarms", status["warming_up"].sum()),
        ("retained_predictions", "Predictions held", status["predictions"].sum()),
        ("retained_actuals", "Actuals held", status["actuals"].sum()),
    ):
        yield single(name, meaning, float(count))

    if status.schema["watermark"] == pl.Datetime:  # plain step numbers are not timestamps
        steps = status.group_by("step", maintain_order=True)
        ends = steps.agg(oldest=pl.min("watermark"), newest=pl.max("watermark"))
        for end in ("oldest", "newest"):
            meaning = f"The {end} of the series' watermarks"
            yield gauge(f"{end}_watermark_timestamp_seconds", meaning, ends, end, ["step"])


def _alarms(active: pl.DataFrame, limit: int) -> Iterator[Metric]:
    counts = [(kind, len(active.filter(kind=kind))) for kind in _ALARM_KINDS]
    by_kind = pl.DataFrame(counts, schema=["kind", "n"], orient="row")
    yield gauge("active_alarms", "Active drift alarms, named or not", by_kind, "n", ["kind"])

    labels = ["series", "model", "kind"]
    named = active.sort("time", *labels).head(limit)
    signal = "SCP (kind predictability), or MSE over its lower bound (kind model),"
    yield gauge(
        "alarm", "1 for an active drift alarm; `kind` is its cause", named, "active", labels
    )
    yield gauge("alarm_before", f"{signal} before the drift", named, "before", labels)
    yield gauge("alarm_after", f"{signal} since the drift", named, "after", labels)
    if named.schema["time"] == pl.Datetime:
        yield gauge("alarm_timestamp_seconds", "When the alarm was raised", named, "time", labels)
