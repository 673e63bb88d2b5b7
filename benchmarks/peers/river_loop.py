"""A dict join with four of River's rolling metrics for each series, model and horizon."""

import gc
from collections import defaultdict
from contextlib import contextmanager
from statistics import fmean

from river import metrics, utils

HOUR_MS = 3_600_000


@contextmanager
def without_cycle_collection():
    """The windows hold millions of tuples and no cycle; the collector would only slow the loop."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


class Scores:
    def __init__(self, window=168):
        kinds = (metrics.MAE, metrics.RMSE, metrics.MAPE, metrics.SMAPE)
        self.rolling = defaultdict(lambda: [utils.Rolling(kind, window) for kind in kinds])

    def update(self, key, actual, forecast):
        for metric in self.rolling[key]:
            metric.update(actual, forecast)

    def mae_by_horizon(self):
        found = defaultdict(list)
        for (_, _, horizon), (mae, *_) in self.rolling.items():
            found[horizon].append(mae.get())
        return [fmean(found[horizon]) for horizon in sorted(found)]


class RiverLoop:
    def __init__(self):
        self.scores = Scores()
        self.waiting = defaultdict(list)
        self.actuals = {}
        self.pairs = 0

    def add_prediction(self, record):
        series, model, target = record["series"], record["model"], record["target_time"]
        horizon = -((record["issue_time"] - target) // HOUR_MS)
        for value in record.get("values") or (record["value"],):
            actual = self.actuals.get((series, target))
            if actual is None:
                self.waiting[series, target].append(((series, model, horizon), value))
            else:
                self.scores.update((series, model, horizon), actual, value)
                self.pairs += 1
            target += HOUR_MS
            horizon += 1

    def add_actual(self, record):
        key, actual = (record["series"], record["time"]), record["value"]
        self.actuals[key] = actual
        for scored, forecast in self.waiting.pop(key, ()):
            self.scores.update(scored, actual, forecast)
            self.pairs += 1
