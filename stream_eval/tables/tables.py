"""The one reader of engines, behind the Python API, the commands, HTTP, Prometheus and reports."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np
import polars as pl

from stream_eval.engine import Engine
from stream_eval.engine.frames import labels_of
from stream_eval.errors import InputError
from stream_eval.metrics import TOLERANCES, overlay_share
from stream_eval.settings import Settings
from stream_eval.tables import listings, scores, spectra
from stream_eval.tables.finishing import in_order, is_metric, is_part
from stream_eval.tables.rollup import TRACK_KEYS, View, Wanted
from stream_eval.tables.sharing import models_with_gaps
from stream_eval.tables.slice_keys import SLICES

Names: TypeAlias = str | Sequence[str]

BUILT_IN_KEYS = (*TRACK_KEYS, *scores.VIEW_KEYS, *SLICES)
# Columns of our own tables, and what polars takes for a pattern.
_UNUSABLE_LABEL = re.compile(r"horizon_(min|mean|max)|tolerance|share|\*|\^.*\$", re.DOTALL)


class Tables:
    """A view of engines that hold different series under the same settings.

    Every method takes `series`, one name or several, and most take `window`, one of `windows`.
    Where several steps or windows remain, a column tells them apart.
    """

    def __init__(self, engines: Sequence[Engine]) -> None:
        self.settings = engines[0].settings if engines else None
        self.state_bytes = sum(engine.state_bytes for engine in engines)
        # With no engine, an empty one gives every table its columns.
        engines = engines or [Engine(Settings(step="1h"))]
        self._shards = [shard for engine in engines for shard in engine.shards]

    @property
    def windows(self) -> list[str]:
        shards = [shard for shard in self._shards if len(shard.store.names)] or self._shards
        return list(
            dict.fromkeys(label for shard in shards[::-1] for label in shard.profile.windows)
        )

    @cached_property
    def label_names(self) -> set[str]:
        stores = [shard.store for shard in self._shards]
        return {
            name
            for store in stores
            for each in store.labels.table.ids()
            for name in labels_of(store, each)
        }

    def scores(
        self,
        by: Names = ("model", "horizon"),
        *,
        window: str | None = None,
        series: Names | None = None,
        metrics: Names | None = None,
        common: bool = False,
    ) -> pl.DataFrame:
        """Metrics by group. With `common`, only on the pairs that all models of a series share."""
        views = self._views(window, series)
        names = None if metrics is None else _split(metrics)
        return scores.scores(views, self._keys(by, views), names, common)

    def parts(
        self, by: Names, *, window: str | None = None, series: Names | None = None
    ) -> pl.DataFrame:
        """The sums that metrics are made of, by group."""
        views = self._views(window, series)
        keys = self._keys(by, views)
        return in_order(scores.parts(views, keys, Wanted(with_curve=True)), keys)

    def overlay_curve(
        self, by: Names = ("model",), *, window: str | None = None, series: Names | None = None
    ) -> pl.DataFrame:
        """The share of pairs within each tolerance, a fraction of the series' range."""
        views = self._views(window, series)
        keys = self._keys(by, views)
        points = {overlay_share(percent).name: percent / 100 for percent in TOLERANCES}
        wide = scores.scores(views, keys, list(points), common=False)
        long = wide.unpivot(list(points), index=keys, variable_name="tolerance", value_name="share")
        return long.with_columns(
            pl.col("tolerance").replace_strict(points, return_dtype=pl.Float64)
        ).sort(*keys, "tolerance")

    def error_histogram(
        self, *, window: str | None = None, series: Names | None = None, bins: int = 40
    ) -> pl.DataFrame:
        views = self._views(window, series, one_window=True)
        return listings.histogram(pl.concat(map(listings.errors, views)), bins)

    def uneven_coverage(
        self, *, window: str | None = None, series: Names | None = None
    ) -> list[str]:
        """The models that lack pairs which another model of the same series has."""
        return sorted(
            {name for view in self._views(window, series) for name in models_with_gaps(view)}
        )

    def predictability(
        self, *, window: str | None = None, series: Names | None = None
    ) -> pl.DataFrame:
        """Each series' latest SCP, and each of its models' LUR over the window."""
        views = self._views(window, series, settled=True)
        return self._collect(views, spectra.predictability, "series", "model")

    def scp_history(
        self, *, window: str | None = None, series: Names | None = None
    ) -> pl.DataFrame:
        return self._collect(self._views(window, series), spectra.scp_history, "series", "time")

    def horizon_curve(
        self, horizons: Sequence[int], *, series: Names | None = None
    ) -> pl.DataFrame:
        """The linear floor at any horizons; it needs no predictions."""
        views = self._views(None, series, one_window=True)
        return pl.concat(spectra.horizon_curve(view, horizons) for view in views).sort(
            "series", "horizon"
        )

    def alarms(self, *, series: Names | None = None) -> pl.DataFrame:
        views = self._views(None, series, one_window=True, settled=True)
        return pl.concat(map(spectra.alarms, views)).sort("time", "series", "model")

    def status(self, *, series: Names | None = None, now: int | None = None) -> pl.DataFrame:
        """Each series' progress. `now`, in microseconds, tells which are overdue."""
        views = self._views(None, series, one_window=True, settled=True)
        return pl.concat(spectra.status(view, now) for view in views).sort("series")

    def pairs(self, *, window: str | None = None, series: Names | None = None) -> pl.DataFrame:
        """Every prediction in the window or ahead of it, with its actual if there is one."""
        order = ("series", "model", "target_time", "issue_time")
        return self._collect(self._views(window, series), listings.pairs, *order)

    def actuals(self, *, window: str | None = None, series: Names | None = None) -> pl.DataFrame:
        return self._collect(self._views(window, series), listings.actuals, "series", "time")

    def samples(self, limit: int = 20_000) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Some retained predictions and actuals of each engine, to diagnose a failing join."""
        views = self._views(None, None, one_window=True)
        predictions, actuals = zip(*(listings.sample(view, limit) for view in views), strict=True)
        return pl.concat(predictions), pl.concat(actuals)

    def _views(
        self,
        window: str | None,
        series: Names | None,
        *,
        one_window: bool = False,
        settled: bool = False,
    ) -> list[View]:
        """A view for each shard and window with something to show; at least one."""
        views = []
        for shard in self._shards:
            if settled:
                shard.settle()
            chosen = None
            if series is not None:
                ids = shard.store.names.look_up([series] if isinstance(series, str) else series)
                chosen = np.unique(ids[ids >= 0])
            labels = [
                label for label in shard.profile.windows if window is None or label == str(window)
            ]
            views += [View(shard, label, chosen) for label in labels[: 1 if one_window else None]]
        if not views and self.settings:
            raise InputError(f"unknown window {window!r}; there is {', '.join(self.windows)}")
        shard = self._shards[-1]
        empty = View(shard, next(iter(shard.profile.windows)), np.empty(0, dtype=np.int64))
        return [view for view in views if len(view.series)] or [empty]

    def _keys(self, by: Names, views: Sequence[View]) -> list[str]:
        keys = _split(by)
        listed = self.settings.prometheus.labels if self.settings else keys
        for name in keys:
            if name not in BUILT_IN_KEYS and name not in listed and name not in self.label_names:
                known = ", ".join([*BUILT_IN_KEYS, *sorted(self.label_names)])
                raise InputError(f"cannot group by {name!r}; there are {known}")
            if is_metric(name) or is_part(name) or _UNUSABLE_LABEL.fullmatch(name):
                raise InputError(f"cannot group by the label {name!r}: that name has another use")
        countries = (shard.profile.settings.country for shard in self._shards)
        if "holiday" in keys and self.settings and not any(countries):
            raise InputError("grouping by holiday needs the setting 'country', such as DE")
        return keys + [name for name in _differing(views) if name not in keys]

    @staticmethod
    def _collect(
        views: Sequence[View], table: Callable[[View], pl.DataFrame], *order: str
    ) -> pl.DataFrame:
        if "window" not in _differing(views):
            return pl.concat(map(table, views)).sort(order)
        frames = (
            table(view).insert_column(2, pl.lit(view.window).alias("window")) for view in views
        )
        return pl.concat(frames).sort("window", *order)


def _differing(views: Sequence[View]) -> list[str]:
    return [name for name in scores.VIEW_KEYS if len({view.labels[name] for view in views}) > 1]


def _split(names: Names) -> list[str]:
    listed = names.split(",") if isinstance(names, str) else names
    return list(dict.fromkeys(name.strip() for name in listed if name.strip()))
