"""The batch computation that window scores must equal, in plain Python and apart from the engine.

Records are dicts with the fields of messages, in the order received. Times are aware datetimes or
RFC 3339 text. A trajectory is given as its single predictions.
"""

import calendar
import math
import re
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from statistics import fmean
from zoneinfo import ZoneInfo

import pytest

SECONDS = {"s": 1, "m": 60, "h": 3600}
DAYS = {"d": 1, "w": 7}
MONTHS = {"mo": 1, "q": 3, "y": 12}


def instant(time):
    return (datetime.fromisoformat(time) if isinstance(time, str) else time).astimezone(UTC)


class Calendar:
    def __init__(self, step, timezone="UTC"):
        self.step, self.zone = step, ZoneInfo(timezone)

    def shift(self, time, times, span=None):
        """Move by a number of spans: steps by default; an int is that many steps."""
        if isinstance(span, int):
            return self.shift(time, times * span)
        count, unit = re.fullmatch(r"(\d+)(\w+)", span or self.step).groups()
        count = int(count) * times
        if unit in SECONDS or not count:
            return time + timedelta(seconds=count * SECONDS.get(unit, 0))
        wall = time.astimezone(self.zone).replace(tzinfo=None, fold=0)
        if unit in DAYS:
            wall += timedelta(days=count * DAYS[unit])
        else:
            year, month = divmod(wall.year * 12 + wall.month - 1 + count * MONTHS[unit], 12)
            last = calendar.monthrange(year, month + 1)[1]
            at_end = wall.day == calendar.monthrange(wall.year, wall.month)[1]
            wall = wall.replace(year, month + 1, last if at_end else min(wall.day, last))
        return wall.replace(tzinfo=self.zone).astimezone(UTC)

    def horizon(self, issue, target):
        count, unit = re.fullmatch(r"(\d+)(\w+)", self.step).groups()
        if unit in SECONDS:
            return -((issue - target) // timedelta(seconds=int(count) * SECONDS[unit]))
        start, end = issue.astimezone(self.zone), target.astimezone(self.zone)
        if unit in DAYS:
            return math.ceil((end.date() - start.date()).days / (int(count) * DAYS[unit]))
        first, last = ((time.year * 12 + time.month - 1) // MONTHS[unit] for time in (start, end))
        return math.ceil((last - first) / int(count))


def batch_scores(
    predictions,
    actuals,
    *,
    step,
    window=168,
    lateness=4,
    season=24,
    timezone="UTC",
    cost_under=1,
    cost_over=1,
    by=("series", "model", "horizon"),
):
    """{group: {metric: value}}, with None where undefined. `by` may also name labels or `hour`."""
    grid = Calendar(step, timezone)
    first, latest = defaultdict(dict), defaultdict(dict)
    for record in predictions:
        identity = record["model"], instant(record["issue_time"]), instant(record["target_time"])
        first[record["series"]].setdefault(identity, record)
    for record in actuals:
        held = latest[record["series"]].setdefault(instant(record["time"]), record)
        if _rank(record) >= _rank(held):
            latest[record["series"]][instant(record["time"])] = record

    groups = defaultdict(list)
    for series, forecasts in first.items():
        records = latest[series]
        y = {time: r["value"] for time, r in sorted(records.items()) if r["value"] is not None}
        clock = max(records, default=None)
        start = None if clock is None or window == "all" else grid.shift(clock, -1, window)
        kept = {key: r for key, r in forecasts.items() if start is None or key[2] > start}
        observed = [y[target] for _, _, target in kept if target in y]
        scales = _scales(y, grid, season, min(issue for _, issue, _ in forecasts))
        for (model, issue, target), record in kept.items():
            actual = records[target] if target in y else {}
            keys = actual.get("labels", {}) | record.get("labels", {})
            keys |= {"series": series, "model": model, "horizon": grid.horizon(issue, target)}
            keys["hour"] = target.astimezone(grid.zone).hour
            pair = {"settled": clock is not None and target <= grid.shift(clock, -1, lateness)}
            if actual:
                cutoff = min(issue, grid.shift(target, -1))
                price = actual.get("price", 1)
                pair |= {
                    "y": y[target],
                    "f": record["value"],
                    "quantiles": {float(q): v for q, v in record.get("quantiles", {}).items()},
                    "range": max(observed) - min(observed),
                    "scales": scales,
                    "naive": next((y[time] for time in reversed(y) if time <= cutoff), None),
                    "seasonal": _seasonal(y, grid, season, target, cutoff),
                    "rates": (price * cost_under, price * cost_over),
                }
            groups[tuple(keys.get(name) for name in by)].append(pair)
    return {group: _metrics(pairs) for group, pairs in groups.items()}


def assert_same_scores(rows, expected, by=("series", "model", "horizon")):
    """Compare rows of scores, as dicts, with `batch_scores`."""
    found = {tuple(row[name] for name in by): row for row in rows}
    assert found.keys() == expected.keys()
    for group, metrics in expected.items():
        # Signed errors can cancel, so the bias is only as exact as they are large.
        slack = 1e-9 * max(metrics["mae"] or 0, 1)
        for name, value in metrics.items():
            tolerance = {"rel": 1e-8, "abs": slack if name == "bias" else 1e-9}
            right = None if value is None else pytest.approx(value, **tolerance)
            assert found[group].get(name) == right, (group, name)


def _rank(actual):
    return instant(actual.get("as_of") or datetime.min.replace(tzinfo=UTC))


def _scales(y, grid, season, first_issue):
    lagged = {time: grid.shift(time, -season) for time in y}
    differences = {time: abs(y[time] - y[lagged[time]]) for time in y if lagged[time] in y}
    training = [d for time, d in differences.items() if time <= first_issue]
    if len(training) < 12:
        training = list(differences.values())[:48]
    return (fmean(training), fmean(d * d for d in training)) if any(training) else None


def _seasonal(y, grid, season, target, cutoff):
    seasons = 1
    while (time := grid.shift(target, -seasons * season)) >= next(iter(y)):
        if time <= cutoff and time in y:
            return y[time]
        seasons += 1
    return None


def _over(top, bottom):
    return None if top is None or not bottom else top / bottom


def _mean(values):
    values = list(values)
    return fmean(values) if values else None


def _root(value):
    return None if value is None else math.sqrt(value)


def _cost(pair, forecast):
    under, over = pair["rates"]
    return under * max(pair["y"] - forecast, 0) + over * max(forecast - pair["y"], 0)


def _skill(pairs, baseline, loss):
    both = [pair for pair in pairs if pair[baseline] is not None]
    share = _over(sum(loss(p, p["f"]) for p in both), sum(loss(p, p[baseline]) for p in both))
    return None if share is None else 1 - share


def _pinball(pair):
    y = pair["y"]
    return fmean(max(q * (y - v), (q - 1) * (y - v)) for q, v in pair["quantiles"].items())


def _metrics(predictions):
    pairs = [p | {"e": p["f"] - p["y"]} for p in predictions if "y" in p]
    ranged = [p for p in pairs if p["range"]]
    scaled = [p for p in pairs if p["scales"]]
    banded = [p for p in pairs if {0.1, 0.9} <= p["quantiles"].keys()]
    rmse = _root(_mean(p["e"] ** 2 for p in pairs))
    return {
        "n": len(pairs),
        "pending": sum("y" not in p and not p["settled"] for p in predictions),
        "missing": sum("y" not in p and p["settled"] for p in predictions),
        "bias": _mean(p["e"] for p in pairs),
        "mae": _mean(abs(p["e"]) for p in pairs),
        "rmse": rmse,
        "mape": _mean(abs(p["e"] / p["y"]) for p in pairs if p["y"]),
        "smape": _mean(_over(2 * abs(p["e"]), abs(p["y"]) + abs(p["f"])) or 0 for p in pairs),
        "wape": _over(sum(abs(p["e"]) for p in pairs), sum(abs(p["y"]) for p in pairs)),
        "nrmse": _over(rmse, abs(_mean(p["y"] for p in pairs) or 0)),
        "nrmse_range": _root(_mean((p["e"] / p["range"]) ** 2 for p in ranged)),
        "mase": _mean(abs(p["e"]) / p["scales"][0] for p in scaled),
        "rmsse": _root(_mean(p["e"] ** 2 / p["scales"][1] for p in scaled)),
        "overlay_dx": _mean(max(0, 1 - 2 * abs(p["e"]) / p["range"]) for p in ranged),
        "skill": _skill(pairs, "seasonal", lambda p, f: abs(f - p["y"])),
        "skill_naive": _skill(pairs, "naive", lambda p, f: abs(f - p["y"])),
        "cost": sum(_cost(p, p["f"]) for p in pairs),
        "cost_skill": _skill(pairs, "seasonal", _cost),
        "pinball": _mean(_pinball(p) for p in pairs if p["quantiles"]),
        "coverage_80": _mean(p["quantiles"][0.1] <= p["y"] <= p["quantiles"][0.9] for p in banded),
    }
