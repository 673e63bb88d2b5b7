"""The findings that a report opens with: who wins where, and how far to trust that."""

from collections import Counter
from dataclasses import dataclass

import polars as pl

from stream_eval.outputs.report.listings import pooled
from stream_eval.outputs.report.view import View
from stream_eval.outputs.report.wording import count, listing, number, ranges
from stream_eval.records import DEFAULT_MODEL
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


def wins(parts: pl.DataFrame) -> list[Win]:
    """From parts by model and horizon, in the order of each win's first horizon."""
    if "step" not in parts.columns:
        parts = parts.with_columns(step=pl.lit(None, pl.String))
    # With no issue time, the naive baseline sees the actual just before the target. A day-ahead
    # forecast did not, so the two are not compared.
    parts = parts.with_columns(pl.col("naive_error") * pl.col("horizon").is_not_null())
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
    best = best.with_row_index("win").with_columns(pl.col("win").min().over(alike))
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


def summary(view: View, found: list[Win]) -> list[str]:
    """The verdict's first lines."""
    if view.parts.is_empty():
        return ["There are no predictions to score in this window.", *_predictability(view)]
    if not found:
        by_wis = finish(view.parts, ["model"], ["wis"]).drop_nulls().sort("wis", "model")
        if by_wis.height:
            model, wis = by_wis.row(0)
            return [f"{model} has the lowest WIS, {number(wis)}.", "There are no point forecasts."]
        return ["No prediction in this window has met its actual."]
    models = view.parts.filter(pl.col("n") > 0)["model"].unique()
    if len(models) == 1:
        return [_against_baselines(found, "The model" if DEFAULT_MODEL in models else models[0])]
    alone = len({win.model for win in found}) == 1 and not any(win.tied_with for win in found)
    return [_leaders(found), _against_baselines(found, "It" if alone else "The winner")]


def _predictability(view: View) -> list[str]:
    typical = view.scp_history.select(pl.col("scp").median()).item()
    if typical is None:
        return []
    return [f"The data's median predictability (SCP) is {typical:.2f}, on a scale of 0 to 1."]


def _leaders(found: list[Win]) -> str:
    won = Counter(
        model for win in found for model in (win.model, *win.tied_with) for _ in win.horizons
    )
    most, total = max(won.values()), sum(len(win.horizons) for win in found)
    leaders = [model for model in won if won[model] == most]
    verb = "has" if len(leaders) == 1 else "share" if most == total else "each have"
    return f"{listing(leaders)} {verb} the lowest error{_at(most, total)}."


def _against_baselines(found: list[Win], subject: str) -> str:
    outcomes = {}
    for name, metric in (("seasonal", "skill"), ("naive", "skill_naive")):
        skills = [getattr(win, metric) for win in found for _ in win.horizons]
        if beaten := [skill > 0 for skill in skills if skill is not None]:
            where = _at(sum(beaten), len(beaten)) if any(beaten) else ""
            outcomes[name] = ("beats" if any(beaten) else "does not beat", where)
    if not outcomes:
        return f"{subject} cannot be compared with a baseline yet."
    if len(outcomes) == 2 and outcomes["seasonal"] == outcomes["naive"]:
        verb, where = outcomes["naive"]
        return (
            f"{subject} {verb} {'both baselines' if verb == 'beats' else 'either baseline'}{where}."
        )
    clauses = (f"{verb} the {name} baseline{where}" for name, (verb, where) in outcomes.items())
    return f"{subject} {', and '.join(clauses)}."


def _at(some: int, horizons: int) -> str:
    if horizons == 1:
        return ""
    return " at every horizon" if some == horizons else f" at {some:,} of {horizons:,} horizons"


def series_won(view: View) -> list[tuple[str, int]]:
    """On how many series each model is best. Unlike a pooled MAE, this ignores their size."""
    best = view.scope.ranking["model"].drop_nulls()
    return best.value_counts().sort("count", "model", descending=[True, False]).rows()


def caveats(view: View) -> list[str]:
    """What the page leaves out, and why the models' errors may not be comparable."""
    found = []
    if view.scope.partial:
        found.append("Series that are set to other windows are left out of these scores.")
    if view.skipped:
        found.append(
            f"Too many pairs to read while ingesting ({listing(view.skipped)}): they are not in "
            "the forecast chart, the error distribution, the slices and the check that models "
            "cover the same targets. A shorter window shows them."
        )
    scored = view.scope.scores.filter(pl.col("n") > 0)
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
    scores = shared.group_by("model").agg(pl.col("n").sum(), pooled("mae"))
    best = scores.drop_nulls("mae").sort("mae", "model")
    if best.is_empty():
        return "They have no pair in common."
    model, n, mae = best.row(0)
    return f"On the {count(n, 'pair')} that all share, {model} is best with MAE {number(mae)}."
