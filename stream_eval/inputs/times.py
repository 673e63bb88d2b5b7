"""Read a column of times: RFC 3339, dates, epoch numbers, step numbers or a local wall clock."""

from collections.abc import Collection
from typing import Literal, NamedTuple, TypeAlias

import polars as pl

from stream_eval.errors import InputError
from stream_eval.inputs.cells import any_faults, complaint, is_text, per_distinct, tidy, wrong_type
from stream_eval.settings import Settings
from stream_eval.timegrid import DAY, END, SECOND, Grid, Span

# How a time is written. A date suits either of the first two.
Clock: TypeAlias = Literal["instant", "wall", "date", "step"]

_EPOCH_UNITS = {
    "s": ("seconds", 1e6),
    "ms": ("milliseconds", 1e3),
    "us": ("microseconds", 1.0),
    "ns": ("nanoseconds", 1e-3),
}
# From 1973 to 2223: narrow enough that a number is plausible in one unit at most.
_PLAUSIBLE_EPOCHS = (1e14, 8e15)
_YEAR_1000, _YEAR_3000 = -354_285 * DAY, 376_200 * DAY
_LARGEST_UNANNOUNCED_STEP = 10_000_000

_TIME = (
    r"^(?<date>[12][0-9]{3}-[0-9]{1,2}-[0-9]{1,2})"
    r"(?:[Tt ](?<hour>[01]?[0-9]|2[0-4]):(?<minute>[0-5][0-9])"
    r"(?::(?<second>[0-5][0-9]|60)(?:[.,](?<fraction>[0-9]+))?)?"
    r" ?(?<zone>[Zz]|(?<sign>[+-])(?<hours>[01][0-9]|2[0-3])(?::?(?<minutes>[0-5][0-9]))?)?)?$"
)


class Times(NamedTuple):
    values: pl.Series  # Int64 as in `records`; null where a cell is missing or at fault
    faults: pl.Series | None = None  # why a cell cannot be read; null where it can
    clocks: frozenset[Clock] = frozenset()
    later: pl.Series | None = None  # in a repeated hour, the second instant that a cell may mean


def read_times(
    column: pl.Series, settings: Settings, series: pl.Series | None = None, *, live: bool = False
) -> Times:
    """Read times of any type. Text may mix all forms, numbers included.

    A time with no offset is in the zone of its row's `series`, or else in `settings.timezone`.
    With no zone it is taken as it is, unless `live`. Live records have no order either, so a
    time in a repeated hour is a fault.

    >>> read_times(pl.Series(["1970-01-01T01:00:01+01:00"]), Settings()).values.item()
    1000000
    """
    if is_text(column):
        column = _from_one_format(column.cast(pl.String))
    if isinstance(column.dtype, pl.Datetime) or column.dtype == pl.Date:
        clock: Clock = "date"
        if isinstance(column.dtype, pl.Datetime):
            clock = "instant" if column.dtype.time_zone else "wall"
        micros = _microseconds(column)
        zoned = settings.timezone or settings.overrides or live
        if clock == "instant" or not zoned:
            if not counts_steps(settings):
                return Times(micros, clocks=frozenset({clock} if len(micros) else ()))
        cells = micros.to_frame("value").with_columns(clock=pl.lit(clock), fault=_NO_FAULT)
    elif column.dtype.is_numeric():
        if (quick := _from_whole_numbers(column, settings)) is not None:
            return quick
        cells = per_distinct(column, lambda numbers: _from_numbers(numbers, settings))
    elif is_text(column):
        cells = per_distinct(column, lambda texts: _from_text(tidy(texts), settings))
    else:
        return Times(*wrong_type(column, "times", pl.Int64))
    return _place(cells, settings, series, live)


def counts_steps(settings: Settings) -> bool:
    """Whether times are plain step numbers."""
    return settings.step is not None and settings.step.isdigit()


def check_clocks(clocks: Collection[Clock], settings: Settings) -> None:
    """Refuse times that cannot be compared with each other."""
    if "step" in clocks and len(clocks) > 1:
        raise InputError("some times are plain step numbers and others are dates; use one kind")
    if "instant" in clocks and "wall" in clocks and not settings.timezone:
        raise InputError(
            "some times have a UTC offset and some have none: name the zone of those without, "
            "as in --timezone Europe/Berlin or --timezone UTC"
        )


def quick_format(text: str) -> str | None:
    """The format of a plain ISO time, which polars reads several times faster than a pattern."""
    if len(text) == 10:
        return "%Y-%m-%d"
    if len(text) < 16 or text[10] not in "T ":
        return None
    clock = "%H:%M" if text[16:17] != ":" else "%H:%M:%S%.f" if text[19:20] == "." else "%H:%M:%S"
    return f"%Y-%m-%d{text[10]}{clock}" + ("%#z" if text[-1] == "Z" or text[-6] in "+-" else "")


def parse_format(text: pl.Expr, example: str) -> pl.Expr | None:
    """Parse times that are all written like the example; the expression raises on any other."""
    form = quick_format(example)
    if form is None or not example[:4].isdigit():
        return None
    if form == "%Y-%m-%d":
        return text.str.to_date(form, cache=False)
    for utc in ("Z", "+00:00"):  # as literal text, these skip the costly reading of offsets
        if example.endswith(utc):
            naive = text.str.to_datetime(form.replace("%#z", utc), time_unit="us", cache=False)
            return naive.cast(pl.Datetime("us", "UTC"))
    return text.str.to_datetime(form, time_unit="us", cache=False)


def in_known_years(column: pl.Series) -> bool:
    """polars reads `26-03-01` as a date in the year 26, so its results need this check."""
    return _within(_microseconds(column), _YEAR_1000, _YEAR_3000)


_NO_FAULT = pl.lit(None, pl.String)


def _within(numbers: pl.Series, low: float, high: float) -> bool:
    least, greatest = numbers.min(), numbers.max()
    return isinstance(least, int) and isinstance(greatest, int) and low <= least <= greatest < high


def _microseconds(column: pl.Series) -> pl.Series:
    zone = column.dtype.time_zone if isinstance(column.dtype, pl.Datetime) else None
    return column.cast(pl.Datetime("us", zone), strict=False).to_physical()


def _from_one_format(text: pl.Series) -> pl.Series:
    """Typed times if one plain format fits every cell, and otherwise the text unchanged."""
    parse = parse_format(pl.first(), str(text.first(ignore_nulls=True)))
    if parse is None:
        return text
    try:
        typed = text.to_frame().select(parse).to_series()
    except pl.exceptions.PolarsError:
        return text
    return typed if in_known_years(typed) else text


def _step_limit(settings: Settings) -> int:
    """Numbers below this size are step numbers: none if the step has a unit."""
    if settings.step is None:
        return _LARGEST_UNANNOUNCED_STEP
    return END // 4 if counts_steps(settings) else 0


def _from_whole_numbers(numbers: pl.Series, settings: Settings) -> Times | None:
    """The shortcut for integers that are all step numbers or all plausible epochs."""
    limit, (_, size) = _step_limit(settings), _EPOCH_UNITS[settings.epoch_unit]
    if _within(numbers, 1 - limit, limit):
        return Times(numbers.cast(pl.Int64), clocks=frozenset({"step"}))
    low, high = _PLAUSIBLE_EPOCHS
    if counts_steps(settings) or not _within(numbers, low / size, high / size):
        return None
    whole = numbers.cast(pl.Int64)
    return Times(whole * int(size) if size >= 1 else whole // 1000, clocks=frozenset({"instant"}))


def _from_numbers(cells: pl.Series, settings: Settings) -> pl.DataFrame:
    cell = pl.first()
    number = cell.cast(pl.Float64, strict=False).fill_nan(None)
    is_step = (number.abs() < _step_limit(settings)) & (number == number.floor())
    name, size = _EPOCH_UNITS[settings.epoch_unit]
    is_epoch = (number * size).is_between(*_PLAUSIBLE_EPOCHS) & (not counts_steps(settings))
    problem = pl.coalesce(
        *(
            pl.when((number * other_size).is_between(*_PLAUSIBLE_EPOCHS)).then(
                pl.lit(f"is probably {other}, not {name}: set epoch_unit (--epoch-unit) to {unit}")
            )
            for unit, (other, other_size) in _EPOCH_UNITS.items()
        ),
        pl.lit(f"is not a plausible time in epoch {name}; plain step numbers need step = 1"),
    )
    if counts_steps(settings):
        problem = pl.lit("is not a whole step number")
    value = pl.when(is_step).then(number).when(is_epoch).then((number * size).round())
    return cells.to_frame().select(
        value=value.cast(pl.Int64, strict=False),
        clock=pl.when(is_step).then(pl.lit("step")).when(is_epoch).then(pl.lit("instant")),
        fault=pl.when(~is_step & ~is_epoch).then(complaint(cell, problem)),
    )


def _from_text(texts: pl.Series, settings: Settings) -> pl.DataFrame:
    def part(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64).fill_null(0)

    offset = (part("hours") * 60 + part("minutes")) * pl.col("sign").eq("-").replace_strict(
        {True: -1}, default=1
    )
    seconds = (part("hour") * 60 + part("minute") - offset) * 60 + part("second")
    fraction = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64).fill_null(0)
    day = pl.col("date").str.to_date("%Y-%m-%d", strict=False).cast(pl.Int64)
    written = day * DAY + seconds * SECOND + fraction
    clock = (
        pl.when(pl.col("zone").is_not_null())
        .then(pl.lit("instant"))
        .when(pl.col("hour").is_not_null())
        .then(pl.lit("wall"))
        .otherwise(pl.lit("date"))
    )
    unread = complaint(pl.lit(texts), "is not a time such as 2026-03-01T10:15:00Z")
    parts = texts.str.extract_groups(_TIME).struct.unnest().hstack(_from_numbers(texts, settings))
    value = pl.coalesce(written, "value")
    return parts.select(
        value=value,
        clock=pl.when(written.is_not_null()).then(clock).otherwise("clock"),
        fault=pl.when(value.is_null()).then(pl.coalesce("fault", unread)),
    )


def _place(cells: pl.DataFrame, settings: Settings, series: pl.Series | None, live: bool) -> Times:
    """Turn the wall-clock values among the cells into instants."""
    value, clock, zone = pl.col("value"), pl.col("clock"), pl.col("zone")
    is_local = clock.is_in(["wall", "date"])
    cells = cells.with_columns(zone=_zones(settings, series), first=value, later=value)
    for name in cells.filter(is_local)["zone"].drop_nulls().unique():
        here = is_local & (zone == name)
        wall = cells.select(pl.when(here).then(value)).to_series()
        instants = per_distinct(wall, lambda times, name=name: _instants(times, name))  # type: ignore[misc]
        cells = cells.with_columns(
            pl.when(here).then(instants[which]).otherwise(which).alias(which)
            for which in ("first", "later")
        )
    repeated = (pl.col("first") != pl.col("later")) & (clock == "wall")
    problems = [
        ((clock != "step") & counts_steps(settings), "is a date, but the step has no unit"),
        (pl.col("first").is_null(), "does not exist in its time zone: the clocks skip that hour"),
        ((clock == "wall") & zone.is_null() & live, "has no UTC offset: add one, or set timezone"),
        (repeated & live, "occurs twice in its time zone: add the UTC offset"),
    ]
    shown = value.cast(pl.Datetime("us")).dt.to_string("%F %T")
    faults = [
        pl.when(holds).then(complaint(pl.when(holds).then(shown), p)) for holds, p in problems
    ]
    cells = cells.with_columns(fault=pl.coalesce("fault", *faults))
    sound = pl.col("fault").is_null() & value.is_not_null()
    cells = cells.select(
        "fault",
        first=pl.when(sound).then("first"),
        later=pl.when(sound & repeated).then("later"),
        clock=pl.when(sound & is_local & zone.is_not_null())
        .then(pl.lit("date"))
        .when(sound)
        .then(clock),
    )
    clocks = frozenset(cells["clock"].drop_nulls().unique())
    return Times(cells["first"], any_faults(cells["fault"]), clocks, any_faults(cells["later"]))


def _zones(settings: Settings, series: pl.Series | None) -> pl.Expr:
    if series is None or not any(override.timezone for override in settings.overrides):
        return pl.lit(settings.timezone, pl.String)

    def look_up(names: pl.Series) -> pl.DataFrame:
        positions = [settings.override_for(name or "") for name in names]
        zones = {p: settings.with_override(p).timezone for p in set(positions)}
        return pl.Series([zones[p] for p in positions], dtype=pl.String).to_frame("zone")

    return pl.lit(per_distinct(series, look_up)["zone"])


def _instants(wall: pl.Series, zone: str) -> pl.DataFrame:
    """The first and the last instant at which a zone's clocks show each time."""
    local = pl.lit(wall).cast(pl.Datetime("us")).dt
    first = local.replace_time_zone(zone, ambiguous="earliest", non_existent="null").to_physical()
    later = local.replace_time_zone(zone, ambiguous="latest", non_existent="null").to_physical()
    # Where the clocks skip midnight, the day still begins.
    day_start = Grid(Span(1, "d"), zone).from_local(wall.fill_null(0).to_numpy())
    first = first.fill_null(pl.when(wall % DAY == 0).then(pl.Series(day_start)))
    return pl.select(first=first, later=later)
