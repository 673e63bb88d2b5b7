"""Find the zone that calendar steps are counted in, when no setting names it."""

from collections.abc import Collection, Iterable

import polars as pl

from stream_eval.errors import InputError
from stream_eval.inputs.cells import is_text
from stream_eval.settings import Settings
from stream_eval.timegrid import Span

# Stands for any offset but zero, which shows that days are local but not where.
SOME_OFFSET = "Etc/GMT-1"

_OFFSET = r"(?::[\d.]+ ?[+-](?:0[1-9]|1\d|00:?[1-9])[\d:]*|CES?T\)?)\s*$"


def needs_zone(step: str | None, settings: Settings) -> bool:
    """Whether days would be UTC's for lack of a setting. A step yet to be inferred may be days."""
    if settings.timezone or any(one.timezone for one in settings.overrides):
        return False
    return step is None or Span.parse(step).on_calendar


def zones_shown(columns: Iterable[pl.Series], settings: Settings) -> frozenset[str]:
    """The zones other than UTC that these times are in. Text is searched only if that matters."""
    zones = set()
    for column in columns:
        if isinstance(column.dtype, pl.Datetime):
            zone = (column.dtype.time_zone or "UTC").removeprefix("Etc/")
            zones.add(SOME_OFFSET if zone.startswith(("GMT+", "GMT-")) else zone)
        elif (
            is_text(column)
            and needs_zone(settings.step, settings)
            and column.cast(pl.String).str.contains(_OFFSET).any()
        ):
            zones.add(SOME_OFFSET)
    return frozenset(zones - {"UTC"})


def calendar_zone(zones: Collection[str], step: str | None, *, too_late: bool) -> str:
    """The one zone that times show. It is `too_late` once dates have been read as UTC's."""
    named = sorted(set(zones) - {SOME_OFFSET})
    if len(named) == 1 and not too_late:
        return named[0]
    shown = f"are in {' and '.join(named)}" if named else "have a UTC offset"
    raise InputError(
        f"times {shown}, and a step of {step} follows the calendar: name the zone whose days "
        f"count, as in --timezone {named[0] if named else 'Europe/Berlin'} or --timezone UTC"
    )
