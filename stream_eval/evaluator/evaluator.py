"""`Evaluator`, the library's front door."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from stream_eval.engine.frames import time_type
from stream_eval.evaluator.inbox import Inbox
from stream_eval.inputs.diagnosis import diagnose
from stream_eval.inputs.wording import as_keywords
from stream_eval.settings import Settings, load_settings, validate_settings
from stream_eval.tables import Tables


class Evaluator:
    """Scores forecasts against actuals that may come early, late, twice or revised.

    Keyword arguments are settings; `config` names a TOML file with more.

    >>> ev = Evaluator(step="1h", window="7d")
    >>> ev.add_predictions({"issue_time": "2026-03-01T10:00Z", "target_time": "2026-03-01T11:00Z",
    ...                     "values": [41.0, 44.0]})
    >>> ev.add_actuals({"time": "2026-03-01T11:00Z", "value": 40.0})
    >>> ev.scores(by="horizon", metrics=["n", "pending", "mae"]).rows()
    [(1, 1, 0, 1.0), (2, 0, 1, None)]
    """

    def __init__(self, config: Path | str | None = None, **settings: Any) -> None:
        given = {name: value for name, value in settings.items() if value is not None}
        self._inbox = Inbox(load_settings(config, given) if config else validate_settings(given))

    @property
    def settings(self) -> Settings:
        return self._inbox.settings

    def add_predictions(self, table: Any) -> None:
        """Add a polars, pandas or Arrow table, a list of dicts, or one dict."""
        if type(table) is dict:
            self._inbox.add_prediction(table)
        else:
            self._inbox.add_table(table, "predictions")

    def add_actuals(self, table: Any) -> None:
        """Add a table or dicts. The rows of one call count as having arrived together."""
        if type(table) is dict:
            self._inbox.add_actual(table)
        else:
            self._inbox.add_table(table, "actuals")

    def scores(
        self,
        by: str | Sequence[str] = ("model", "horizon"),
        *,
        window: str | None = None,
        series: str | Sequence[str] | None = None,
        metrics: str | Sequence[str] | None = None,
        common: bool = False,
    ) -> pl.DataFrame:
        """Metrics by group. With `common`, only on the pairs that all models of a series share.

        If few pairs are scored, `diagnose()` says why.
        """
        return self.tables.scores(by, window=window, series=series, metrics=metrics, common=common)

    def predictability(
        self, *, window: str | None = None, series: str | Sequence[str] | None = None
    ) -> pl.DataFrame:
        """Each series' latest SCP, and each of its models' LUR over the window."""
        return self.tables.predictability(window=window, series=series)

    def alarms(self, *, series: str | Sequence[str] | None = None) -> pl.DataFrame:
        """When the data got harder (kind "predictability") or a model got worse ("model")."""
        return self.tables.alarms(series=series)

    def diagnose(self) -> list[str]:
        """Why few or no predictions find an actual, one sentence each; empty if most do."""
        return list(map(as_keywords, diagnose(*self.tables.samples(), self.settings)))

    @property
    def tables(self) -> Tables:
        """Every other table, current with all records added so far."""
        self._inbox.flush()
        return Tables([self._inbox.engine])

    def close(self) -> None:
        """Declare that nothing more will come, so that every target is settled."""
        self._inbox.flush()
        self._inbox.engine.close()

    def counts(self) -> pl.DataFrame:
        """How many records were accepted, were duplicates, empty or rejected, by reason."""
        self._inbox.flush()
        return self._inbox.account.counts()

    def rejected(self) -> pl.DataFrame:
        """The latest 100,000 rejected or empty records, each with its reason."""
        self._inbox.flush()
        return self._inbox.account.rejected(time_type(self.settings))
