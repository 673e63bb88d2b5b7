"""The ways to slice pairs: by calendar, by the actual's size or shape, by regime and by label."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np
import polars as pl

from stream_eval.arrays import Ints, runs
from stream_eval.engine.frames import issue_times, label_ids, labels_of, time_column
from stream_eval.engine.scoring.pairs import Pairs
from stream_eval.engine.spectra.blocks import scp_at
from stream_eval.errors import InputError
from stream_eval.tables.rollup import Key, View
from stream_eval.timegrid import DAY, HOUR, month_number

Slicer: TypeAlias = Callable[[Pairs], Key]

_UNKNOWN = -1
_LOAD_EDGES = (0.25, 0.5, 0.75, 0.9)
_LOAD_BANDS = ("0-25%", "25-50%", "50-75%", "75-90%", "90-100%")
_REGIME_EDGES = (1 / 3, 2 / 3)


def _dates(days: Ints) -> pl.Series:
    return pl.Series(days).cast(pl.Date)


def _year_months(months: Ints) -> pl.Series:
    return pl.Series(np.datetime_as_string(months.view("datetime64[M]")), dtype=pl.String)


def _quarters(quarters: Ints) -> pl.Series:
    return pl.Series([f"{1970 + q // 4}-Q{q % 4 + 1}" for q in quarters.tolist()], dtype=pl.String)


# From the target's local wall-clock time to a code, and from codes to a column.
_CALENDAR: dict[str, tuple[Callable[[Ints], Ints], Callable[[Ints], pl.Series]]] = {
    "hour": (lambda wall: wall // HOUR % 24, pl.Series),
    "weekday": (lambda wall: (wall // DAY + 3) % 7 + 1, pl.Series),
    "month": (lambda wall: month_number(wall) % 12 + 1, pl.Series),
    "day": (lambda wall: wall // DAY, _dates),
    "week": (lambda wall: (wall // DAY + 3) // 7 * 7 - 3, _dates),
    "year_month": (month_number, _year_months),
    "quarter": (lambda wall: month_number(wall) // 3, _quarters),
    "year": (lambda wall: month_number(wall) // 12 + 1970, pl.Series),
}


def slicer(view: View, name: str) -> Slicer:
    """The function that gives each pair's key. A name that is not built in is a label's."""
    return _BUILT_IN[name](view) if name in _BUILT_IN else _label(view, name)


def _local_targets(view: View, name: str, pairs: Pairs) -> Ints:
    grid = view.shard.profile.grid
    if not grid.step.unit:
        raise InputError(f"cannot group by {name!r}: the times are plain step numbers")
    return grid.to_local(pairs.target)


def _calendar(name: str, view: View) -> Slicer:
    code, decode = _CALENDAR[name]
    return lambda pairs: (code(_local_targets(view, name, pairs)), decode)


def _holiday(view: View) -> Slicer:
    import holidays  # slow to import

    country, _, region = (view.shard.profile.settings.country or "").partition("-")
    calendar = holidays.country_holidays(country, subdiv=region or None) if country else None

    def key(pairs: Pairs) -> Key:
        days, day = np.unique(_local_targets(view, "holiday", pairs) // DAY, return_inverse=True)
        codes = [_UNKNOWN if calendar is None else date in calendar for date in _dates(days)]
        return np.array(codes, dtype=np.int64)[day], pl.Series([False, True, None]).gather

    return key


def _of_actual(
    view: View, names: Sequence[str], classify: Callable[[View, Ints, Ints], Ints]
) -> Slicer:
    """Slice by a class of each observed actual in the window."""
    actuals = view.shard.store.actuals
    which, at = actuals.select(view.series, *view.bounds)
    observed = ~np.isnan(actuals.get("value", at))
    classes = np.full(len(actuals.time), _UNKNOWN, dtype=np.int8)
    classes[at[observed]] = classify(view, view.series[which[observed]], at[observed])
    decode = pl.Series([*names, None], dtype=pl.Enum(names)).gather

    def key(pairs: Pairs) -> Key:
        codes = classes.take(pairs.actual_position, mode="clip").astype(np.int64)
        return np.where(np.isnan(pairs.actual), _UNKNOWN, codes), decode

    return key


def _load(view: View, series: Ints, at: Ints) -> Ints:
    """By the share of the series' actuals in the window that are smaller."""
    frame = pl.DataFrame({"series": series, "value": view.shard.store.actuals.get("value", at)})
    share = frame.select(((pl.col("value").rank("min") - 1) / pl.len()).over("series"))
    return np.searchsorted(_LOAD_EDGES, share.to_series().to_numpy(), side="right")


def _extremum(view: View, series: Ints, at: Ints) -> Ints:
    actuals, grid = view.shard.store.actuals, view.shard.profile.grid
    rises = []
    for side in (-1, 1):
        neighbour, found = actuals.find(series, grid.shift(actuals.time[at], side), at + side)
        rises.append(
            np.where(found, actuals.get("value", at) - actuals.get("value", neighbour), np.nan)
        )
    return np.select([np.minimum(*rises) > 0, np.maximum(*rises) < 0], [0, 1], 2)


def _regime(view: View, series: Ints, at: Ints) -> Ints:
    """By the SCP of the first block that ends after the target, or else of the latest."""
    store, profile = view.shard.store, view.shard.profile
    ends = (profile.grid.index(store.actuals.time[at]) // profile.hop + 1) * profile.hop
    ends = np.minimum(ends, profile.refresh(store.settled(series)))
    firsts, lengths = runs(series, ends)
    scp = np.repeat(scp_at(store, series[firsts], ends[firsts]).scp, lengths)
    return np.where(np.isnan(scp), _UNKNOWN, np.searchsorted(_REGIME_EDGES, scp, side="right"))


def _label(view: View, name: str) -> Slicer:
    """The prediction's label, or else the actual's."""
    store = view.shard.store
    values: dict[str | None, int] = {None: _UNKNOWN}
    codes = np.full(len(store.labels.table) + 1, _UNKNOWN)
    for label_set in store.labels.table.ids().tolist():
        codes[label_set] = values.setdefault(labels_of(store, label_set).get(name), len(values) - 1)
    decode = pl.Series([*list(values)[1:], None], dtype=pl.String).gather

    def key(pairs: Pairs) -> Key:
        own, actuals = (codes.take(ids) for ids in label_ids(pairs))
        return np.where(own == _UNKNOWN, actuals, own), decode

    return key


def _time(times: Callable[[Pairs], Ints], view: View) -> Slicer:
    return lambda pairs: (times(pairs), partial(time_column, dtype=view.shard.times))


_BUILT_IN: dict[str, Callable[[View], Slicer]] = {
    **{name: partial(_calendar, name) for name in _CALENDAR},
    "holiday": _holiday,
    "load": partial(_of_actual, names=_LOAD_BANDS, classify=_load),
    "extremum": partial(_of_actual, names=("peak", "trough", "neither"), classify=_extremum),
    "regime": partial(_of_actual, names=("low", "middle", "high"), classify=_regime),
    "issue_time": partial(_time, issue_times),
    "target_time": partial(_time, lambda pairs: pairs.target),
}
SLICES = tuple(_BUILT_IN)
