"""Families about single series, for those within the budget."""

from collections.abc import Iterator

import polars as pl
from prometheus_client.core import Metric

from stream_eval.metrics import METRICS
from stream_eval.outputs.prometheus.budget import bucket_horizons
from stream_eval.outputs.prometheus.frames import Frames
from stream_eval.outputs.prometheus.gauges import gauge, single
from stream_eval.settings.prometheus import PrometheusSettings
from stream_eval.spectral.coherence import BANDS
from stream_eval.tables import finish

_BY_MODEL = ("series", "model", "window")

# Horizons multiply the samples, so few metrics have them. The floor is the same for all models.
_BY_HORIZON = {
    (*_BY_MODEL, "horizon"): ("n", "mse", "horizon_lur"),
    ("series", "window", "horizon"): ("linear_mse", "horizon_scp"),
}
_ONLY_BY_HORIZON = {"linear_mse", "horizon_scp", "horizon_lur"}
_MEANING = {metric.name: metric.meaning for metric in METRICS}


def series_families(frames: Frames, settings: PrometheusSettings) -> Iterator[Metric]:
    left_out = len(frames.status) - len(frames.chosen)
    yield single("series_left_out", "Series past the budget, found only in roll-ups", left_out)

    chosen = pl.col("series").is_in(frames.chosen)
    yield from _scores(bucket_horizons(frames.chosen_parts, settings.horizon_buckets))
    yield from _status(frames.status.filter(chosen))
    yield from _scp(frames.predictability.filter(chosen).unique("series", maintain_order=True))
    yield from _lur(frames.predictability.filter(chosen).drop_nulls("model"))


def _scores(parts: pl.DataFrame) -> Iterator[Metric]:
    pooled = finish(parts, _BY_MODEL)
    for name, meaning in _MEANING.items():
        if name in pooled.columns and name not in _ONLY_BY_HORIZON:
            yield gauge(f"series_{name}", meaning, pooled, name, _BY_MODEL)
    for labels, names in _BY_HORIZON.items():
        scores = finish(parts, labels, names)
        for name in names:
            family = f"series_horizon_{name.removeprefix('horizon_')}"
            yield gauge(family, _MEANING[name], scores, name, labels)


def _status(rows: pl.DataFrame) -> Iterator[Metric]:
    labels = ["series"]
    yield gauge("series_warming_up", "1 until alarms are possible", rows, "warming_up", labels)
    for column, meaning in (
        ("clock", "Time of the latest actual"),
        ("watermark", "Targets up to this time are settled"),
    ):
        if rows.schema[column] == pl.Datetime:  # plain step numbers are not timestamps
            yield gauge(f"series_{column}_timestamp_seconds", meaning, rows, column, labels)


def _scp(rows: pl.DataFrame) -> Iterator[Metric]:
    for column, meaning in (
        ("scp", "Spectral coherence predictability of the latest block"),
        ("coherence", "Share of the latest block's power that is coherent with the block before"),
        ("mse_lb", "The lower bound on MSE that SCP implies"),
    ):
        yield gauge(f"series_{column}", meaning, rows, column, ["series"])
    yield _by_band("coherence", "Coherence in a band", rows, ("series",))
    yield _by_band("share", "Share of the latest block's power in a band", rows, ("series",))


def _lur(rows: pl.DataFrame) -> Iterator[Metric]:
    yield gauge("series_lur", "Linear utilisation ratio", rows, "lur", _BY_MODEL)
    yield gauge("series_lur_n", "Trajectories behind the LUR", rows, "instances", _BY_MODEL)
    yield _by_band("lur", "Linear utilisation ratio in a band", rows, _BY_MODEL)

    labels = ["series", "model"]
    detectors = rows.unique(labels, maintain_order=True)
    meaning = "1 until alarms about the model are possible"
    yield gauge("series_model_warming_up", meaning, detectors, "warming_up", labels)


def _by_band(column: str, meaning: str, rows: pl.DataFrame, labels: tuple[str, ...]) -> Metric:
    wide = rows.select(*labels, **{band: f"{column}_{band}" for band in BANDS})
    bands = wide.unpivot(list(BANDS), index=list(labels), variable_name="band")
    return gauge(f"series_band_{column}", meaning, bands, "value", [*labels, "band"])
