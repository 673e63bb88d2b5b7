"""The hour that a wall clock repeats when daylight saving ends. Row order tells the two apart."""

from collections.abc import Mapping

import polars as pl

IDENTITY = (
    *("series", "model", "issue_time", "horizon", "as_of"),
    *("output_type", "level", "offset", "time"),
)


def unfold(rows: pl.DataFrame, later: Mapping[str, pl.Series]) -> pl.DataFrame:
    """Move the rows of the hour's second pass to their `later` instants."""
    time = rows["time"].diff()
    newest_first = (time < 0).sum() > (time > 0).sum()
    rows = rows.with_columns(column.alias(f"later_{name}") for name, column in later.items())
    rows = rows.reverse() if newest_first else rows
    identity = pl.struct(name for name in IDENTITY if name in rows.columns)

    def move(name: str, when_alone: pl.Expr) -> pl.Expr:
        second = pl.when(identity.is_duplicated()).then(~identity.is_first_distinct())
        instant = pl.when(second.otherwise(when_alone)).then(f"later_{name}")
        return pl.coalesce(instant, name).alias(name)

    if "issue_time" in later:
        # Two issues under one name have twice the usual number of rows.
        issue = [name for name in ("series", "model", "issue_time") if name in rows.columns]
        usual = rows.filter(pl.col("later_issue_time").is_null()).group_by(issue).len()["len"]
        position = pl.int_range(pl.len()).over(issue)
        rows = rows.with_columns(move("issue_time", position >= (usual.median() or len(rows))))
    if "time" in later:
        # A forecast's target follows its issue.
        early = pl.col("time") <= pl.col("issue_time") if "issue_time" in rows else pl.lit(False)
        rows = rows.with_columns(move("time", early))
    return (rows.reverse() if newest_first else rows).drop(f"later_{name}" for name in later)
