"""Infer the step from the spacing of target times."""

import math
from collections.abc import Callable

import numpy as np
import polars as pl

from stream_eval.arrays import Ints
from stream_eval.inputs.loaded import Loaded
from stream_eval.timegrid import DAY, HOUR, MONTH, Grid, Span

_SERIES_SAMPLED = 50
_ROWS_SAMPLED = 200_000
_SHARE_ON_GRID = 0.9


def infer_step(loaded: Loaded, timezone: str | None) -> tuple[str, str]:
    """The step, and a note that says where it comes from."""
    grid = Grid(Span(1, "d"), timezone or "UTC")
    predictions, actuals = loaded.predictions, loaded.actuals
    evidence: dict[str, Callable[[], tuple[Ints, Ints]]] = {
        "target times": lambda: neighbours(predictions, "target_time"),
        "actuals' times": lambda: neighbours(actuals, "time"),
        "time from issue to target": lambda: _leads(predictions),
    }
    if predictions is not None and "offset" in predictions.columns:
        del evidence["target times"]  # a trajectory shows only its first
    for source, find in evidence.items():
        earlier, later = find()
        if len(earlier):
            if "step" in loaded.clocks:
                step = str(_common_divisor(later - earlier))
                return step, f"step {step} in plain step numbers, from the {source}"
            step = str(spacing(earlier, later, grid))
            shifts = Span.parse(step).on_calendar and np.ptp(grid.to_local(later) % DAY) > 0
            hint = "; their hour shifts, so count local days with --timezone" if shifts else ""
            return step, f"step {step}, from the {source}{hint}"
    step = "1" if "step" in loaded.clocks else "1d"
    return step, f"step {step}, for lack of two times to compare; set it with --step"


def neighbours(records: pl.DataFrame | None, column: str) -> tuple[Ints, Ints]:
    """Each pair of successive times in a series, for a sample of the series."""
    if records is None or records.is_empty():
        return np.empty(0, np.int64), np.empty(0, np.int64)
    names = records["series"].gather_every(max(1, len(records) // 997)).unique(maintain_order=True)
    sampled = pl.col("series").is_in(names.head(_SERIES_SAMPLED).implode())
    times = records.lazy().select("series", later=column).filter(sampled).head(_ROWS_SAMPLED)
    times = (
        times.unique().sort("later").with_columns(earlier=pl.col("later").shift().over("series"))
    )
    pairs = times.drop_nulls().collect()
    return pairs["earlier"].to_numpy(), pairs["later"].to_numpy()


def spacing(earlier: Ints, later: Ints, grid: Grid) -> Span:
    """The step that most gaps between these times are a multiple of."""
    gaps = later - earlier
    if np.mean(gaps >= DAY - HOUR) < _SHARE_ON_GRID:
        return duration(_common_divisor(gaps))
    days = np.rint(gaps / DAY).astype(np.int64)
    if np.mean(np.abs(gaps - days * DAY) <= HOUR) < _SHARE_ON_GRID:
        return duration(_common_divisor(gaps))
    months = np.rint(gaps / MONTH).astype(np.int64)
    monthly = Grid(Span(1, "mo"), grid.timezone)
    # Month ends may be business days, and a zone may be unnamed: allow for both.
    in_months = (months > 0) & (np.abs(monthly.shift(earlier, months) - later) <= 3 * DAY)
    is_weekly = len(days) > 1 and not (days % 7).any()
    if np.mean(in_months) >= _SHARE_ON_GRID and not is_weekly:
        return _largest_unit(_common_divisor(months[in_months]), {"y": 12, "q": 3, "mo": 1})
    return _largest_unit(_common_divisor(days[days > 0]), {"w": 7, "d": 1})


def duration(microseconds: int) -> Span:
    """
    >>> str(duration(HOUR // 4)), str(duration(2 * DAY))
    ('15m', '2d')
    """
    units = {unit: Span(1, unit).length // 1000 for unit in ("d", "h", "m", "s", "ms")}
    return _largest_unit(max(1, microseconds // 1000), units)


def _leads(predictions: pl.DataFrame | None) -> tuple[Ints, Ints]:
    if predictions is None:
        return neighbours(None, "")
    leads = predictions.head(_ROWS_SAMPLED).filter(pl.col("issue_time") < pl.col("target_time"))
    return leads["issue_time"].to_numpy(), leads["target_time"].to_numpy()


def _common_divisor(gaps: Ints) -> int:
    """The largest of the common gaps that divides nearly all, or else a unit that they share."""
    sizes, counts = np.unique(gaps, return_counts=True)
    common = sizes[np.argsort(-counts, kind="stable")[:10]].tolist()
    dividing = [size for size in common if np.mean(gaps % size == 0) >= _SHARE_ON_GRID]
    if dividing:
        return int(max(dividing))
    # A much smaller unit, or one that only a few gaps call for, comes from jitter.
    unit = math.gcd(*common)
    is_sparse = np.mean(gaps % common[0] == 0) < 0.75 and 31 * unit >= common[0]
    return unit if is_sparse else int(common[0])


def _largest_unit(count: int, units: dict[str, int]) -> Span:
    return next(Span(count // size, unit) for unit, size in units.items() if count % size == 0)
