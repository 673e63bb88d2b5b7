"""Choose what a report shows: which window, which series first, and which get a page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import polars as pl

from stream_eval.outputs.report.view import View, read_view
from stream_eval.records import Kind, Outcome
from stream_eval.tables import Tables
from stream_eval.timegrid import SECOND

DETAILED_SERIES = 12

# How many pairs the sections that visit each one may read. A live page holds up ingestion.
LIVE_SAMPLE = 100_000
FILE_SAMPLE = 1_000_000


@dataclass(frozen=True)
class Report:
    title: str
    live: bool
    made: datetime
    records: Mapping[tuple[Kind, Outcome], int]
    notes: tuple[str, ...]
    windows: tuple[str, ...]
    window: str | None = None
    models: tuple[str, ...] = ()  # of the whole fleet, so that each keeps its colour
    views: tuple[View, ...] = ()  # the page opens on the first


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
    made, windows = datetime.now(UTC), tuple(tables.windows)
    report = Report(title, live, made, dict(records), tuple(notes), windows)
    status = tables.status(now=int(made.timestamp() * SECOND) if live else None)
    if status.is_empty():
        return report
    if window not in (None, *windows):
        notes = (f"There is no window “{window}”, so this page shows “{windows[0]}”.", *notes)
    if series is not None and series not in status["series"]:
        notes, series = (f"There is no series named “{series}”.", *notes), None
    window = window if window in windows else windows[0]

    scores = tables.scores(
        ("series", "model"), window=window, metrics=("n", "mae", "overlay_dx", "skill")
    )
    alarms = tables.alarms()
    ranking = _worst_first(status, scores, alarms)

    def view(name: str | None) -> View:
        frames = [ranking, scores, alarms]
        if name is not None:
            frames = [frame.filter(pl.col("series") == name) for frame in frames]
        sample = _sample(frames[0], LIVE_SAMPLE if live else FILE_SAMPLE)
        return read_view(tables, window, name, sample, *frames)

    views = tuple(map(view, _pages(ranking["series"], series, live)))
    models = tuple(scores["model"].unique().sort())
    return replace(report, notes=tuple(notes), window=window, models=models, views=views)


def _pages(worst_first: pl.Series, asked_for: str | None, live: bool) -> list[str | None]:
    """The series that get a view, None being the fleet. A live page fetches others on demand."""
    if len(worst_first) == 1:
        return [worst_first[0]]
    others = [] if live else [None, *worst_first.head(DETAILED_SERIES)]
    return list(dict.fromkeys([asked_for, *others]))


def _worst_first(status: pl.DataFrame, scores: pl.DataFrame, alarms: pl.DataFrame) -> pl.DataFrame:
    """Each series with its best model's scores. overlay_dx compares series of any size."""
    best = scores.drop_nulls("mae").sort("mae", "model").unique("series", keep="first")
    causes = alarms.group_by("series").agg(
        alarms=pl.col("kind").filter("active").unique().sort(), ever_alarmed=pl.lit(True)
    )
    return (
        status.join(best.drop("step", "window", strict=False), on="series", how="left")
        .join(causes, on="series", how="left")
        .sort(
            pl.col("alarms").list.len().fill_null(0) == 0,
            "ever_alarmed",
            "overlay_dx",
            "series",
            nulls_last=True,
        )
    )


def _sample(ranking: pl.DataFrame, pairs: int) -> list[str]:
    """As many series as fit, at least one, drawn alike at each refresh and blind to scores."""
    drawn = ranking.sort(pl.col("predictions") == 0, pl.col("series").hash())
    # Spectra make a series cost something even when it has no pairs.
    cost = drawn["predictions"].clip(lower_bound=1000).cum_sum()
    return drawn["series"].head(max(1, int((cost <= pairs).sum()))).to_list()
