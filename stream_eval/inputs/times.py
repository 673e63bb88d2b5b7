"""Read a column of times: RFC 3339, dates, epoch numbers, step numbers or a local wall clock."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

import polars as pl

from stream_eval.errors import InputError
from stream_eval.inputs.cells import any_faults, complaint, is_text, per_distinct, wrong_type
from stream_eval.inputs.time_forms import (
    Clock,
    counts_steps,
    decode_alike,
    decode_each,
    read_one_format,
)
from stream_eval.settings import Settings
from stream_eval.timegrid import DAY, Grid, Span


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
    column = read_one_format(column)
    zones = _zones(settings, series)
    if alike := decode_alike(column, settings):
        values, clock = alike
        is_local = clock in ("wall", "date") and (live or list(zones) != [None])
        if not is_local and (clock == "step" or not counts_steps(settings)):
            return Times(values, clocks=frozenset({clock}))
    elif not is_text(column) and not column.dtype.is_numeric():
        return Times(*wrong_type(column, "times", pl.Int64))

    def read(distinct: pl.Series, zone: str | None) -> pl.DataFrame:
        return _place(_decode(distinct, settings), zone, counts_steps(settings), live)

    parts = [
        per_distinct(column if rows is None else column[rows], partial(read, zone=zone))
        for zone, rows in zones.items()
    ]
    cells = pl.concat(parts)
    if len(parts) > 1:
        cells = cells[pl.concat(rows for rows in zones.values() if rows is not None).arg_sort()]
    clocks = frozenset(cells["clock"].unique().drop_nulls())
    return Times(cells["first"], any_faults(cells["fault"]), clocks, any_faults(cells["later"]))


def check_clocks(clocks: Collection[Clock], settings: Settings) -> None:
    """Refuse times that cannot be compared with each other."""
    if "step" in clocks and len(clocks) > 1:
        raise InputError(
            "some times are plain numbers and others are dates: write them all one way "
            "(in a spreadsheet, format the cells as dates)"
        )
    if "instant" in clocks and "wall" in clocks and not settings.timezone:
        raise InputError(
            "some times have a UTC offset and some have none: name the zone of those without, "
            "as in --timezone Europe/Berlin or --timezone UTC"
        )


def _zones(settings: Settings, series: pl.Series | None) -> dict[str | None, pl.Series | None]:
    """The rows in each time zone; `None` for all of them."""
    if series is None or series.is_empty() or not any(one.timezone for one in settings.overrides):
        return {settings.timezone: None}

    def look_up(names: pl.Series) -> pl.DataFrame:
        positions = [settings.override_for(name or "") for name in names]
        zones = {position: settings.with_override(position).timezone for position in set(positions)}
        return pl.Series([zones[one] for one in positions], dtype=pl.String).to_frame("zone")

    rows = per_distinct(series, look_up).with_row_index()
    return {zone: part["index"] for (zone,), part in rows.group_by("zone")}


def _decode(cells: pl.Series, settings: Settings) -> pl.DataFrame:
    if alike := decode_alike(cells, settings):
        values, clock = alike
        return values.to_frame("value").with_columns(
            clock=pl.lit(clock), fault=pl.lit(None, pl.String)
        )
    return decode_each(cells, settings)


def _place(cells: pl.DataFrame, zone: str | None, in_steps: bool, live: bool) -> pl.DataFrame:
    """Turn the wall-clock values among decoded cells into instants."""
    value, clock = pl.col("value"), pl.col("clock")
    first = later = value
    if zone is not None:
        is_local = clock.is_in(["wall", "date"])
        wall = cells.select(pl.when(is_local).then(value)).to_series()
        first, later = (
            pl.when(is_local).then(one).otherwise(value) for one in _instants(wall, zone)
        )
    repeated = (first != later) & (clock == "wall")
    problems = {
        "is a date, but the step has no unit": (clock != "step") & in_steps,
        f"does not exist in {zone}: the clocks skip that hour": first.is_null(),
        "has no UTC offset: add one, or set timezone": (clock == "wall") & (live and zone is None),
        f"occurs twice in {zone}: add the UTC offset": repeated & live,
    }
    shown = value.cast(pl.Datetime("us")).dt.to_string("%F %T")
    problem = pl.coalesce(pl.when(holds).then(pl.lit(text)) for text, holds in problems.items())
    fault = pl.coalesce("fault", complaint(shown, problem))
    sound = fault.is_null() & value.is_not_null()
    return cells.select(
        fault=fault,
        first=pl.when(sound).then(first),
        later=pl.when(sound & repeated).then(later),
        clock=pl.when(sound).then(clock.replace("wall", "date" if zone else "wall")).cast(_CLOCKS),
    )


_CLOCKS = pl.Enum(["instant", "wall", "date", "step"])


def _instants(wall: pl.Series, zone: str) -> tuple[pl.Series, pl.Series]:
    """The first and the last instant at which a zone's clocks show each time."""
    local = wall.cast(pl.Datetime("us")).dt
    first = local.replace_time_zone(zone, ambiguous="earliest", non_existent="null").to_physical()
    later = local.replace_time_zone(zone, ambiguous="latest", non_existent="null").to_physical()
    # Where the clocks skip midnight, the day still begins.
    day_start = pl.Series(Grid(Span(1, "d"), zone).from_local(wall.fill_null(0).to_numpy()))
    return day_start.zip_with((wall % DAY == 0).fill_null(False), first), later
