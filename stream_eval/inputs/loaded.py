"""What reading gives: records, and an account of every row that did not become one."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import polars as pl

from stream_eval.inputs.time_forms import Clock

# While a table is being read, these columns ride along with the user's own.
ROW = "(row)"  # where the row stands in its source
FAULT = "(fault)"  # why it cannot be read, if that is known before its cells are
OFFSET = "(offset)"  # its step within a trajectory
RIDERS = (ROW, FAULT, OFFSET)

Reason: TypeAlias = Literal["malformed", "empty", "title", "filtered", "unsupported"]

_NONE_SKIPPED = pl.DataFrame(
    schema={"source": pl.String, "row": pl.UInt32, "reason": pl.String, "detail": pl.String}
)


@dataclass
class Loaded:
    """Records in the columns of `records`, with the `row` (and a file's `source`) of each.

    Rows count from 0 in a Python table, and from 1 in a file, as a spreadsheet shows them.
    """

    predictions: pl.DataFrame | None = None
    actuals: pl.DataFrame | None = None
    skipped: pl.DataFrame = field(default_factory=_NONE_SKIPPED.clone)
    notes: list[str] = field(default_factory=list)
    step: str | None = None  # inferred from the times, when reading files
    clocks: frozenset[Clock] = frozenset()  # for `times.check_clocks`
    zones: frozenset[str] = frozenset()  # for `zones.calendar_zone`

    def assign(self, **names: str) -> None:
        """Give all rows one `source`, `series` or `model`."""
        columns = {name: pl.lit(value, pl.Categorical) for name, value in names.items()}
        self.predictions, self.actuals = (
            None if frame is None else frame.with_columns(**columns)
            for frame in (self.predictions, self.actuals)
        )
        if "source" in names:
            self.skipped = self.skipped.with_columns(source=pl.lit(names["source"]))


def skip(rows: pl.Series, reason: Reason, detail: str | pl.Series) -> Loaded:
    """Account for rows that give no record."""
    return Loaded(
        skipped=pl.DataFrame({"row": rows.cast(pl.UInt32)}).select(
            source=pl.lit("table"), row="row", reason=pl.lit(reason), detail=pl.lit(detail)
        )
    )


def merge(parts: Iterable[Loaded]) -> Loaded:
    parts = list(parts)
    if len(parts) == 1:
        return parts[0]
    return Loaded(
        stack(part.predictions for part in parts),
        stack(part.actuals for part in parts),
        pl.concat([_NONE_SKIPPED, *(part.skipped for part in parts)]),
        list(dict.fromkeys(note for part in parts for note in part.notes)),
        clocks=frozenset().union(*(part.clocks for part in parts)),
        zones=frozenset().union(*(part.zones for part in parts)),
    )


def stack(frames: Iterable[pl.DataFrame | None]) -> pl.DataFrame | None:
    """Join frames end to end without copying them, whichever columns each has."""
    present = [frame for frame in frames if frame is not None]
    if len(present) < 2:
        return present[0] if present else None
    return pl.concat(present, how="diagonal_relaxed", rechunk=False)
