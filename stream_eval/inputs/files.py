"""Read the files of predictions and of actuals that a command is given."""

from collections.abc import Callable

import polars as pl

from stream_eval.errors import InputError
from stream_eval.inputs.ambiguities import refuse_different_names
from stream_eval.inputs.conditions import Condition
from stream_eval.inputs.derived import issue_from_horizons
from stream_eval.inputs.file import File, condition_column, read_file
from stream_eval.inputs.layouts import CONTRACT, plain
from stream_eval.inputs.loaded import ROW, Loaded, merge
from stream_eval.inputs.names import read_names, trim_names
from stream_eval.inputs.paths import find_files
from stream_eval.inputs.plans import Plan, find_column, listed, no_such_column
from stream_eval.inputs.steps import infer_step
from stream_eval.inputs.times import check_clocks
from stream_eval.inputs.zones import SOME_OFFSET
from stream_eval.records import DEFAULT_SERIES, Kind
from stream_eval.settings import Settings

__all__ = ["Loaded", "read_files"]


def read_files(
    predictions: str | None,
    actuals: str | None,
    settings: Settings,
    progress: Callable[[int, int], None] | None = None,
) -> Loaded:
    """Each argument is a file, a folder, a glob or `-`.

    With no `actuals`, those that stand beside the predictions are read. `progress` hears how many
    files are done, and of how many.
    """
    if predictions == actuals == "-":
        raise InputError("only one of the two files can be standard input")
    arguments: dict[Kind, str | None] = {"predictions": predictions, "actuals": actuals}
    found = {kind: find_files(one) for kind, one in arguments.items() if one is not None}
    paths = [(kind, path) for kind in found for path in found[kind][0]]
    files = []
    for kind, path in paths:
        file = read_file(path, kind, settings, with_actuals=actuals is None)
        file.loaded.notes += [*_describe(file.plan, kind, settings), *found[kind][1]]
        files.append(file)
        if progress:
            progress(len(files), len(paths))
    _check_options(files, settings)
    loaded = merge(file.loaded for file in files)
    check_clocks(loaded.clocks, settings)
    _check_spare_columns(files)
    _pair_series(loaded)
    zone = settings.timezone or min(loaded.zones - {SOME_OFFSET}, default=None)
    if settings.step is None:
        loaded.step, note = infer_step(loaded, zone)
        loaded.notes.append(note)
    issue_from_horizons(loaded, settings.step or loaded.step, settings.overrides, zone)
    return loaded


def _describe(plan: Plan, kind: Kind, settings: Settings) -> list[str]:
    """What was taken for what, wherever that is not plain from a column's name."""
    fields = dict(plan.fields)
    if plan.forecasts:
        fields["target_time"] = fields.pop("time")
    if len(plan.forecasts) == 1 and plan.forecasts[0].value:
        fields["value"] = plan.forecasts[0].value
    if len(plan.actuals) == 1:
        fields["actual"] = next(iter(plan.actuals.values()))
    facts = [] if plan.layout is CONTRACT else [f"{plan.layout.name} layout"]
    facts += [
        f"{name} from {column!r}"
        for name, column in fields.items()
        if name in CONTRACT.fields and column not in (name, "value", settings.map.get(name))
    ]
    if len(plan.forecasts) > 1:
        facts.append(f"models {listed(str(one.model) for one in plan.forecasts)}")
    if len(plan.actuals) > 1:
        facts.append(f"series {listed(map(str, plan.actuals))}")
    if plan.unused:
        facts.append(f"not used: {listed(sorted(plan.unused))}")
    notes = [f"{kind}: {'; '.join(facts)}"] if facts else []
    if plan.layout.note and plan.forecasts and not any("quantiles." in n for n in settings.map):
        notes.append(f"{kind}: {plan.layout.note}")
    if plan.unused and "model" not in fields and _is_alias(fields.get("value"), settings):
        notes.append("to score every numeric column as a model, add an empty --map value=")
    if plan.forecasts and not (fields.keys() & {"issue_time", "horizon"} or settings.issue_time):
        notes.append(
            "no issue time, so no horizons: "
            "see --map issue_time=COLUMN, --map horizon=COLUMN or --issue-time"
        )
    return notes


def _is_alias(column: str | None, settings: Settings) -> bool:
    aliases = CONTRACT.fields["value"].split()[1:]
    return "value" not in settings.map and plain(column or "") in aliases


def _check_spare_columns(files: list[File]) -> None:
    """A column of text on both sides that nothing uses may be the series."""
    sides = [[f for f in files if bool(f.plan.forecasts) is side] for side in (True, False)]
    ours, theirs = ({plain(c): c for f in side for c in f.spare.columns[1:]} for side in sides)
    for name in sorted(ours.keys() & theirs.keys()):
        predictions, actuals = (
            pl.concat(_names_by_time(f, c) for f in side for c in f.spare if plain(c.name) == name)
            for side in sides
        )
        refuse_different_names(predictions, actuals, ours[name])


def _names_by_time(file: File, column: pl.Series) -> pl.DataFrame:
    records = file.loaded.predictions if file.plan.forecasts else file.loaded.actuals
    assert records is not None
    text = trim_names(read_names(column).values).cast(pl.String)
    names = pl.DataFrame({"row": file.spare[ROW], "name": text})
    rows = records.rename({"target_time": "time"}, strict=False).select("row", "time")
    return rows.join(names, on="row").drop("row")


def _check_options(files: list[File], settings: Settings) -> None:
    """A misspelt column must not pass for one that is meant for the other file."""
    columns = list(dict.fromkeys(column for file in files for column in file.columns))
    for name, column in settings.map.items():
        is_flattened = name in ("values", "quantiles")
        if column and not is_flattened and not any(find_column(column, f.columns) for f in files):
            raise no_such_column(column, columns)
    for condition in map(Condition.parse, settings.where):
        if not any(condition_column(condition, file.plan, file.columns) for file in files):
            raise no_such_column(condition.column, columns)


def _pair_series(loaded: Loaded) -> None:
    """Let a file with no series column take its series from the other, where that is certain."""
    predictions, actuals = loaded.predictions, loaded.actuals
    if predictions is None or actuals is None or predictions.is_empty() or actuals.is_empty():
        return
    if DEFAULT_SERIES not in (predictions["series"][0], actuals["series"][0]):
        return
    forecast, observed = (set(frame["series"].unique()) for frame in (predictions, actuals))
    if len(forecast) == len(observed) == 1 and forecast != observed:
        (name,) = (forecast | observed) - {DEFAULT_SERIES}
        loaded.assign(series=name)
        loaded.notes.append(f"the file with no series column is taken to hold {name!r}")
    elif forecast == {DEFAULT_SERIES} and set(predictions["model"].unique()) <= observed:
        loaded.predictions = predictions.with_columns(series="model", model=pl.lit("model"))
        loaded.notes.append(
            "the columns of predictions are named like the series, so they are series"
        )
