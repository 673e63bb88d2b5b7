"""One function for each chart. Each gives None when it has too little data to draw."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from stream_eval.metrics import TOLERANCES, overlay_share
from stream_eval.outputs.report.figures import (
    ALARM,
    GREY,
    INK,
    Figure,
    Key,
    Pen,
    Spec,
    axis,
    plain,
    time_axis,
    values,
)
from stream_eval.outputs.report.view import View
from stream_eval.outputs.report.wording import percent
from stream_eval.tables import finish

_MOST_POINTS = 300
_MOST_MARKS = 50
_FORECASTS_AT_FIRST = 3
_BANDS = {"low": "Slow", "mid": "Medium", "high": "Fast"}
_DATA = {"hoverformat": ",.5~r"}
_SHARE = {"tickformat": "~%", "hoverformat": ".1%"}
_FLOOR = Key("Linear floor", Pen(INK, "dash", 1.5))


@dataclass(frozen=True)
class Charts:
    view: View
    keys: dict[str, Key]  # the models to draw, the best first

    def overlay(self) -> Figure | None:
        figure = Figure(
            axis("Tolerance (share of the series' range)", tickformat=".0%"),
            axis("Pairs within tolerance", range=[0, 1.02], **_SHARE),
        )
        points = [overlay_share(tolerance).name for tolerance in TOLERANCES]
        curves = finish(self.view.parts, ["model"], points).drop_nulls()
        for key, curve in self._by_model(curves):
            figure.line(key, pl.Series(curve.select(points).row(0)), pl.Series(TOLERANCES) / 100)
        # Good models fill the curve early, and would be a blur in the chart's corner.
        full = (t for t, p in zip(TOLERANCES, points, strict=True) if (curves[p] > 0.99).all())
        figure.x_axis["range"] = [0, max(10, next(full, 100)) / 100]
        return figure if figure.traces else None

    def forecast(self) -> Figure | None:
        actuals, forecasts = self.view.actuals, self.view.forecasts
        if actuals.is_empty():
            return None
        times, actual = actuals["time"], actuals["actual"]
        figure = Figure(time_axis(times), axis("Value (data units)", **_DATA), values(times))
        if span := next(iter(forecasts["range"].drop_nulls()), None):
            for tolerance, shade in ((50, "#ebedef"), (30, "#d9dce1"), (10, "#c9cdd4")):
                reach = span * tolerance / 200
                key = Key(f"{tolerance}% band", Pen(shade, width=10))
                figure.band(key, actual - reach, actual + reach)
        figure.line(Key("Actual", Pen(INK)), actual)
        for place, (key, rows) in enumerate(self._by_model(forecasts)):
            aligned = actuals.join(
                rows, left_on="time", right_on="target_time", how="left", maintain_order="left"
            )
            thin = Key(key.name, replace(key.pen, width=1.5), place < _FORECASTS_AT_FIRST)
            figure.line(thin, aligned["value"], connectgaps=True)
        return figure

    def error_by_horizon(self, step: str) -> Figure | None:
        parts = self._horizon_parts(step)
        y_axis = axis("RMSE (data units)", rangemode="tozero", **_DATA)
        figure = self._horizon_lines(parts, "rmse", step, y_axis)
        floor = finish(parts, ["horizon"], ["linear_mse"])
        if self.view.floor is not None:
            series = self.view.scope.ranking.filter(step=step).select("series")
            floors = self.view.floor.join(series, on="series")
            floor = floors.group_by("horizon").agg(pl.col("linear_mse").mean())
        floor = floor.drop_nulls("linear_mse").sort("horizon")
        if floor.height:
            figure.line(_FLOOR, floor["linear_mse"].sqrt(), floor["horizon"])
        return figure if figure.traces else None

    def skill_by_horizon(self, step: str) -> Figure | None:
        y_axis = axis("Skill against the seasonal baseline", **_SHARE)
        figure = self._horizon_lines(self._horizon_parts(step), "skill", step, y_axis)
        figure.rule(0)
        return figure if figure.traces else None

    def distribution(self) -> Figure | None:
        figure = Figure(
            axis("Forecast − actual (data units)", zeroline=True, **_DATA),
            axis("Share of pairs", rangemode="tozero", **_SHARE),
        )
        for key, bins in self._by_model(self.view.histogram):
            centres = (bins["low"] + bins["high"]) / 2
            figure.line(key, bins["n"] / bins["n"].sum(), centres)
            figure.traces[-1]["line"]["shape"] = "hvh"
        return figure if figure.traces else None

    def scp(self) -> Figure | None:
        history = self.view.scp_history.drop_nulls("scp").sort("time")
        if history.is_empty():
            return None
        ticks, scp = pl.col("time").to_physical(), pl.col("scp")
        stretch = (ticks - ticks.min()) // ((ticks.max() - ticks.min()) // _MOST_POINTS + 1)
        curve = history.group_by(stretch.alias("stretch"), maintain_order=True).agg(
            pl.col("time").last(), low=scp.quantile(0.1), mid=scp.median(), high=scp.quantile(0.9)
        )
        y_axis = axis("SCP (1 is fully predictable)", range=[-0.03, 1.03], hoverformat=".2f")
        figure = Figure(time_axis(curve["time"]), y_axis, values(curve["time"]))
        if self.view.scope.series is None:
            figure.band(
                Key("Middle 80% of series", Pen("#ebedef", width=10)), curve["low"], curve["high"]
            )
        figure.line(
            Key("SCP" if self.view.scope.series else "Median series", Pen(INK)), curve["mid"]
        )
        for (name,), rows in self.view.harder.group_by("series", maintain_order=True):
            rows = rows.gather_every(rows.height // _MOST_POINTS + 1)
            figure.line(Key(f"{name} (alarmed)", Pen(ALARM, width=1.5)), rows["scp"], rows["time"])
        self._mark_alarms(figure, history["time"])
        return figure

    def lur(self) -> Figure | None:
        table = self.view.predictability
        shares = table.select(pl.col(f"share_{band}").mean() for band in _BANDS).row(0)
        labels = [
            f"{word} ({band})" + ("" if share is None else f"<br>{percent(share)} of<br>variance")
            for (band, word), share in zip(_BANDS.items(), shares, strict=True)
        ]
        figure = Figure(
            axis("Frequency band", type="category", tickangle=0),
            axis("LUR (1 uses all the linear structure)", hoverformat=".2f"),
            labels,
        )
        for key, rows in self._by_model(table.drop_nulls("lur")):
            medians = pl.Series([rows[f"lur_{band}"].median() for band in _BANDS], dtype=pl.Float64)
            pattern = {"solid": "", "dot": ".", "dashdot": "/"}[key.pen.dash]
            marker = {"color": key.pen.colour, "pattern": {"shape": pattern}}
            label = {"texttemplate": "%{y:.1f}", "textposition": "outside", "cliponaxis": False}
            figure.add(key, {"type": "bar", "y": values(medians), "marker": marker, **label})
        figure.rule(1)
        return figure if figure.traces else None

    def _by_model(self, frame: pl.DataFrame) -> Iterator[tuple[Key, pl.DataFrame]]:
        for model, key in self.keys.items():
            if (rows := frame.filter(pl.col("model") == model)).height:
                yield key, rows

    def _horizon_parts(self, step: str) -> pl.DataFrame:
        """The parts at one step, with neighbouring horizons pooled if there are very many."""
        parts = self.view.parts.drop_nulls("horizon")
        if "step" in parts.columns:
            parts = parts.filter(step=step)
        horizon = pl.col("horizon")
        pool = (horizon.rank("dense") - 1) // (horizon.n_unique() // (_MOST_POINTS + 1) + 1)
        return parts.with_columns(horizon.max().over(pool))

    def _horizon_lines(self, parts: pl.DataFrame, metric: str, step: str, y_axis: Spec) -> Figure:
        x_axis = axis("Horizon (steps" + (")" if step.isdigit() else f" of {step})"))
        if 0 < parts["horizon"].n_unique() <= 8:
            x_axis["tickvals"] = values(parts["horizon"].unique())
        figure = Figure(x_axis, y_axis)
        scores = finish(parts, ["model", "horizon"], [metric]).drop_nulls(metric).sort("horizon")
        for key, rows in self._by_model(scores):
            figure.line(key, rows[metric], rows["horizon"])
        return figure

    def _mark_alarms(self, figure: Figure, times: pl.Series) -> None:
        # An alarm shortly before the window still explains what the window shows.
        since = times.head(1) - (times.tail(1) - times.head(1))
        recent = self.view.scope.alarms.filter(pl.col("time") >= since[0]).sort("time")
        for kind, name, pen in (
            ("predictability", "Alarm: data got harder", Pen(ALARM, "dash", 1.5)),
            ("model", "Alarm: model got worse", Pen(GREY, "dot", 1.5)),
        ):
            alarms = recent.filter(kind=kind).tail(_MOST_MARKS)
            who = alarms.select(pl.concat_str("series", "model", separator=", ", ignore_nulls=True))
            line = {"color": pen.colour, "dash": pen.dash, "width": pen.width}
            marks = [
                {"x": [time, time], "y": [0, 1], "mode": "lines", "line": line}
                | {"hoverinfo": "name+text", "text": plain(text)}
                for time, text in zip(values(alarms["time"]), who.to_series(), strict=True)
            ]
            if marks:
                figure.add(Key(name, pen), *marks)
