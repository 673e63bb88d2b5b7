"""Run files through the engine, and account for every row of them."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from stream_eval.cli.progress import progress
from stream_eval.cli.results import tell, write_file
from stream_eval.engine import Engine
from stream_eval.errors import InputError
from stream_eval.inputs.diagnosis import ENOUGH, cautions, diagnose
from stream_eval.inputs.files import Loaded, read_files
from stream_eval.inputs.plans import listed
from stream_eval.inputs.zones import calendar_zone, needs_zone
from stream_eval.outputs.terminal import csv_rows
from stream_eval.records import Kind, Outcome
from stream_eval.settings import Settings
from stream_eval.tables import Tables

_APPLIED = (Outcome.ON_TIME, Outcome.LATE)


@dataclass
class Run:
    settings: Settings
    loaded: Loaded
    tables: Tables
    title: str
    records: Counter[tuple[Kind, Outcome]]
    notes: list[str]  # what a reader of the results should know

    def note(self, line: str) -> None:
        self.notes.append(line)
        tell(line)

    def explain_join(self) -> None:
        """Say how many predictions found an actual. This is free once scores have been read."""
        predictions, actuals = self.loaded.predictions, self.loaded.actuals
        if predictions is None:
            return
        window = "all" if "all" in self.tables.windows else self.tables.windows[0]
        counts = self.tables.scores("model", window=window, metrics=["n", "pending", "missing"])
        scored, unmatched = (
            int(counts["n"].sum()),
            int((counts["pending"] + counts["missing"]).sum()),
        )
        tell(f"scored: {scored:,} pairs; {unmatched:,} predictions have no actual")
        if actuals is None:
            causes = ["there are no actuals: give their file, or --map actual=COLUMN"]
        else:
            look = diagnose if scored <= ENOUGH * (scored + unmatched) else cautions
            causes = look(predictions, actuals, self.settings)
        for cause in causes:
            self.note(f"warning: {cause}")

    def write_report(self, path: Path, series: str | None) -> None:
        from stream_eval.outputs.report import gather, render

        with progress("Drawing"):
            report = gather(
                self.tables, title=self.title, records=self.records, notes=self.notes, series=series
            )
            page = render(report)
        write_file(path, page.encode())


def run_files(
    predictions: str | None,
    actuals: str | None,
    settings: Settings,
    series: str | None,
    skipped: Path | None,
) -> Run:
    """Read, score and settle. The summary goes to standard error, and unused rows to `skipped`."""
    with progress("Reading") as advance:
        loaded = read_files(predictions, actuals, settings, advance)
    settings = settings.model_copy(update={"step": settings.step or loaded.step})
    if loaded.zones and needs_zone(settings.step, settings):
        zone = calendar_zone(loaded.zones, settings.step, too_late="date" in loaded.clocks)
        settings = settings.model_copy(update={"timezone": zone})
        loaded.notes.append(f"time zone {zone}, from the type of the times")
    for note in loaded.notes:
        tell(f"inferred: {note}")
    with progress("Scoring"):
        engine = Engine(settings)
        records, not_applied = _apply(engine, loaded)
        engine.close()
    names = (Path(argument).name for argument in (predictions, actuals) if argument)
    run = Run(settings, loaded, Tables([engine]), " and ".join(names), records, [])

    unused = pl.concat([loaded.skipped, *not_applied])
    read = (f"{n:,} {kind}" for kind in ("predictions", "actuals") if (n := _count(records, kind)))
    tell(f"read: {' and '.join(read) or 'no records'} of {engine.series_count:,} series")
    for line in summarise_unused(unused):
        run.note(line)
    if revisions := _revisions(loaded, records):
        rule = "the greatest as_of, or else the last row, stands"
        run.note(f"revised: {revisions:,} actuals repeat a time; {rule}")
    if skipped:
        write_file(skipped, csv_rows(unused.sort("source", "row")))
    elif len(unused):
        tell("to list every such row, add --skipped FILE")
    if not records:
        raise InputError("there is no record to score")
    if series is not None and run.tables.status(series=series).is_empty():
        known = listed(run.tables.status()["series"])
        raise InputError(f"there is no series {series!r} among {known}")
    return run


def summarise_unused(rows: pl.DataFrame) -> list[str]:
    """A line for each reason, with its first case."""
    verdicts = {one.reason: "rejected" for one in Outcome if one.verdict == "rejected"}
    verdicts |= {Outcome.DUPLICATE.reason: "repeated", Outcome.SUPERSEDED.reason: "repeated"}
    firsts = rows.group_by("reason", maintain_order=True).agg(pl.len(), pl.all().first())
    return [
        f"{verdicts.get(reason, 'skipped')}: {count:,} {reason}, "
        f"first in row {row} of {Path(source).name} ({detail})"
        for reason, count, source, row, detail in firsts.iter_rows()
    ]


def _apply(
    engine: Engine, loaded: Loaded
) -> tuple[Counter[tuple[Kind, Outcome]], list[pl.DataFrame]]:
    """The number of records with each outcome, and the rows of those that changed nothing."""
    frames: dict[Kind, pl.DataFrame | None] = {
        "predictions": loaded.predictions,
        "actuals": loaded.actuals,
    }
    records: Counter[tuple[Kind, Outcome]] = Counter()
    not_applied = []
    for (kind, frame), outcomes in zip(frames.items(), engine.apply(*frames.values()), strict=True):
        for outcome in Outcome:
            marks = outcomes == outcome.value
            if frame is None or not marks.any():
                continue
            records[kind, outcome] = int(np.count_nonzero(marks))
            if outcome not in _APPLIED:
                why = {"reason": pl.lit(outcome.reason), "detail": pl.lit(engine.explain(outcome))}
                rows = frame.select("source", "row").filter(marks)
                not_applied.append(rows.cast({"source": pl.String}).with_columns(**why))
    return records, not_applied


def _count(records: Counter[tuple[Kind, Outcome]], kind: str) -> int:
    return sum(count for (of_kind, _), count in records.items() if of_kind == kind)


def _revisions(loaded: Loaded, records: Counter[tuple[Kind, Outcome]]) -> int:
    if loaded.actuals is None:
        return 0
    applied = sum(records["actuals", outcome] for outcome in _APPLIED)
    return max(0, applied - loaded.actuals.n_unique(["series", "time"]))
