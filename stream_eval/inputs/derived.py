"""Columns that a table lacks but implies: constants, joined columns, and issue times."""

import re
from collections.abc import Sequence

import polars as pl

from stream_eval.errors import InputError
from stream_eval.inputs.loaded import RIDERS, Loaded
from stream_eval.inputs.plans import NAME_FIELDS, TIME_FIELDS, find_column, no_such_column
from stream_eval.settings import Settings
from stream_eval.settings.series import Override
from stream_eval.timegrid import Grid, Span

CLOCK = re.compile(r"\s*\d\d?:\d\d")


def mapped_columns(columns: Sequence[str], settings: Settings) -> list[pl.Expr]:
    """A column, named as it is written, for each mapping like `model==lgbm` or `series=a+b`."""
    made = {}
    for name, text in settings.map.items():
        if text[:1] == "=":
            made[text] = pl.lit(text[1:])
        elif "+" in text and find_column(text, columns) is None:
            parts = {part: find_column(part, columns) for part in text.split("+")}
            found = [column for column in parts.values() if column is not None]
            if name in ("target_time", *TIME_FIELDS) and len(found) == len(parts) == 2:
                made[text] = _at(*found)
            elif name in NAME_FIELDS and found:  # with none, the mapping is for the other file
                if missing := [part for part, column in parts.items() if column is None]:
                    raise no_such_column(missing[0], [c for c in columns if c not in RIDERS])
                made[text] = _joined_name(found)
    return [column.alias(text) for text, column in made.items()]


def date_with_time(sample: pl.DataFrame) -> tuple[pl.Expr, str] | None:
    """For a `time` that shows only the clock: what replaces it, and the `date` that it absorbs."""
    date, time = (find_column(name, sample.columns) for name in ("date", "time"))
    if date and time and CLOCK.match(str(sample[time].first(ignore_nulls=True))):
        return _at(date, time).alias(time), date
    return None


def issue_from_horizons(
    loaded: Loaded, step: str | None, overrides: Sequence[Override], zone: str | None
) -> None:
    """Date the issue of predictions whose horizon is mapped, now that the step is known."""
    rows = loaded.predictions
    if rows is None or "horizon" not in rows.columns:
        return
    if step is None or any(one.step or one.timezone for one in overrides):
        raise InputError("a mapped horizon needs one step and one time zone for all series")
    grid = Grid(Span.parse(step), zone or "UTC")
    issued = grid.shift(rows["target_time"].to_numpy(), -rows["horizon"].fill_null(0).to_numpy())
    known = pl.when(pl.col("horizon").is_not_null()).then(pl.Series(issued))
    loaded.predictions = rows.with_columns(issue_time=known.otherwise("issue_time")).drop("horizon")


def _text(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.String).str.strip_chars()


def _at(date: str, clock: str) -> pl.Expr:
    """A typed date may show a midnight, and a clock may be a bare hour."""
    day = _text(date).str.replace(r"[ T]00:00(:00(\.0+)?)?$", "")
    return day + " " + _text(clock).str.replace(r"^(\d\d?)(?:\.0)?$", "${1}:00")


def _joined_name(columns: list[str]) -> pl.Expr:
    """A slash within a part is escaped, so that different parts never give one name."""
    parts = (_text(one).str.replace(r"^(\d+)\.0$", "${1}") for one in columns)
    return pl.concat_str((one.str.replace_all(r"[/\\]", r"\${0}") for one in parts), separator="/")
