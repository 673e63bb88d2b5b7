"""What became of the records that an `Evaluator` was given."""

import warnings
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from stream_eval.arrays import Array
from stream_eval.records import FIRST_REJECTION, Kind, Outcome

_REJECTIONS_KEPT = 100_000
_TIMES = ("issue_time", "time")
_REJECTED = pl.Schema(
    dict.fromkeys(("kind", "reason", "detail", "series", "model"), pl.String())
    | dict.fromkeys(_TIMES, pl.Int64())
    | {"value": pl.Float64(), "record": pl.String()}
)


class RejectedRecordsWarning(UserWarning):
    """Some records were not applied; `Evaluator.rejected()` lists them."""


class Account:
    def __init__(self) -> None:
        self._counts: Counter[tuple[Kind, str, str]] = Counter()
        self._rejected = _REJECTED.to_frame()

    def counts(self) -> pl.DataFrame:
        schema = pl.Schema({"kind": str, "outcome": str, "reason": str, "n": int})
        rows = [(*key, count) for key, count in sorted(self._counts.items())]
        return pl.DataFrame(rows, schema, orient="row")

    def rejected(self, times: pl.DataType) -> pl.DataFrame:
        return self._rejected.with_columns(pl.col(_TIMES).cast(times))

    def note_unread(self, kind: Kind, skipped: pl.DataFrame, source: Any) -> None:
        """The rows of `source` that gave no record."""
        for reason, count in skipped["reason"].value_counts().rows():
            self._counts[kind, "skipped" if reason == "empty" else "rejected", reason] += count
        kept = skipped.tail(_REJECTIONS_KEPT)
        records = [_describe(source, row) for row in kept["row"]]
        self._keep(kind, kept.select("reason", "detail", record=pl.Series(records)))

    def note_outcomes(
        self, kind: Kind, frame: pl.DataFrame, outcomes: Array, explain: Callable[[int], str]
    ) -> None:
        for outcome in Outcome:
            if count := int(np.count_nonzero(outcomes == outcome.value)):
                self._counts[kind, outcome.verdict, outcome.reason] += count
        rows = np.flatnonzero(outcomes >= FIRST_REJECTION.value)[-_REJECTIONS_KEPT:]
        if len(rows):
            why = {
                "reason": [each.reason for each in Outcome],
                "detail": list(map(explain, Outcome)),
            }
            records = frame[rows].rename({"target_time": "time"}, strict=False)
            self._keep(kind, records.hstack(pl.DataFrame(why)[outcomes[rows]]))

    def _keep(self, kind: Kind, records: pl.DataFrame) -> None:
        columns = (pl.col(name).cast(dtype) for name, dtype in _REJECTED.items() if name in records)
        kept = [self._rejected, records.select(*columns, kind=pl.lit(kind))]
        self._rejected = pl.concat(kept, how="diagonal").tail(_REJECTIONS_KEPT)
        if len(faults := records.filter(pl.col("reason") != "empty")["detail"]):
            message = f"some {kind} were rejected ({faults[0]}); see Evaluator.rejected()"
            warnings.warn(message, RejectedRecordsWarning, stacklevel=2)


def _describe(source: Any, row: int) -> str:
    return repr(source[row]) if isinstance(source, list | tuple) else f"row {row} of its table"
