"""Turn a column of a frame into a gauge family."""

from collections.abc import Sequence

import polars as pl
from prometheus_client.core import GaugeMetricFamily

from stream_eval.outputs.prometheus.names import PREFIX


def gauge(
    name: str, meaning: str, frame: pl.DataFrame, value: str, labels: Sequence[str] = ()
) -> GaugeMetricFamily:
    """One sample per row whose value is defined. A null label is empty, which means absent."""
    number = pl.col(value)
    if frame.schema[value] == pl.Datetime:
        number = number.dt.epoch("ms") / 1000
    texts = [pl.col(label).cast(pl.String).fill_null("") for label in labels]
    rows = frame.select(number.cast(pl.Float64), *texts).filter(pl.col(value).is_finite())
    family = GaugeMetricFamily(PREFIX + name, meaning, labels=labels)
    for sample, *label_values in rows.iter_rows():
        family.add_metric(label_values, sample)
    return family


def single(name: str, meaning: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(PREFIX + name, meaning, value=value)
