"""The rows of the report's tables."""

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
_SHOWN_WIDTHS = 3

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


def model_scores(view: View) -> pl.DataFrame:
    """Each model over all horizons, the lowest MAE first."""
    return finish(view.parts, ["model"]).sort("mae", "model", nulls_last=True)


def coverage_widths(view: View) -> list[str]:
    """The narrowest, a middle and the widest of the central intervals."""
    widths = interval_widths(view.parts.columns)
    if len(widths) <= _SHOWN_WIDTHS:
        return widths
    return [widths[0], widths[len(widths) // 2], widths[-1]]


def worst_slices(view: View) -> list[Row]:
    """Where a model's MAE is furthest above its own average, each slice named once."""
    found = []
    for key, parts in view.slices.items():
        sums = parts.group_by("model", value=pl.col(key).cast(pl.String)).agg(
            pl.col("n", "abs_error", "error").sum()
        )
        usual = pl.col("abs_error").sum().over("model") / pl.col("n").sum().over("model")
        mae = pl.col("abs_error") / pl.col("n")
        found += (
            sums.with_columns(key=pl.lit(key), mae=mae, bias=pl.col("error") / pl.col("n"))
            .with_columns(excess=(mae / usual - 1).fill_nan(None))
            .filter(pl.col("n") >= SLICE_MINIMUM, pl.col("excess") > 0.005)
            .drop_nulls("value")
            .sort(-pl.col("excess"), "model", "value")
            .unique("value", keep="first", maintain_order=True)
            .head(_SLICES_OF_A_KIND)
            .to_dicts()
        )
    return sorted(found, key=lambda row: -row["excess"])[:_SHOWN_SLICES]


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
