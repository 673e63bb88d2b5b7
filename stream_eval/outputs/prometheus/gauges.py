"""Turn a column of a frame into a gauge family."""

import math
from collections.abc import Sequence

import polars as pl
from prometheus_client.core import GaugeMetricFamily

from stream_eval.outputs.prometheus.names import PREFIX


def gauge(
    name: str, meaning: str, frame: pl.DataFrame, value: str, labels: Sequence[str] = ()
) -> GaugeMetricFamily:
    """One sample per row whose value is defined. A null label is empty, which means absent."""
    values = frame[value]
    if values.dtype == pl.Datetime:
        values = values.dt.epoch("ms") / 1000
    family = GaugeMetricFamily(PREFIX + name, meaning, labels=labels)
    columns = (frame[label].to_list() for label in labels)
    for sample, *texts in zip(values.to_list(), *columns, strict=True):
        if sample is not None and math.isfinite(sample):
            family.add_metric([text or "" for text in texts], sample)
    return family


def single(name: str, meaning: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(PREFIX + name, meaning, value=value)
