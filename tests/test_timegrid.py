import numpy as np
import pytest

from stream_eval.timegrid import Grid, Span
from tests.support.oracle import instant


def micros(*times):
    return np.array([int(instant(time).timestamp()) * 10**6 for time in times])


@pytest.mark.parametrize(
    ("step", "zone", "issue", "target", "horizon"),
    [
        ("15m", "UTC", "2026-03-01T10:00:03Z", "2026-03-01T10:15Z", 1),
        ("15m", "UTC", "2026-03-01T09:59:57Z", "2026-03-01T10:15Z", 2),
        ("1h", "UTC", "2026-03-01T10:20Z", "2026-03-01T10:00Z", 0),
        ("1h", "UTC", "2026-03-01T11:00Z", "2026-03-01T10:00Z", -1),
        ("1mo", "UTC", "2026-01-31T00:00Z", "2026-02-28T00:00Z", 1),
        ("1q", "UTC", "2026-03-31T00:00Z", "2026-04-01T00:00Z", 1),
        ("1d", "Europe/Berlin", "2026-10-25T00:00+02:00", "2026-10-26T00:00+01:00", 1),
        ("1w", "UTC", "2024-11-27T00:00Z", "2024-11-30T00:00Z", 1),
    ],
)
def test_horizons(step, zone, issue, target, horizon):
    assert Grid(Span.parse(step), zone).horizon(micros(issue), micros(target)) == [horizon]


@pytest.mark.parametrize(
    ("step", "zone", "start", "following"),
    [
        ("1mo", "UTC", "2024-01-31T00:00Z", ["2024-02-29T00:00Z", "2024-03-31T00:00Z"]),
        ("1mo", "UTC", "2026-01-30T00:00Z", ["2026-02-28T00:00Z", "2026-03-30T00:00Z"]),
        (
            "1d",
            "Europe/Berlin",
            "2026-03-28T02:30+01:00",
            ["2026-03-29T03:30+02:00", "2026-03-30T02:30+02:00"],
        ),
        (
            "1d",
            "America/Santiago",
            "2026-09-05T00:00-04:00",
            ["2026-09-06T01:00-03:00", "2026-09-07T00:00-03:00"],
        ),
        (
            "1d",
            "America/Santiago",
            "2026-09-06T01:00-03:00",
            ["2026-09-07T00:00-03:00", "2026-09-08T00:00-03:00"],
        ),
    ],
)
def test_shifts(step, zone, start, following):
    shifted = Grid(Span.parse(step), zone).shift(micros(start, start), np.array([1, 2]))
    assert shifted.tolist() == micros(*following).tolist()
