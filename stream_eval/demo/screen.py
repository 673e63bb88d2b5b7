"""What the demo shows in the terminal."""

from collections.abc import Iterable
from itertools import islice

import polars as pl
from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from stream_eval.outputs.terminal import render_table
from stream_eval.service.worker import Worker

_METRICS = ("n", "mae", "skill", "overlay_dx", "horizon_lur")
_HORIZONS = (1, 24)
_TICKS_PER_PRINT = 10  # without a terminal to redraw


def show(worker: Worker, url: str, ticks: Iterable[None]) -> None:
    """Draw the state now, and again as time ticks."""
    console = Console(highlight=False)
    console.print(
        f"Live page  {url}/\nPrometheus {url}/metrics\nCtrl-C stops the demo.\n", markup=False
    )
    if console.is_terminal:
        with Live(_picture(worker), console=console, auto_refresh=False) as live:
            for _ in ticks:
                live.update(_picture(worker), refresh=True)
    else:
        console.print(_picture(worker))
        for _ in islice(ticks, _TICKS_PER_PRINT - 1, None, _TICKS_PER_PRINT):
            console.print("", _picture(worker))


def _picture(worker: Worker) -> Group:
    with worker.reading() as tables:
        clock = tables.status().select(pl.col("clock").max()).item()
        scores = tables.scores(metrics=_METRICS).filter(pl.col("horizon").is_in(_HORIZONS))
        predictability = tables.predictability()
        alarms = tables.alarms().filter("active")
    by_series = predictability.group_by("series", maintain_order=True).agg(
        pl.col("scp").first(), lur=pl.col("lur_used").sum() / pl.col("lur_available").sum()
    )
    return Group(
        Text(f"Simulated time {clock:%Y-%m-%d %H:%M}", style="bold"),
        *(
            Text(_sentence(**alarm), style="bold red")
            for alarm in alarms.drop("time", "active").to_dicts()
        ),
        render_table(scores.select("model", "horizon", *_METRICS)),
        render_table(by_series),
    )


def _sentence(series: str, model: str | None, kind: str, before: float, after: float) -> str:
    change = f"{before:.2f} to {after:.2f}"
    if kind == "predictability":
        return f"ALARM {series}: the data got harder (SCP {change})"
    return f"ALARM {series}: model {model} got worse (mse / mse_lb {change})"
