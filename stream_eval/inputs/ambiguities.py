"""Refuse a file whose rows would pass for revisions or conflicts of each other, and be lost."""

import polars as pl

from stream_eval.errors import InputError
from stream_eval.inputs.folds import IDENTITY
from stream_eval.inputs.loaded import OFFSET
from stream_eval.inputs.numbers import looks_numeric
from stream_eval.inputs.plans import Plan
from stream_eval.settings import Settings
from stream_eval.timegrid import DAY, HOUR

_SUNDAY = 3 * 24  # hours from the start of 1970, a Thursday
_AUTUMN_MONTHS = (4, 10, 11)  # south and north


def refuse_repeated_hour(records: pl.DataFrame) -> None:
    """For offset-free times with no zone: one hour twice, in a night when clocks may go back."""
    rows = records.rename({"target_time": "time"}, strict=False)
    time = pl.col("time")
    hour_of_week = (time - _SUNDAY * HOUR) % (7 * DAY)
    night = rows.filter(hour_of_week.is_between(HOUR, 4 * HOUR, closed="left"))
    night = night.filter(time.cast(pl.Datetime("us")).dt.month().is_in(_AUTUMN_MONTHS))
    identity = pl.struct(name for name in IDENTITY if name in rows.columns)
    repeats = night.unique(pl.exclude("row")).filter(identity.is_duplicated())
    hours = repeats.filter((time.max() - time.min()).over(time // DAY) < HOUR)["time"]
    if len(hours):
        raise InputError(
            f"{hours.cast(pl.Datetime('us')).min()!s} occurs twice with different values, "
            "as when the clocks go back: name the zone, as in --timezone Europe/Berlin, "
            "or say --timezone UTC if these rows are revisions"
        )


def possible_keys(plan: Plan, settings: Settings) -> list[str]:
    """The columns that might be a part of the rows' identity under a name we do not know."""
    if not _unnamed_fields(plan, settings) and "level" not in plan.fields:
        return []
    return plan.unused + (plan.numbers if plan.inferred and "series" not in plan.fields else [])


def refuse_hidden_key(table: pl.DataFrame, plan: Plan, settings: Settings) -> None:
    """Rows that repeat their identity, until some other column is counted in."""
    candidates = possible_keys(plan, settings)
    keys = plan.columns(IDENTITY) + [name for name in table.columns if name == OFFSET]
    if (
        not candidates
        or table.is_empty()
        or 3 * (distinct := table.n_unique(keys)) > 2 * len(table)
    ):
        return
    for column in sorted(candidates, key=lambda name: table[name].n_unique()):
        is_measure = (
            2 * table[column].n_unique() > len(table) and looks_numeric(table[column]).all()
        )
        if not is_measure and 2 * table.n_unique([*keys, column]) >= 3 * distinct:
            ways = [f"--map {name}={column}" for name in _unnamed_fields(plan, settings)]
            raise InputError(
                f"rows with the same time differ in the column {column!r}, so add one of: "
                + ", ".join([*ways, f"--where {column}=VALUE"])
            )


def _unnamed_fields(plan: Plan, settings: Settings) -> list[str]:
    """An empty mapping, such as `--map series=`, says that a table has all the keys it needs."""
    if "" in settings.map.values():
        return []
    fields = ["series", "issue_time" if plan.forecasts else "as_of"]
    if len(plan.forecasts) == 1 and not plan.layout.model_from_folder:
        fields.append("model")
    return [name for name in fields if name not in plan.fields]
