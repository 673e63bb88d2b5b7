"""Condense the predictability tables to what fits a terminal."""

import polars as pl

_BARS = "▁▂▃▄▅▆▇█"
_TREND_WIDTH = 24
_CAUSES = {"predictability": "data got harder", "model": "model got worse"}


def overview(
    latest: pl.DataFrame, history: pl.DataFrame, horizons: pl.DataFrame, alarms: pl.DataFrame
) -> list[tuple[str, pl.DataFrame]]:
    """Headings, each with its table."""
    keys: list[str] = [name for name in ("series", "window") if name in latest.columns]
    scp = latest.select(*keys, "scp", "coherence", "mse_lb").unique(keys, maintain_order=True)
    scp = scp.join(_trends(history, keys), on=keys, how="left", maintain_order="left")
    steps = horizons.with_columns(horizon=pl.format("h={}", "horizon"))
    sections = [
        ("SCP: the latest block, and over time (0 is noise, 1 is fully predictable)", scp),
        (
            "horizon_scp: the share of variance that a linear forecast can explain",
            steps.pivot("horizon", index="series", values="horizon_scp"),
        ),
    ]
    models = latest.drop_nulls("model")
    if models["lur"].count():
        lur = models.select(*keys, "model", "instances", "lur", "lur_low", "lur_mid", "lur_high")
        sections.append(("LUR: the share of the linear structure that each model uses", lur))
    elif len(models):
        need = (
            "LUR needs 16 or more consecutive targets of one issue time, and as many actuals before"
        )
        sections.append((need, pl.DataFrame()))
    causes = alarms.with_columns(pl.col("kind").replace(_CAUSES)).rename({"kind": "cause"})
    return [*sections, ("Alarms" if len(alarms) else "No alarms", causes)]


def _trends(history: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """Each series' mean SCP, and its course as a row of bars on a scale of 0 to 1."""
    history = history.drop_nulls("scp")
    slot = (pl.int_range(pl.len()) * _TREND_WIDTH // pl.len()).over(keys)
    slots = history.group_by(*keys, slot.alias("slot"), maintain_order=True).agg(pl.mean("scp"))
    height = (pl.col("scp") * len(_BARS)).cast(pl.Int64).clip(0, len(_BARS) - 1)
    bars = slots.group_by(keys).agg(over_time=pl.lit(_BARS).str.slice(height, 1).str.join())
    return history.group_by(keys).agg(mean_scp=pl.mean("scp")).join(bars, on=keys)
