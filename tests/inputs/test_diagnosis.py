import polars as pl
import pytest

from stream_eval.inputs.diagnosis import diagnose
from stream_eval.settings import Settings
from stream_eval.timegrid import DAY, HOUR

HOURS = [20_000 * DAY + hour * HOUR for hour in range(48)]
DAYS = [20_000 * DAY + day * DAY for day in range(48)]


def causes(targets, times, step, names=("a", "a")):
    predictions = pl.DataFrame({"series": names[0], "target_time": targets})
    return diagnose(
        predictions, pl.DataFrame({"series": names[1], "time": times}), Settings(step=step)
    )


def test_nothing_is_said_when_most_predictions_find_an_actual():
    assert causes(HOURS, HOURS[:40], "1h") == []


@pytest.mark.parametrize(
    ("names", "said"),
    [
        (("Site 7", "site_7"), "is 'Site 7' the actuals' 'site_7'?"),
        (("6", "06"), "is '6' the actuals' '06'?"),
        (("north", "17"), "no actuals for 'north'; the actuals have '17'"),
        (("series", "north"), "--map series=COLUMN"),
    ],
)
def test_names_that_differ(names, said):
    (cause,) = causes(HOURS, HOURS, "1h", names)
    assert said in cause


@pytest.mark.parametrize(
    ("targets", "times", "step", "said"),
    [
        (DAYS, [day - HOUR for day in DAYS], "1d", "constant offset, 1h before"),
        (HOURS, [hour + HOUR // 2 for hour in HOURS], "1h", "constant offset, 30m"),
        (DAYS, [DAYS[0] - 9 * DAY], "1d", "few times"),
        (DAYS[::7], DAYS[1::7], "1w", "constant offset, 1d after"),
        (DAYS[:2], [hour + HOUR // 2 for hour in HOURS], "1d", "every 1h but the step is 1d"),
        ([5, 6], [1, 2], "1", "predictions are for 5 to 6, actuals for 1 to 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_times_that_differ(targets, times, step, said):
    assert said in causes(targets, times, step)[0]
