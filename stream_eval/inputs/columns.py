"""Parse the columns that a plan names, each into its type and the faults of its cells."""

from dataclasses import dataclass, field

import polars as pl

from stream_eval.errors import InputError
from stream_eval.inputs.cells import Parsed, any_faults, complaint, is_text, tidy
from stream_eval.inputs.dates import from_numbered_days, looks_like_time, to_iso
from stream_eval.inputs.folds import unfold
from stream_eval.inputs.loaded import FAULT, OFFSET, RIDERS, ROW
from stream_eval.inputs.names import read_labels, read_names
from stream_eval.inputs.numbers import looks_numeric, read_numbers
from stream_eval.inputs.plans import (
    NAME_FIELDS,
    TIME_FIELDS,
    ZONED_FIELDS,
    Content,
    Plan,
    make_plan,
)
from stream_eval.inputs.time_forms import Clock, counts_steps, read_one_format
from stream_eval.inputs.times import read_times
from stream_eval.inputs.zones import zones_shown
from stream_eval.records import Kind
from stream_eval.settings import Settings

SAMPLE_ROWS = 200
_REQUIRED = ("series", "model", "time")


@dataclass(frozen=True)
class Dialect:
    """How far a source's cells can be taken at their word."""

    infer: bool = True  # take columns and spellings for what they look like
    doubt_points: bool = False  # as in `read_numbers`
    live: bool = False  # as in `read_times`


@dataclass
class Cells:
    """A parsed table. Fields go by their own names and numbers by `number(column)`."""

    values: dict[str, pl.Series] = field(default_factory=dict)
    faults: dict[str, pl.Series] = field(default_factory=dict)
    clocks: frozenset[Clock] = frozenset()
    zones: frozenset[str] = frozenset()

    def add(self, name: str, heading: str, parsed: Parsed) -> None:
        self.values[name] = parsed.values
        faults = parsed.faults
        if name in _REQUIRED and parsed.values.has_nulls():
            absent = pl.when(parsed.values.is_null()).then(pl.lit("is empty"))
            faults = pl.select(pl.coalesce(faults, absent)).to_series()
        if faults is not None:
            self.faults[name] = f"{heading.strip() or name}: " + faults


def number(column: str) -> str:
    return f"number {column}"


def plan_for(frame: pl.DataFrame, kind: Kind, settings: Settings, infer: bool) -> Plan:
    """Plan by the columns' types, and look at their text only if that is not enough."""
    options = (kind, tuple(settings.map.items()), settings.label_columns, infer)
    columns = [column for column in frame if column.name not in RIDERS]
    try:
        plan = make_plan(tuple((c.name, _content_by_type(c)) for c in columns), *options)
        if not plan.inferred or not any(is_text(frame[name]) for name in plan.unused):
            return plan
    except InputError:
        pass
    return make_plan(tuple((c.name, content_of(c)) for c in columns), *options)


def parse_columns(frame: pl.DataFrame, plan: Plan, settings: Settings, dialect: Dialect) -> Cells:
    cells = Cells({"row": frame[ROW]})
    if OFFSET in frame.columns:
        cells.values["offset"] = frame[OFFSET]
    if FAULT in frame.columns and frame[FAULT].null_count() < len(frame):
        cells.faults["row"] = frame[FAULT]
    for name, column in plan.fields.items():
        if name in NAME_FIELDS:
            cells.add(name, column, read_names(frame[column]))
        elif name in ("output_type", "level"):
            cells.values[name] = tidy(frame[column]).str.to_lowercase()
    if plan.labels or "labels" in plan.fields:
        objects = frame[plan.fields["labels"]] if "labels" in plan.fields else None
        labels = {name: frame[column] for name, column in plan.labels.items()}
        cells.add("labels", "labels", read_labels(objects, labels))
    decimal = settings.decimal or (None if dialect.infer else "point")
    numbers = read_numbers([frame[name] for name in plan.numbers], decimal, dialect.doubt_points)
    for column, parsed in zip(plan.numbers, numbers, strict=True):
        cells.add(number(column), column, parsed)
    for column in plan.columns(["horizon"]):
        cells.add("horizon", column, _read_horizons(frame[column], settings))
    cells.zones = zones_shown((frame[name] for name in plan.columns(ZONED_FIELDS)), settings)
    _add_times(cells, _time_columns(frame, plan, settings, dialect), settings, dialect)
    return cells


def _read_horizons(column: pl.Series, settings: Settings) -> Parsed:
    (steps, _), limit = read_numbers([column], settings.decimal)[0], settings.limits.horizon
    is_whole = ((steps % 1 == 0) & (steps.abs() <= limit)).fill_null(False)
    problem = f"is not a whole number of steps within limits.horizon, which is {limit}"
    fault = complaint(pl.lit(column).cast(pl.String).fill_null(""), problem)
    cells = pl.select(
        steps=pl.when(is_whole).then(steps).cast(pl.Int64), fault=pl.when(~is_whole).then(fault)
    )
    return Parsed(cells["steps"], any_faults(cells["fault"]))


def _content_by_type(column: pl.Series) -> Content:
    if column.dtype.is_numeric() or column.dtype == pl.Null:
        return "number"
    return "time" if column.dtype in (pl.Date, pl.Datetime) else "text"


def content_of(column: pl.Series) -> Content:
    if not is_text(column):
        return _content_by_type(column)
    sample = column.head(SAMPLE_ROWS)
    if sample.cast(pl.String).cast(pl.Float64, strict=False).count() == sample.count():
        return "number"
    numeric = looks_numeric(sample)
    if 2 * numeric.sum() >= len(numeric):
        return "number"
    return "time" if 2 * looks_like_time(sample).sum() >= len(numeric) else "text"


def _time_columns(
    frame: pl.DataFrame, plan: Plan, settings: Settings, dialect: Dialect
) -> dict[str, pl.Series]:
    columns = {name: frame[plan.fields[name]] for name in TIME_FIELDS if name in plan.fields}
    if settings.issue_time is not None and plan.forecasts:
        if "issue_time" in columns:
            raise InputError(
                f"--issue-time is given, but {columns['issue_time'].name!r} holds them"
            )
        columns["issue_time"] = pl.repeat(settings.issue_time, len(frame), eager=True).alias(
            "--issue-time"
        )
    columns = {name: read_one_format(column) for name, column in columns.items()}
    if dialect.infer and not counts_steps(settings):
        small = [n for n in ZONED_FIELDS if n in columns and _are_small_integers(columns[n])]
        columns |= {name: from_numbered_days(columns[name], settings.step) for name in small}
    texts = [name for name, column in columns.items() if is_text(column)]
    if texts and (dialect.infer or settings.date_order) and not counts_steps(settings):
        spelled = to_iso(
            [from_numbered_days(columns[name], settings.step) for name in texts],
            settings.date_order,
        )
        columns |= {n: new.alias(columns[n].name) for n, new in zip(texts, spelled, strict=True)}
    return columns


def _are_small_integers(column: pl.Series) -> bool:
    """Too small for epoch numbers, so they may be years or months."""
    first = column.first(ignore_nulls=True)
    return isinstance(first, int) and 1000 <= first < 1_000_000


def _add_times(
    cells: Cells, columns: dict[str, pl.Series], settings: Settings, dialect: Dialect
) -> None:
    later = {}
    for name, column in columns.items():
        if name == "as_of":  # it only ranks revisions, so it may be of any kind
            ranking = settings.model_copy(update={"step": None})
            cells.add(name, column.name, Parsed(*read_times(column, ranking)[:2]))
            continue
        times = read_times(column, settings, cells.values.get("series"), live=dialect.live)
        cells.add(name, column.name, Parsed(times.values, times.faults))
        cells.clocks |= times.clocks
        if times.later is not None:
            later[name] = times.later
    if later:
        cells.values = unfold(pl.DataFrame(cells.values), later).to_dict()
