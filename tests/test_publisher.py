"""`stream-eval publish` and `Publisher`, against one real service that needs a token."""

import os
import subprocess
from datetime import datetime
from pathlib import Path

import polars as pl
import pytest

from stream_eval import InputError, Publisher, UnavailableError
from stream_eval.inputs.loaded import Loaded
from stream_eval.publisher import in_time_order
from tests.support.messages import ACTUAL, POINT
from tests.support.parts import free_port
from tests.support.service import COMMAND, Service

EXAMPLES = Path(__file__).parent.parent / "examples"
TOKEN = {"STREAM_EVAL_TOKEN": "s3cret"}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    service = Service(folder, "--step", "1h", "--window", "all", env=TOKEN).start()
    yield service
    service.kill()


def publish(service, *arguments):
    command = [*COMMAND, "publish", *arguments, "--url", service.url]
    return subprocess.run(command, env=os.environ | TOKEN, capture_output=True, text=True)


def test_published_files_give_the_scores_of_a_plain_join(service):
    files = [EXAMPLES / "predictions.csv", EXAMPLES / "actuals.csv"]
    predictions, actuals = map(pl.read_csv, files)
    ended = publish(service, *files)
    assert ended.returncode == 0
    assert f"sent: {len(predictions) + len(actuals):,} messages" in ended.stderr

    pairs = predictions.join(
        actuals, left_on=["series", "target_time"], right_on=["series", "time"]
    )
    errors = pairs.group_by("model").agg((pl.col("value") - pl.col("value_right")).abs().mean())
    served = service.scores(by="model", series=["north", "south"])
    assert {row["model"]: row["mae"] for row in served} == pytest.approx(dict(errors.rows()))


def test_a_rejection_is_shown_and_fails_the_command(service, tmp_path):
    path = tmp_path / "actuals.csv"
    path.write_text("series,time,value\nmeter,2199-01-01T00:00:00Z,1\n")
    ended = publish(service, "--actuals", path)
    assert ended.returncode == 2
    assert 'rejected: 1 future, first {"series":"meter"' in ended.stderr


def test_a_job_sends_its_table(service, caplog):
    publisher = Publisher(service.url, token="s3cret", limits={"request_bytes": 300})
    trajectory = POINT | {"value": None, "values": [1, 2], "quantiles": {"0.9": [3, 4]}}
    other = POINT | {"model": "other", "labels": {"site": "north"}}
    delivery = publisher.send_predictions([trajectory, other, other, POINT, POINT | {"value": "x"}])
    assert (delivery.sent, delivery.duplicate, delivery.skipped) == (4, 1, 1)
    assert delivery.rejected == {"conflict": 1}
    assert "1 conflict" in caplog.text

    publisher.send_actuals(pl.DataFrame([ACTUAL | {"value": 2.0}]))
    rows = service.scores(series="site-7")
    assert [(row["model"], row["horizon"], row["n"], row["pinball"]) for row in rows] == [
        ("lgbm", 1, 1, pytest.approx(0.1)),
        ("lgbm", 2, 0, None),
        ("other", 1, 1, None),
    ]


def test_a_gap_in_a_trajectory_shifts_no_value_and_spoils_no_other(service):
    trajectory = POINT | {"series": "gappy", "value": None}
    table = [trajectory | {"values": [1, None, 3]}, trajectory | {"model": "z", "values": [1, 2]}]
    assert Publisher(service.url, token="s3cret").send_predictions(table).skipped == 2
    rows = service.scores(series="gappy")
    assert [(row["model"], row["horizon"]) for row in rows] == [("lgbm", 1), ("z", 1), ("z", 2)]


def test_what_stops_a_delivery_is_named(service):
    with pytest.raises(InputError, match=r"401.*Bearer"):
        Publisher(service.url, token="wrong").send_actuals(ACTUAL)
    with pytest.raises(InputError, match="404"):
        Publisher(service.url + "/elsewhere").send_actuals(ACTUAL)
    with pytest.raises(UnavailableError, match="cannot reach"):
        Publisher(f"http://127.0.0.1:{free_port()}").send_actuals(ACTUAL)
    with pytest.raises(InputError, match="timezone"):
        Publisher(service.url).send_actuals(ACTUAL | {"time": datetime(2026, 3, 1, 11)})
    with pytest.raises(InputError, match="one destination"):
        Publisher()


def test_records_go_in_the_order_in_which_they_became_known():
    predictions = pl.DataFrame({"issue_time": [30, 10, None], "target_time": [31, 50, 20]})
    actuals = pl.DataFrame({"time": [10, 10, 20, 10], "as_of": [40, None, None, None]})
    loaded = Loaded(predictions.with_row_index(), actuals.with_row_index())
    order = [(kind[0], rows["index"].to_list()) for kind, rows in in_time_order(loaded, 1)]
    assert order == [("p", [1]), ("a", [1, 3]), ("p", [2]), ("a", [2]), ("p", [0]), ("a", [0])]
