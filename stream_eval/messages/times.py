"""Read the times of messages by the rules for files, in the stricter forms of the model."""

from types import NoneType
from typing import TypeAlias

import polars as pl

from stream_eval.inputs.times import read_times
from stream_eval.messages.batch import Batch
from stream_eval.messages.models import TIME_TEXT
from stream_eval.messages.rejection import RefusalError, shorten
from stream_eval.settings import Settings

Cell: TypeAlias = str | int | float | None

_DTYPES = {str: pl.String, int: pl.Int64, float: pl.Float64}
_NOT_A_TIME = "is not a time such as 2026-03-01T10:15:00Z, in the years 1000 to 2999"
_MOST_REMEMBERED = 20_000


class TimeReader:
    """Streams repeat their times, so each is parsed once and then remembered."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._depends_on_series = any(override.timezone for override in settings.overrides)
        self._known: dict[Cell, int | None] = {}

    def read(self, batch: Batch, field: str, series: pl.Series) -> pl.Series:
        """One field of every record in microseconds. Records with a bad time are refused."""
        cells = batch.column(field)
        if self._depends_on_series:
            times, faults = _parse(cells, series, self._settings)
        else:
            times, faults = self._recall(cells)
        for index, fault in faults.items():
            batch.reject(index, RefusalError(f"{field}: {fault}"))
        return times.alias(field)

    def _recall(self, cells: list[Cell]) -> tuple[pl.Series, dict[int, str]]:
        if len(self._known) > _MOST_REMEMBERED:
            self._known = {}
        known = self._known
        faults: dict[int, str] = {}
        if new := list(set(cells).difference(known)):
            times, faults = _parse(new, None, self._settings)
            known.update(zip(new, times.to_list(), strict=True))
        if faults:
            by_cell = {new[at]: fault for at, fault in faults.items()}
            faults = {at: by_cell[cell] for at, cell in enumerate(cells) if cell in by_cell}
            for cell in by_cell:
                del known[cell]
        return pl.Series(list(map(known.get, cells)), dtype=pl.Int64), faults


def _parse(
    cells: list[Cell], series: pl.Series | None, settings: Settings
) -> tuple[pl.Series, dict[int, str]]:
    """The times, and the fault of each cell that has one."""
    types, faults = set(map(type, cells)), {}
    column = pl.Series(dtype=pl.Int64).clear(len(cells))
    for form in types - {NoneType}:
        alike = cells if len(types) == 1 else [c if type(c) is form else None for c in cells]
        given = pl.Series(alike, dtype=_DTYPES[form])
        if form is str and not (fits := given.str.contains(TIME_TEXT)).all():
            for at in (odd := fits.not_().arg_true()):
                faults[at] = f"{shorten(cells[at])!r} {_NOT_A_TIME}"
            given = given.scatter(odd, None)
        times = read_times(given, settings, series, live=True)
        column = times.values if len(types) == 1 else column.fill_null(times.values)
        if times.faults is not None:
            faults |= {at: times.faults[at] for at in times.faults.is_not_null().arg_true()}
    return column, faults
