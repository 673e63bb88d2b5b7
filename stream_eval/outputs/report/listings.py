"""The rows of the report's tables."""

import calendar
from collections.abc import Mapping
from typing import Any, TypeAlias

import polars as pl

from stream_eval.metrics import interval_widths
from stream_eval.outputs.report.view import View
from stream_eval.records import Kind, Outcome
from stream_eval.tables import finish

Row: TypeAlias = dict[str, Any]

SLICE_MINIMUM = 20
_SHOWN_SLICES = 8
_SLICES_OF_A_KIND = 2

_MEANINGS = {
    Outcome.ON_TIME: "Applied before the watermark passed",
    Outcome.LATE: "Came behind the watermark, and still corrected the scores",
    Outcome.SUPERSEDED: "A version with a later as_of stands",
    Outcome.DUPLICATE: "An exact repeat, counted once",
    Outcome.EXPIRED: "Too old to change anything that is reported",
    Outcome.CONFLICT: "Another value for a prediction that was already received",
    Outcome.FUTURE: "An actual dated after its arrival",
    Outcome.NON_FINITE: "NaN or infinity",
    Outcome.MALFORMED: "Could not be read as a record",
}


def pooled(mean: str) -> pl.Expr:
    """A mean over pairs, from the means of their groups."""
    return ((pl.col(mean) * pl.col("n")).sum() / pl.col("n").sum()).fill_nan(None)


def model_scores(view: View) -> pl.DataFrame:
    """Each model over all horizons, the lowest MAE first."""
    return finish(view.parts, ["model"]).sort("mae", "model", nulls_last=True)


def coverage_widths(view: View) -> list[str]:
    """The central intervals nearest to the two that are most often quoted."""
    widths = interval_widths(view.parts.columns)
    nearest = (min(widths, key=lambda width: abs(float(width) - usual)) for usual in (50, 95))
    return list(dict.fromkeys(nearest)) if widths else []


def worst_slices(view: View) -> list[Row]:
    """Where a model's MAE is furthest above its own average, each slice named once."""
    found = []
    for key, scores in view.slices.items():
        sliced = scores.group_by("model", value=pl.col(key).cast(pl.String)).agg(
            pl.col("n").sum(), pooled("mae"), pooled("bias")
        )
        excess = pl.col("mae") / pooled("mae").over("model") - 1
        found += (
            sliced.with_columns(key=pl.lit(key), excess=excess.fill_nan(None))
            .filter(pl.col("n") >= SLICE_MINIMUM, pl.col("excess") > 0.005)
            .drop_nulls("value")
            .sort(-pl.col("excess"), "model", "value")
            .unique("value", keep="first", maintain_order=True)
            .head(_SLICES_OF_A_KIND)
            .to_dicts()
        )
    return sorted(found, key=lambda row: -row["excess"])[:_SHOWN_SLICES]


def slice_name(key: str, value: str) -> str:
    """
    >>> slice_name("weekday", "7"), slice_name("hour", "8"), slice_name("site", "north")
    ('Sunday', '08:00–08:59', 'north')
    """
    match key:
        case "hour":
            return f"{value:0>2}:00–{value:0>2}:59"
        case "weekday":
            return calendar.day_name[int(value) - 1]
        case "month":
            return calendar.month_name[int(value)]
        case "load":
            return f"{value} of actuals, by size"
        case "regime":
            return f"{value} predictability"
    return value


def outcomes(records: Mapping[tuple[Kind, Outcome], int]) -> list[Row]:
    """What became of the records, the rejected ones first."""
    seen = {outcome for (_, outcome), amount in records.items() if amount}
    return [
        {
            "outcome": outcome,
            "meaning": _MEANINGS.get(outcome, "Past a limit, which the settings can raise"),
            "predictions": records.get(("predictions", outcome), 0),
            "actuals": records.get(("actuals", outcome), 0),
        }
        for outcome in sorted(seen, key=lambda outcome: (outcome.verdict != "rejected", outcome))
    ]
