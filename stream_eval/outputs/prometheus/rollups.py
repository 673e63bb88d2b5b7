"""Families that pool all of a worker's series. Beside each ratio stand its additive parts."""

from collections.abc import Iterator, Sequence

import polars as pl
from prometheus_client.core import Metric

from stream_eval.metrics import METRICS, PARTS, TOLERANCES, coverage, interval_widths, overlay_share
from stream_eval.outputs.prometheus.budget import bucket_horizons, pool_rare_labels
from stream_eval.outputs.prometheus.frames import Frames
from stream_eval.outputs.prometheus.gauges import gauge, single
from stream_eval.outputs.prometheus.names import ROLLUP_LABELS, part_name
from stream_eval.settings.prometheus import PrometheusSettings
from stream_eval.tables import finish


def rollup_families(frames: Frames, settings: PrometheusSettings) -> Iterator[Metric]:
    labels = [*ROLLUP_LABELS, *settings.labels]
    parts, pooled = pool_rare_labels(frames.parts, settings.labels, settings.label_sets)
    parts = bucket_horizons(parts, settings.horizon_buckets)
    parts = parts.group_by(labels, maintain_order=True).sum()

    yield single("label_sets_pooled", "Record label sets past the budget, pooled into one", pooled)
    yield from _scores(parts, labels)
    yield from _overlay_curve(parts, labels)
    yield from _coverage(parts, labels)
    yield from _predictability(frames.predictability.join(frames.status, on="series"))


def _scores(parts: pl.DataFrame, labels: Sequence[str]) -> Iterator[Metric]:
    scores = finish(parts, labels)
    for metric in METRICS:
        if metric.name in scores.columns:
            yield gauge(metric.name, metric.meaning, scores, metric.name, labels)
    for part, meaning in PARTS.items():
        if part in parts.columns and part_name(part).startswith("part_"):
            yield gauge(part_name(part), meaning, parts, part, labels)


def _overlay_curve(parts: pl.DataFrame, labels: Sequence[str]) -> Iterator[Metric]:
    points = pl.concat(
        parts.lazy().select(
            *labels,
            tolerance=pl.lit(_fraction(percent)),
            _within=f"within_{percent}",
            _share=overlay_share(percent).formula(pl.col),
        )
        for percent in TOLERANCES
    ).collect()
    labels = [*labels, "tolerance"]
    band = "within a band around the actual, as wide as `tolerance` times the series' range"
    yield gauge("overlay_curve", f"Share of pairs {band}", points, "_share", labels)
    yield gauge(part_name("within"), f"Pairs {band}", points, "_within", labels)


def _coverage(parts: pl.DataFrame, labels: Sequence[str]) -> Iterator[Metric]:
    widths = interval_widths(parts.columns)
    if not widths:
        return
    rows = pl.concat(
        parts.lazy().select(
            *labels,
            interval=pl.lit(_fraction(float(width))),
            _intervals=f"intervals_{width}",
            _covered=f"covered_{width}",
            _share=coverage(width).formula(pl.col),
        )
        for width in widths
    ).collect()
    rows = rows.filter(pl.col("_intervals") > 0)
    labels = [*labels, "interval"]
    inside = "inside the central interval"
    yield gauge("coverage", f"Share of actuals {inside}", rows, "_share", labels)
    yield gauge(part_name("covered"), f"Actuals {inside}", rows, "_covered", labels)
    yield gauge(part_name("intervals"), "Pairs that have the interval", rows, "_intervals", labels)

    # PromQL cannot compute with a label, so the rules need each width as a value too.
    nominal = rows.select("interval", _width=pl.col("interval").cast(pl.Float64))
    nominal = nominal.unique(maintain_order=True)
    yield gauge("coverage_nominal", "What the interval promises", nominal, "_width", ["interval"])


def _predictability(rows: pl.DataFrame) -> Iterator[Metric]:
    series = rows.unique("series").sort("series").group_by("step", maintain_order=True)
    scp = series.agg(mean=pl.mean("scp"), total=pl.sum("scp"), n=pl.count("scp"))
    yield gauge("scp", "Mean spectral coherence predictability", scp, "mean", ["step"])
    yield gauge(part_name("scp"), "Sum of the series' SCP", scp, "total", ["step"])
    yield gauge(part_name("scp_n"), "Series that have an SCP", scp, "n", ["step"])

    labels = ["model", "step", "window"]
    models = rows.drop_nulls("model").group_by(labels, maintain_order=True)
    lur = models.agg(used=pl.sum("lur_used"), available=pl.sum("lur_available"))
    lur = lur.with_columns(ratio=pl.col("used") / pl.col("available"))
    power = "Power of the actuals that is coherent with"
    yield gauge("lur", "Linear utilisation ratio", lur, "ratio", labels)
    yield gauge(part_name("lur_used"), f"{power} the forecast", lur, "used", labels)
    yield gauge(part_name("lur_available"), f"{power} their past", lur, "available", labels)


def _fraction(percent: float) -> str:
    return f"{percent / 100:.12g}"
