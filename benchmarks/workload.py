"""A fleet of noisy daily cycles, forecast by one model."""

from dataclasses import dataclass

import numpy as np
import polars as pl

HOUR_MS = 3_600_000
START_MS = 1_577_836_800_000  # 2020


@dataclass(frozen=True)
class Workload:
    series: int = 1000
    steps: int = 480
    horizons: int = 24
    issue_every: int = 1
    steps_per_batch: int = 1
    quantiles: int = 0
    revised: bool = False  # each actual again, a day later
    untidy: bool = False  # issue times that jitter, and 1% of the actuals missing

    @property
    def pairs(self):
        issued = np.arange(0, self.steps, self.issue_every)
        return self.series * int(np.minimum(self.steps - 1 - issued, self.horizons).sum())

    def batches(self):
        """Predictions and actuals, as they would arrive."""
        rng = np.random.default_rng(0)
        names = pl.Series([f"site-{number}" for number in range(self.series)])
        for first in range(0, self.steps, self.steps_per_batch):
            steps = np.arange(first, min(first + self.steps_per_batch, self.steps))
            observed = np.append(steps, steps[steps >= 24] - 24) if self.revised else steps
            yield (
                self._predictions(rng, names, steps[steps % self.issue_every == 0]),
                self._actuals(rng, names, observed),
            )

    def _predictions(self, rng, names, issued):
        issue, series, ahead = _cross(issued, np.arange(self.series), np.arange(self.horizons) + 1)
        value = _cycle(issue + ahead, series) + rng.normal(0, 3, len(issue))
        frame = pl.DataFrame(
            {
                "series": names.gather(series),
                "model": pl.repeat("m", len(issue), eager=True),
                "issue_time": _times(issue * HOUR_MS + self.untidy * (issue * series % 9000)),
                "target_time": _times((issue + ahead) * HOUR_MS),
                "value": value,
            }
        )
        levels = np.arange(1, self.quantiles + 1) / (self.quantiles + 1)
        spread = {f"{level:.4f}": pl.col("value") + 30 * (level - 0.5) for level in levels}
        return frame.with_columns(quantiles=pl.struct(**spread)) if spread else frame

    def _actuals(self, rng, names, steps):
        step, series = _cross(steps, np.arange(self.series))
        value = _cycle(step, series) + rng.normal(0, 10, len(step))
        frame = pl.DataFrame(
            {"series": names.gather(series), "time": _times(step * HOUR_MS), "value": value}
        )
        return frame.filter(rng.random(len(step)) > 0.01) if self.untidy else frame


def as_dicts(frame):
    """Rows as decoded messages, with times in epoch milliseconds."""
    return frame.with_columns(pl.col("^.*time$").dt.epoch("ms")).to_dicts()


def as_trajectories(predictions):
    by_issue = predictions.group_by("series", "model", "issue_time", maintain_order=True)
    return by_issue.agg(pl.first("target_time"), values="value")


def _cross(*axes):
    return (grid.ravel() for grid in np.meshgrid(*axes, indexing="ij"))


def _cycle(step, series):
    return 100 + 30 * np.sin((step + series) * (2 * np.pi / 24))


def _times(milliseconds):
    return pl.Series((START_MS + milliseconds) * 1000).cast(pl.Datetime("us", "UTC"))
