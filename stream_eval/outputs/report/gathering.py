"""Choose what a report shows: which window, which series first, and which get a page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl

from stream_eval.outputs.report.view import Scope, View, read_view
from stream_eval.records import Kind, Outcome
from stream_eval.settings import Settings
from stream_eval.tables import Tables
from stream_eval.timegrid import SECOND

DETAILED_SERIES = 12

# How many pairs the sections that visit each one may read. A sample holds whole series, and one
# that is larger still gets read, except by a live page past its limit: it would hold up ingestion.
LIVE_SAMPLE = 200_000
LIVE_LIMIT = 1_000_000
FILE_SAMPLE = 1_000_000


@dataclass(frozen=True)
class Report:
    title: str
    live: bool
    made: datetime
    records: Mapping[tuple[Kind, Outcome], int]
    notes: tuple[str, ...]
    models: tuple[str, ...]  # of the whole fleet, so that each keeps its colour
    views: tuple[View, ...]  # the page opens on the first


def gather(
    tables: Tables,
    *,
    title: str,
    records: Mapping[tuple[Kind, Outcome], int],
    notes: Sequence[str] = (),
    live: bool = False,
    series: str | None = None,
    window: str | None = None,
) -> Report:
    """Read all that a page needs. It opens on `series`, or else on the whole fleet."""
    made = datetime.now(UTC)
    status = tables.status(now=int(made.timestamp() * SECOND) if live else None)
    if window not in (None, *tables.windows):
        notes = (f"There is no window “{window}”.", *notes)
    if series is not None and series not in status["series"]:
        notes, series = (f"There is no series named “{series}”.", *notes), None

    def view(name: str | None) -> View:
        scope = _scope(tables, status, name, window)
        # The draw is the same at each refresh, and blind to the scores.
        drawn = scope.ranking.sort(pl.col("n").is_null(), pl.col("series").hash())
        sample = _as_many_as_fit(drawn, LIVE_SAMPLE if live else FILE_SAMPLE)
        too_long = scope.ranking.filter(pl.col("pairs") > LIVE_LIMIT)["series"] if live else ()
        return read_view(tables, scope, sample, frozenset(too_long))

    if status.height < 2:
        views = [view(name) for name in status["series"]]
    elif live:
        views = [view(series)]
    else:
        fleet = view(None)
        worst = _as_many_as_fit(fleet.scope.ranking.head(DETAILED_SERIES), 3 * FILE_SAMPLE)
        names = dict.fromkeys([series, None, *worst])
        views = [fleet if name is None else view(name) for name in names]
    models = tables.scores("model", metrics="n")["model"].unique().sort()
    return Report(title, live, made, dict(records), tuple(notes), tuple(models), tuple(views))


def _scope(tables: Tables, status: pl.DataFrame, series: str | None, window: str | None) -> Scope:
    settings, windows = tables.settings or Settings(), tables.windows
    overrides = [None, *range(len(settings.overrides))]
    if series is not None:
        status = status.filter(pl.col("series") == series)
        overrides = [settings.override_for(series)]
        windows = list(settings.with_override(overrides[0]).window)
    window = window if window is not None and window in windows else windows[0]
    partial = len(windows) > 1 and any(
        window not in settings.with_override(override).window for override in overrides
    )
    metrics = ("n", "mae", "overlay_dx", "skill")
    scores = tables.scores(("series", "model"), window=window, series=series, metrics=metrics)
    alarms = tables.alarms(series=series)
    ranking = _worst_first(status, scores, alarms)
    return Scope(series, window, windows, partial, ranking, scores, alarms)


def _worst_first(status: pl.DataFrame, scores: pl.DataFrame, alarms: pl.DataFrame) -> pl.DataFrame:
    """Each series with its best model's scores. overlay_dx compares series of any size."""
    best = (
        scores.with_columns(pairs=pl.col("n").sum().over("series"))
        .drop_nulls("mae")
        .sort("mae", "model")
        .unique("series", keep="first")
    )
    causes = alarms.group_by("series").agg(
        alarms=pl.col("kind").filter("active").unique().sort(), ever_alarmed=pl.lit(True)
    )
    quiet = pl.col("alarms").list.len().fill_null(0) == 0
    return (
        status.join(best.drop("step", strict=False), on="series", how="left")
        .join(causes, on="series", how="left")
        .sort(quiet, "ever_alarmed", "overlay_dx", "series", nulls_last=True)
    )


def _as_many_as_fit(ranking: pl.DataFrame, pairs: int) -> list[str]:
    """The first series, at least one. Spectra make each cost something even with no pairs."""
    cost = ranking.select(pl.max_horizontal("pairs", "actuals", 1000).cum_sum()).to_series()
    return ranking["series"].head(max(1, int((cost <= pairs).sum()))).to_list()
