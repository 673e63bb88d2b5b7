"""The findings that a report opens with: who wins where, and how far to trust that."""

from dataclasses import dataclass

import polars as pl

from stream_eval.outputs.report.view import View
from stream_eval.outputs.report.wording import count, listing, number, ranges
from stream_eval.tables import finish

_METRICS = ("n", "mae", "skill", "skill_naive")
_SHOWN_RANGES = 12


@dataclass(frozen=True)
class Win:
    """The horizons at which one model has the lowest MAE and fares alike against the baselines."""

    model: str
    tied_with: list[str]
    horizons: list[int | None]
    step: str | None  # only in a fleet of several steps
    n: int
    mae: float
    skill: float | None
    skill_naive: float | None

    @property
    def where(self) -> str:
        known = [horizon for horizon in self.horizons if horizon is not None]
        noun = "Horizon" if len(known) == 1 else "Horizons"
        text = f"{noun} {listing(ranges(known), _SHOWN_RANGES)}" if known else "No issue time"
        return f"{text} at step {self.step}" if self.step else text

    @property
    def beats_baselines(self) -> bool | None:
        skills = [skill for skill in (self.skill, self.skill_naive) if skill is not None]
        return min(skills) > 0 if skills else None


def wins(parts: pl.DataFrame) -> list[Win]:
    """From parts by model and horizon, in the order of each win's first horizon."""
    if "step" not in parts.columns:
        parts = parts.with_columns(step=pl.lit(None, pl.String))
    place = ["step", "horizon"]
    best = (
        finish(parts, [*place, "model"], _METRICS)
        .filter(pl.col("mae") <= pl.col("mae").min().over(place) * (1 + 1e-9))
        .sort(*place, "model")
        .with_columns(tied_with=pl.col("model").slice(1).implode().over(place))
        .unique(place, keep="first", maintain_order=True)
        .with_columns(pl.col("skill", "skill_naive").sign())
    )
    alike = ["step", "model", "tied_with", "skill", "skill_naive", pl.col("horizon").is_null()]
    best = best.with_columns(win=pl.int_range(pl.len()).min().over(alike))
    chosen = parts.join(best.select(*place, "model", "win"), on=[*place, "model"], nulls_equal=True)
    return [
        Win(**win)
        for win in best.group_by("win")
        .agg(pl.col("step", "model", "tied_with").first(), horizons="horizon")
        .join(finish(chosen, ["win"], _METRICS).select("win", *_METRICS), on="win")
        .sort("win")
        .drop("win")
        .iter_rows(named=True)
    ]


def headline(found: list[Win]) -> str:
    """Which model wins the most horizons."""
    won: dict[str, int] = {}
    for win in found:
        for model in (win.model, *win.tied_with):
            won[model] = won.get(model, 0) + len(win.horizons)
    total = sum(len(win.horizons) for win in found)
    leaders = [model for model in won if won[model] == max(won.values())]
    names, each = listing(leaders), won[leaders[0]] < total and len(leaders) > 1
    verb = "has" if len(leaders) == 1 else "each have" if each else "share"
    return f"{names} {verb} the lowest error{_share(won[leaders[0]], total)}."


def baseline_verdict(found: list[Win], subject: str) -> str:
    compared = [win for win in found if win.beats_baselines is not None]
    if not compared:
        return "There are too few past actuals to compare with a baseline."
    total = sum(len(win.horizons) for win in compared)
    lost = sum(len(win.horizons) for win in compared if not win.beats_baselines)
    if lost:
        return f"{subject} is no better than a simple baseline{_share(lost, total)}."
    both = all(None not in (win.skill, win.skill_naive) for win in compared)
    return f"{subject} beats {'both baselines' if both else 'the baseline'}{_share(total, total)}."


def _share(some: int, horizons: int) -> str:
    if horizons == 1:
        return ""
    return " at every horizon" if some == horizons else f" at {some:,} of {horizons:,} horizons"


def summary(view: View, found: list[Win]) -> list[str]:
    """The verdict's first lines."""
    if not found:
        if view.parts.is_empty():
            return ["There are no predictions to score in this window."]
        return ["No prediction in this window has met its actual."]
    models = view.scores.filter(pl.col("n") > 0)["model"].unique()
    if len(models) == 1:
        return [baseline_verdict(found, models[0])]
    alone = len({win.model for win in found}) == 1 and not any(win.tied_with for win in found)
    return [headline(found), baseline_verdict(found, "It" if alone else "The best model")]


def caveats(view: View) -> list[str]:
    """Why the models' errors may not be comparable."""
    found = []
    scored = view.scores.filter(pl.col("n") > 0)
    everywhere = scored["series"].n_unique()
    partial = scored["model"].value_counts().filter(pl.col("count") < everywhere)["model"].sort()
    if len(partial):
        found.append(
            f"Models cover different series ({listing(partial.to_list())}: not all "
            f"{everywhere:,}), so a lower error may only mean smaller or easier series. "
            "Compare them on one series."
        )
    if view.shared is not None:
        found.append(
            f"Models cover different targets ({listing(view.uneven)}: fewer than another model), "
            f"so a lower error may only mean easier targets. {_on_shared_pairs(view.shared)} "
            f"{view.sample_note}"
        )
    return found


def _on_shared_pairs(shared: pl.DataFrame) -> str:
    pooled = shared.group_by("model").agg(
        pl.col("n").sum(), mae=(pl.col("mae") * pl.col("n")).sum() / pl.col("n").sum()
    )
    best = pooled.filter(pl.col("n") > 0).sort("mae", "model")
    if best.is_empty():
        return "They have no pair in common."
    model, n, mae = best.row(0)
    return f"On the {count(n, 'pair')} that all share, {model} is best with MAE {number(mae)}."
