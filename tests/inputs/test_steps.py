from datetime import datetime

import polars as pl
import pytest

from stream_eval.inputs.loaded import Loaded
from stream_eval.inputs.steps import infer_step


def times(every, start=datetime(2025, 1, 1), zone="UTC", count=400):
    wall = pl.select(
        pl.lit(start).dt.offset_by(pl.format(f"{{}}{every[1]}", pl.int_range(count) * every[0]))
    )
    return wall.to_series().dt.replace_time_zone(zone).to_physical()


def step_of(*series, zone=None):
    frames = [pl.DataFrame({"series": str(n), "target_time": one}) for n, one in enumerate(series)]
    return infer_step(Loaded(pl.concat(frames)), zone)


@pytest.mark.parametrize(
    ("targets", "step"),
    [
        (times((15, "m")), "15m"),
        (times((36, "h")), "36h"),
        (times((1, "h")).sample(fraction=0.6, seed=1), "1h"),
        (times((1, "h")).append(times((1, "s"), count=2)), "1h"),
        (times((1, "d")).filter(pl.int_range(400, eager=True) % 7 < 5), "1d"),
        (times((1, "w")), "1w"),
        (times((4, "w")), "4w"),
        (times((1, "mo")), "1mo"),
        (times((1, "mo"), datetime(2025, 1, 31)), "1mo"),
        (times((1, "mo"), datetime(2025, 2, 1), count=2), "1mo"),
        (times((3, "mo")), "1q"),
        (times((1, "y"), count=20), "1y"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_step_of_target_times(targets, step):
    assert step_of(targets)[0] == step


def test_series_on_different_grids_do_not_halve_the_step():
    assert step_of(times((1, "h")), times((1, "h"), zone="Asia/Kolkata"))[0] == "1h"


def test_local_days_are_days_and_ask_for_their_zone():
    days = times((1, "d"), zone="Europe/Berlin")
    assert step_of(days, zone="Europe/Berlin") == ("1d", "step 1d, from the target times")
    step, note = step_of(days)
    assert (step, "--timezone" in note) == ("1d", True)
