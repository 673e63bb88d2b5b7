"""Decode the forms that times are written in, leaving time zones for later.

Each decoder gives a `value` in microseconds, the `clock` that it was read from, and a `fault`.
"""

from typing import Literal, TypeAlias

import polars as pl

from stream_eval.inputs.cells import complaint, is_text, tidy
from stream_eval.settings import Settings
from stream_eval.timegrid import DAY, END, SECOND

# How a time is written. A date, or a wall-clock time in a known zone, suits either of the first.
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


def counts_steps(settings: Settings) -> bool:
    """Whether times are plain step numbers."""
    return settings.step is not None and settings.step.isdigit()


def read_one_format(column: pl.Series) -> pl.Series:
    """Typed times if one plain ISO format fits all of a text column; otherwise the column."""
    example = column.first(ignore_nulls=True) if is_text(column) else None
    parse = parse_like(pl.first().cast(pl.String), str(example))
    if parse is None:
        return column
    try:
        typed = column.to_frame().select(parse).to_series()
    except pl.exceptions.PolarsError:
        return column
    return typed if in_known_years(typed) else column


def parse_like(text: pl.Expr, example: str) -> pl.Expr | None:
    """Parse ISO times written like the example, and raise on any other. Faster than a pattern."""
    if not example[:4].isdigit() or example[4:5] != "-":
        return None
    if len(example) == 10:
        return text.str.to_date("%Y-%m-%d", cache=False)
    if len(example) < 16 or example[10] not in "T ":
        return None
    seconds = "" if example[16:17] != ":" else ":%S%.f" if example[19:20] == "." else ":%S"
    form = f"%Y-%m-%d{example[10]}%H:%M{seconds}"
    for utc in ("Z", "+00:00"):  # as literal text, these skip the costly reading of offsets
        if example.endswith(utc):
            naive = text.str.to_datetime(form + utc, time_unit="us", cache=False)
            return naive.cast(pl.Datetime("us", "UTC"))
    return text.str.to_datetime(form + "%#z" * (example[-6] in "+-"), time_unit="us")


def in_known_years(column: pl.Series) -> bool:
    """polars reads `26-03-01` as a date in the year 26, so its results need this check."""
    return _within(microseconds(column), _YEAR_1000, _YEAR_3000)


def microseconds(column: pl.Series) -> pl.Series:
    zone = column.dtype.time_zone if isinstance(column.dtype, pl.Datetime) else None
    return column.cast(pl.Datetime("us", zone), strict=False).to_physical()


def decode_alike(column: pl.Series, settings: Settings) -> tuple[pl.Series, Clock] | None:
    """The shortcut for typed times, and for integers that are all steps or all plausible epochs."""
    if isinstance(column.dtype, pl.Datetime):
        return microseconds(column), "instant" if column.dtype.time_zone else "wall"
    if column.dtype == pl.Date:
        return microseconds(column), "date"
    if not column.dtype.is_integer():
        return None
    limit, (_, size) = _step_limit(settings), _EPOCH_UNITS[settings.epoch_unit]
    if _within(column, 1 - limit, limit):
        return column.cast(pl.Int64), "step"
    if not _within(column, _PLAUSIBLE_EPOCHS[0] / size, _PLAUSIBLE_EPOCHS[1] / size):
        return None
    whole = column.cast(pl.Int64)
    return whole * int(size) if size >= 1 else whole // 1000, "instant"


def decode_each(cells: pl.Series, settings: Settings) -> pl.DataFrame:
    """Decode numbers, or text that may mix all forms."""
    if not is_text(cells):
        return _decode_numbers(cells, settings)
    texts = tidy(cells)
    hour, minute, second, hours, minutes = (
        pl.col(part).cast(pl.Int64).fill_null(0)
        for part in ("hour", "minute", "second", "hours", "minutes")
    )
    offset = (hours * 60 + minutes) * pl.when(sign="-").then(-1).otherwise(1)
    fraction = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64).fill_null(0)
    day = pl.col("date").str.to_date("%Y-%m-%d", strict=False).cast(pl.Int64)
    written = day * DAY + ((hour * 60 + minute - offset) * 60 + second) * SECOND + fraction
    clock = (
        pl.when(written.is_null())
        .then("clock")
        .when(pl.col("zone").is_not_null())
        .then(pl.lit("instant"))
        .when(pl.col("hour").is_not_null())
        .then(pl.lit("wall"))
        .otherwise(pl.lit("date"))
    )
    unread = complaint(pl.lit(texts), "is not a time such as 2026-03-01T10:15:00Z")
    value = pl.coalesce(written, "value")
    parts = texts.str.extract_groups(_TIME).struct.unnest().hstack(_decode_numbers(texts, settings))
    fault = pl.when(value.is_null()).then(pl.coalesce("fault", unread))
    return parts.select(value=value, clock=clock, fault=fault)


def _decode_numbers(cells: pl.Series, settings: Settings) -> pl.DataFrame:
    number = pl.first().cast(pl.Float64, strict=False).fill_nan(None)
    name, size = _EPOCH_UNITS[settings.epoch_unit]
    is_step = (number.abs() < _step_limit(settings)) & (number == number.floor())
    is_epoch = (number * size).is_between(*_PLAUSIBLE_EPOCHS)
    other_units = (
        pl.when((number * other_size).is_between(*_PLAUSIBLE_EPOCHS)).then(
            pl.lit(f"is probably {other}, not {name}: set epoch_unit (--epoch-unit) to {unit}")
        )
        for unit, (other, other_size) in _EPOCH_UNITS.items()
    )
    neither = f"is neither a plausible time in epoch {name} nor, with step = 1, a step number"
    problem = pl.coalesce(*other_units, pl.lit(neither))
    # Whole numbers stay whole: nanoseconds since 1970 do not fit a float.
    whole = pl.first().cast(pl.Int64, strict=False)
    exact = pl.when(whole == number).then(whole * int(size) if size >= 1 else whole // 1000)
    micros = exact.fill_null((number * size).round().cast(pl.Int64, strict=False))
    step = whole.fill_null(number.cast(pl.Int64, strict=False))
    return cells.to_frame().select(
        value=pl.when(is_step).then(step).when(is_epoch).then(micros),
        clock=pl.when(is_step).then(pl.lit("step")).when(is_epoch).then(pl.lit("instant")),
        fault=pl.when(~is_step & ~is_epoch).then(complaint(pl.first(), problem)),
    )


def _step_limit(settings: Settings) -> int:
    """Numbers below this size are step numbers: none if the step has a unit."""
    if settings.step is None:
        return _LARGEST_UNANNOUNCED_STEP
    return END // 4 if counts_steps(settings) else 0


def _within(numbers: pl.Series, low: float, high: float) -> bool:
    least, greatest = numbers.min(), numbers.max()
    return isinstance(least, int) and isinstance(greatest, int) and low <= least <= greatest < high
