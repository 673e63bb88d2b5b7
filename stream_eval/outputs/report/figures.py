"""Plotly figures as plain data, and the one colour that each model has everywhere."""

import html
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import polars as pl

Spec: TypeAlias = dict[str, Any]

# Okabe and Ito's palette first, which readers with colour blindness can tell apart.
COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"),
    *("#d55e00", "#332288", "#999933", "#882255", "#8c6d46"),
)
_DASHES = ("solid", "dot", "dashdot")
INK, GREY, ALARM, BAND = "#1b2430", "#667085", "#b42318", "rgba(102, 112, 133, 0.13)"


@dataclass(frozen=True)
class Pen:
    colour: str
    dash: str = "solid"
    width: float = 2


def model_pens(models: Sequence[str]) -> dict[str, Pen]:
    """Once the colours run out, they repeat with another dash."""
    return {
        model: Pen(COLOURS[i % len(COLOURS)], _DASHES[i // len(COLOURS) % len(_DASHES)])
        for i, model in enumerate(models)
    }


@dataclass(frozen=True)
class Key:
    """An entry of a legend. Legends are HTML, since Plotly's do not wrap well on a phone."""

    name: str
    pen: Pen
    shown: bool = True


@dataclass
class Figure:
    x_axis: Spec
    y_axis: Spec
    x: list[Any] | None = None  # for the traces that have none of their own
    traces: list[Spec] = field(default_factory=list)
    legend: list[Key] = field(default_factory=list)
    layout: Spec = field(default_factory=dict)

    def add(self, key: Key, *traces: Spec) -> None:
        """Add traces that one entry of the legend shows and hides."""
        self.traces += [
            {"name": plain(key.name), "key": len(self.legend), **trace} for trace in traces
        ]
        self.legend.append(key)

    def line(self, key: Key, y: pl.Series, x: pl.Series | None = None, **extra: Any) -> None:
        trace = {
            "y": values(y),
            "mode": "lines+markers" if y.count() <= 8 else "lines",
            "line": {"color": key.pen.colour, "dash": key.pen.dash, "width": key.pen.width},
        }
        self.add(key, trace | ({} if x is None else {"x": values(x)}) | extra)

    def band(self, key: Key, low: pl.Series, high: pl.Series) -> None:
        edge = {"mode": "lines", "line": {"width": 0}, "hoverinfo": "skip"}
        fill = {"fill": "tonexty", "fillcolor": BAND}
        self.add(key, edge | {"y": values(low)}, edge | fill | {"y": values(high)})

    def rule(self, y: float) -> None:
        """A reference level, which the axis always includes."""
        line = {"color": GREY, "width": 1}
        rule = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": y, "y1": y, "line": line}
        self.layout["shapes"] = [rule]

    @property
    def spec(self) -> Spec:
        layout = {"xaxis": self.x_axis, "yaxis": self.y_axis, **self.layout}
        return {"x": self.x, "traces": self.traces, "layout": layout}


def axis(title: str, **options: Any) -> Spec:
    return {"title": {"text": title}, **options}


def time_axis(times: pl.Series) -> Spec:
    if isinstance(times.dtype, pl.Datetime):
        return axis(f"Time ({times.dtype.time_zone})", type="date")
    return axis("Step", tickformat="d")


def plain(text: str) -> str:
    """Text in which Plotly finds no tag, template or formula.

    >>> plain("<b>%{x}$")
    '&lt;b&gt;&#37;{x}&#36;'
    """
    return html.escape(text, quote=False).replace("%", "&#37;").replace("$", "&#36;")


def values(column: pl.Series) -> list[Any]:
    """A column for JSON: times on the local clock, and no more digits than a chart can use."""
    if column.dtype.is_temporal():
        return column.dt.to_string("%F %T%.f").to_list()
    if column.dtype.is_float():
        numbers = column.fill_null(math.nan)
        return [float(f"{value:.9g}") if math.isfinite(value) else None for value in numbers]
    return column.to_list()
