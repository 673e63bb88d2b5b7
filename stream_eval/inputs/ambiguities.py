"""Refuse a file whose rows would pass for revisions or conflicts of each other, and be lost."""

from shlex import quote

import polars as pl

from stream_eval.errors import InputError
from stream_eval.inputs.columns import SAMPLE_ROWS
from stream_eval.inputs.dates import looks_like_time
from stream_eval.inputs.derived import CLOCK
from stream_eval.inputs.folds import IDENTITY
from stream_eval.inputs.layouts import BOOKKEEPING, HORIZON, plain
from stream_eval.inputs.loaded import OFFSET
from stream_eval.inputs.numbers import looks_numeric
from stream_eval.inputs.plans import TIME_FIELDS, Plan, listed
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
    """Rows that repeat their identity, until some other columns are counted in."""
    candidates = possible_keys(plan, settings)
    keys = plan.columns(IDENTITY) + [name for name in table.columns if name == OFFSET]
    if not candidates or table.is_empty():
        return
    distinct = table.n_unique(keys)
    if 3 * distinct > 2 * len(table):
        return
    hidden: list[str] = []
    candidates = [name for name in candidates if _may_be_key(table[name], plan)]
    for column in sorted(candidates, key=lambda name: table[name].n_unique()):
        if 2 * (more := table.n_unique([*keys, *hidden, column])) >= 3 * distinct:
            hidden, distinct = [*hidden, column], more
    for column in hidden[:-1]:  # a later one may explain all that it does
        if table.n_unique([*keys, *(rest := [c for c in hidden if c != column])]) == distinct:
            hidden = rest
    if hidden:
        hidden.sort(key=table.columns.index)
        ways = _remedies([table[name] for name in hidden], plan, settings)
        raise InputError(f"rows with the same time differ in {listed(hidden)}, so add {ways}")


def refuse_different_names(predictions: pl.DataFrame, actuals: pl.DataFrame, column: str) -> None:
    """Each frame has the `time` of records, and their `name` in a column that nothing uses."""
    pairs = predictions.unique().join(actuals.unique(), on="time")
    differing = pairs.filter(pl.col("name") != pl.col("name_right")).sort(pl.all())
    if len(differing):
        _, ours, theirs = differing.row(0)
        raise InputError(
            f"a prediction whose {column!r} is {ours!r} would be scored against an actual whose "
            f"{column!r} is {theirs!r}: add --map series={quote(column)}, "
            "or an empty --map series= if they are one series"
        )


def _may_be_key(column: pl.Series, plan: Plan) -> bool:
    """Not a measure or a row number, which would tell any rows apart."""
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        return False
    name, text = plain(column.name), column.cast(pl.String)
    if 2 * column.n_unique() <= len(column) or not looks_numeric(text).all():
        return True
    counts_rows = BOOKKEEPING.fullmatch(name) and not HORIZON.fullmatch(name)
    return column.name in plan.doubtful and not counts_rows and text.str.contains(r"^\d+$").all()


def _remedies(hidden: list[pl.Series], plan: Plan, settings: Settings) -> str:
    """The mapping that suits what each column looks like."""
    unnamed = _unnamed_fields(plan, settings)
    mapping: dict[str, list[str]] = {}
    for column in hidden:
        field = _likely_field(column, unnamed)
        mapping.setdefault(field, plan.columns([field])).append(column.name)
    flags = " ".join(f"--map {name}={quote('+'.join(parts))}" for name, parts in mapping.items())
    if len(hidden) > 1:
        return flags
    name = hidden[0].name
    others = [f"--map {field}={quote(name)}" for field in unnamed if field not in mapping]
    others = others if "series" in mapping else []
    return "one of: " + ", ".join([flags, *others, f"--where {quote(name)}=VALUE"])


def _likely_field(column: pl.Series, unnamed: list[str]) -> str:
    name, text = plain(column.name), column.head(SAMPLE_ROWS).cast(pl.String)
    if "issue_time" in unnamed and HORIZON.fullmatch(name):
        return "horizon"
    if name == "hour" or CLOCK.match(str(text.first(ignore_nulls=True))):
        return "time"
    dated = [field for field in unnamed if field in TIME_FIELDS]
    return dated[0] if dated and looks_like_time(text).any() else "series"


def _unnamed_fields(plan: Plan, settings: Settings) -> list[str]:
    """An empty mapping, such as `--map series=`, says that a table has all the keys it needs."""
    if any(not column for name, column in settings.map.items() if name != "value"):
        return []
    fields = ["series", "issue_time" if plan.forecasts else "as_of"]
    if len(plan.forecasts) == 1 and not plan.layout.model_from_folder:
        fields.append("model")
    named = {*plan.fields, *(["issue_time"] if "horizon" in plan.fields else [])}
    return [name for name in fields if name not in named]
