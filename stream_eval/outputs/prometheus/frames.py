"""All that a scrape reads from the engines. This is the only part that needs the lock."""

from dataclasses import dataclass

import polars as pl

from stream_eval.outputs.prometheus.budget import choose_series
from stream_eval.outputs.prometheus.names import ROLLUP_LABELS
from stream_eval.settings.prometheus import PrometheusSettings
from stream_eval.tables import Tables


@dataclass(frozen=True)
class Frames:
    parts: pl.DataFrame  # by the roll-ups' labels
    status: pl.DataFrame
    predictability: pl.DataFrame
    alarms: pl.DataFrame  # the active ones
    chosen: list[str]  # the series within the budget
    chosen_parts: pl.DataFrame  # theirs, by model, horizon and window
    state_bytes: int


def read_frames(tables: Tables, settings: PrometheusSettings, now: int) -> Frames:
    status = tables.status(now=now)
    alarms = tables.alarms().filter("active")
    errors = tables.scores("series", metrics=["mase", "smape"])
    chosen = choose_series(status, errors, alarms, settings.series)
    predictability = tables.predictability()
    if "window" not in predictability.columns:
        predictability = predictability.with_columns(window=pl.lit(tables.windows[0]))

    return Frames(
        parts=tables.parts([*ROLLUP_LABELS, *settings.labels]),
        status=status,
        predictability=predictability,
        alarms=alarms,
        chosen=chosen,
        chosen_parts=tables.parts(["series", *ROLLUP_LABELS], series=chosen),
        state_bytes=tables.state_bytes,
    )
