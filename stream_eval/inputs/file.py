"""Read one file into records."""

import csv
import zlib
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from stream_eval.errors import InputError
from stream_eval.inputs.ambiguities import possible_keys, refuse_hidden_key, refuse_repeated_hour
from stream_eval.inputs.cells import is_text
from stream_eval.inputs.columns import SAMPLE_ROWS, Dialect, content_of, parse_columns, plan_for
from stream_eval.inputs.conditions import Condition
from stream_eval.inputs.derived import date_with_time, mapped_columns
from stream_eval.inputs.formats import open_sheet
from stream_eval.inputs.layouts import KNOWN_NAMES, plain
from stream_eval.inputs.loaded import RIDERS, ROW, Loaded, merge, skip
from stream_eval.inputs.names import trim_names
from stream_eval.inputs.nesting import flatten, needs_flattening
from stream_eval.inputs.paths import STANDARD_INPUT, hub_model, path_columns
from stream_eval.inputs.plans import NAME_FIELDS, TIME_FIELDS, ZONED_FIELDS, Plan, find_column
from stream_eval.inputs.reshape import to_records
from stream_eval.inputs.time_forms import in_known_years, parse_like
from stream_eval.inputs.zones import zones_shown
from stream_eval.records import Kind
from stream_eval.settings import Settings

_NOT_UTF8 = "name its encoding, as in --encoding cp1252 or --encoding utf-16"
_UNREADABLE = (
    *(OSError, EOFError, zlib.error, csv.Error),
    *(pl.exceptions.PolarsError, pl.exceptions.PanicException),
)


@dataclass
class File:
    loaded: Loaded
    plan: Plan
    columns: list[str]
    spare: pl.DataFrame  # ROW and, in a file with no series, the unused text that might name them


def read_file(path: Path, kind: Kind, settings: Settings, *, with_actuals: bool) -> File:
    """A file of predictions gives the actuals beside them too, if asked `with_actuals`."""
    name = "standard input" if path == STANDARD_INPUT else str(path)
    try:
        file = _read(path, kind, settings, with_actuals)
    except UnicodeError:
        raise InputError(
            f"{name} is not {settings.encoding or 'UTF-8'} text: {_NOT_UTF8}"
        ) from None
    except (InputError, *_UNREADABLE) as error:
        raise InputError(f"{name}: {_cause(error)}") from None
    file.loaded.assign(source=name)
    return file


def condition_column(condition: Condition, plan: Plan, columns: list[str]) -> str | None:
    """A condition names a column, or the field that a column holds."""
    field = "time" if condition.column == "target_time" and plan.forecasts else condition.column
    return find_column(condition.column, columns) or plan.fields.get(field)


def _cause(error: BaseException) -> str:
    if isinstance(error, InputError):
        return " ".join(str(error).splitlines())  # it may quote a cell
    text = getattr(error, "strerror", None) or str(error).partition("\n")[0]
    if "invalid utf-8" in text.lower():
        return f"is not UTF-8 text: {_NOT_UTF8}"
    if "as dtype `str`" in str(error) or "CSV malformed" in text:
        return f"a cell has a stray quotation mark, which should be doubled: {text[:100]}"
    return text


def _read(path: Path, kind: Kind, settings: Settings, with_actuals: bool) -> File:
    sheet = open_sheet(path, kind, settings)
    cells = _complete(sheet.cells, path, kind, settings)
    sample = cells.head(SAMPLE_ROWS).collect()
    if sample.is_empty():
        sample = sample.clear(1)
    if joined := date_with_time(sample):
        both, date = joined
        cells, sample = cells.with_columns(both).drop(date), sample.with_columns(both).drop(date)
    plan = plan_for(sample, kind, settings, infer=True)
    if plan.forecasts and not with_actuals:
        plan = plan.without_actuals()
    columns = [name for name in sample.columns if name not in RIDERS]
    conditions = map(Condition.parse, settings.where)
    filters = {one: name for one in conditions if (name := condition_column(one, plan, columns))}
    needed = {*RIDERS, *plan.fields.values(), *plan.labels.values(), *plan.numbers}
    needed |= {*possible_keys(plan, settings), *filters.values()}
    cells = cells.select(name for name in sample.columns if name in needed)

    dialect = Dialect(doubt_points=sheet.doubt_points)
    table, filtered = _filter(_collect(cells, sample, plan, dialect, settings), filters, settings)
    names = {*plan.columns(NAME_FIELDS), *plan.labels.values()}
    table = table.with_columns(trim_names(table[name]) for name in names if is_text(table[name]))
    loaded = to_records(parse_columns(table, plan, settings, dialect), plan, withdraw=False)
    # The sample still shows the offsets of times that were typed as they streamed in.
    loaded.zones |= zones_shown(sample.select(plan.columns(ZONED_FIELDS)), settings)
    _check(loaded, table, plan, settings)
    if plan.layout.model_from_folder and "model" not in plan.fields and (model := hub_model(path)):
        loaded.assign(model=model)
    spare = [] if "series" in plan.fields else possible_keys(plan, settings)
    spare = [name for name in spare if name in plan.unused and content_of(sample[name]) == "text"]
    return File(merge([sheet.titles, *filtered, loaded]), plan, columns, table.select(ROW, *spare))


def _complete(cells: pl.LazyFrame, path: Path, kind: Kind, settings: Settings) -> pl.LazyFrame:
    """Flat columns, with those that the path gives."""
    schema = cells.collect_schema()
    if needs_flattening(schema):
        cells = flatten(cells.collect(), kind, settings).lazy()
    named = KNOWN_NAMES.union(map(plain, [*settings.map.values(), *settings.label_columns]))
    given = [
        pl.lit(value).alias(name)
        for name, value in path_columns(path).items()
        # Unasked, `year=2026` would pass for a model or a series of a wide table.
        if find_column(name, schema) is None and (plain(name) in named or not value.isdigit())
    ]
    cells = cells.with_columns(given)
    return cells.with_columns(mapped_columns(cells.collect_schema().names(), settings))


def _collect(
    cells: pl.LazyFrame, sample: pl.DataFrame, plan: Plan, dialect: Dialect, settings: Settings
) -> pl.DataFrame:
    """Type a clean file's text as it streams in, so that it is never held. Others stay text."""
    texts = {name for name, dtype in sample.schema.items() if dtype == pl.String}
    casts = {name: pl.col(name).cast(pl.Categorical) for name in plan.columns(NAME_FIELDS)}
    plain_cells = cells.with_columns(cast for name, cast in casts.items() if name in texts)
    casts = {}
    for name in texts.intersection(plan.columns(TIME_FIELDS)):
        example = str(sample[name].first(ignore_nulls=True))
        if (parse := parse_like(pl.col(name), example)) is not None:
            casts[name] = parse
    times = list(casts)
    if settings.decimal == "point" or not (settings.decimal or dialect.doubt_points):
        casts |= {name: pl.col(name).cast(pl.Float64) for name in texts.intersection(plan.numbers)}
    try:
        table = plain_cells.with_columns(**casts).collect(engine="streaming")
        if all(in_known_years(table[name]) for name in times):
            return table
    except pl.exceptions.InvalidOperationError:
        pass
    return plain_cells.collect(engine="streaming")


def _filter(
    table: pl.DataFrame, filters: dict[Condition, str], settings: Settings
) -> tuple[pl.DataFrame, list[Loaded]]:
    skipped = []
    for condition, column in filters.items():
        keep = condition.holds(table[column], settings).fill_null(False)
        skipped.append(skip(table[ROW].filter(~keep), "filtered", f"not {condition}"))
        table = table.filter(keep)
    return table, skipped


def _check(loaded: Loaded, table: pl.DataFrame, plan: Plan, settings: Settings) -> None:
    malformed = loaded.skipped.filter(reason="malformed")
    frames = [frame for frame in (loaded.predictions, loaded.actuals) if frame is not None]
    # Then the fault is the file's, or an option's, and the scores of the rest would mislead.
    if len(malformed) > len(frames[0]):
        row, detail = malformed.sort("row").select("row", "detail").row(0)
        raise InputError(f"most rows cannot be read, such as row {row}: {detail}")
    refuse_hidden_key(table, plan, settings)
    if "wall" in loaded.clocks:
        for frame in frames:
            refuse_repeated_hour(frame)
