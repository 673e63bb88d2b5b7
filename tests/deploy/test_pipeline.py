"""From files through `publish`, Apache Kafka and `serve` to Prometheus and Alertmanager."""

import os
import subprocess

import polars as pl
import pytest

from stream_eval.metrics import METRICS
from tests.support.daily_cycles import actuals, drifts, predictions, with_interval
from tests.support.service import COMMAND
from tests.support.waiting import eventually


def publish(topics, *args):
    command = [*COMMAND, "publish", *args, "--kafka", topics.broker.address]
    subprocess.run(command, env=os.environ | topics.environment, check=True)


def saved(folder, forecasts, observed):
    files = folder / "predictions.parquet", folder / "actuals.parquet"
    forecasts.write_parquet(files[0])
    observed.write_parquet(files[1])
    return files


def test_elexon_wind_gives_the_expected_scores_by_promql(data, topics, serve, prometheus):
    worker = serve("--step", "1h", "--window", "60d", env=topics.environment, wait=False)
    server = prometheus({"stream-eval": [worker.address]})
    columns = ["issue_time=publishTime", "target_time=startTime", "time=startTime"]
    columns += ["value=generation", "actual=generation"]
    files = [data / f"elexon_wind/{name}_jan_2024.csv" for name in ("forecasts", "actuals")]
    publish(topics, *files, *(f"--map={column}" for column in columns))

    expected = pl.read_csv(data / "expected/elexon_by_horizon.csv").cast({"horizon": pl.String})

    def matches():
        for metric in ("mae", "overlay_dx"):
            values = pytest.approx(dict(expected.select("horizon", metric).iter_rows()), rel=1e-9)
            assert server.by("horizon", f"stream_eval_{metric}") == values
            assert server.by("horizon", f"fleet:stream_eval_{metric}") == values
        return True

    eventually(matches)


def test_rules_over_three_workers_give_what_one_worker_exports(topics, serve, prometheus, tmp_path):
    alone = topics.environment | {"STREAM_EVAL_KAFKA__GROUP": f"{topics.group}-alone"}
    one, *three = (
        serve("--step", "1h", env=environment, wait=False)
        for environment in (alone, *[topics.environment] * 3)
    )
    server = prometheus({"one": [one.address], "three": [worker.address for worker in three]})

    # The series differ in size and in number of pairs, so a mean of ratios would be wrong.
    forecasts, observed = [], []
    for i in range(12):
        scaled = pl.col("value") * (1 + i)
        issued = range(220 + 5 * i, 300)
        forecasts.append(
            predictions(f"s{i}", issued, range(1, 17), bias=i / 5).with_columns(scaled)
        )
        observed.append(actuals(f"s{i}", 300, seed=i).with_columns(scaled))
    publish(topics, *saved(tmp_path, with_interval(pl.concat(forecasts)), pl.concat(observed)))

    def values(family, job):
        rows = server.query(f'sum without (job, instance) ({family}{{job="{job}"}})')
        return {frozenset(labels.items()): value for labels, value in rows}

    rules = [f"fleet:stream_eval_{metric.name}" for metric in METRICS]
    rules += [f"fleet:stream_eval_{name}" for name in ("coverage", "overlay_curve", "scp")]

    def agree():
        held = server.by("instance", 'stream_eval_tracked_series{job="three"} > 0')
        assert (len(held), sum(held.values())) == (3, 12)
        assert server.by("job", "stream_eval_retained_actuals")["one"] == 12 * 300
        for rule in [*rules, "model:stream_eval_lur"]:
            expected = values(rule.partition(":")[2], "one")
            assert expected, rule
            assert values(rule, "three") == pytest.approx(expected, rel=1e-9), rule
        pooled = {row["model"]: row["rmse"] for row in one.scores(by="model")}
        return server.by("model", 'model:stream_eval_rmse{job="three"}') == pytest.approx(pooled)

    eventually(agree, timeout=120, ignoring=(KeyError,))
    assert not server.failing_rules()


def test_drifts_reach_a_webhook_with_their_cause(topics, serve, prometheus, alertmanager, tmp_path):
    worker = serve("--step", "1h", env=topics.environment, wait=False)
    prometheus({"stream-eval": [worker.address]}, alertmanager.address)
    publish(topics, *saved(tmp_path, *drifts(harder='site "7"', stale="site-8")))

    def delivered():
        notes = {each["annotations"]["summary"]: each for each in alertmanager.alerts}
        return len(notes) > 1 and notes

    alerts = eventually(delivered)
    harder = alerts.pop('site "7": the data got harder to predict')
    stale = alerts.pop("site-8: model m got worse than the data explains")
    assert not alerts
    assert (harder["labels"]["series"], harder["labels"]["kind"]) == ('site "7"', "predictability")
    assert (stale["labels"]["series"], stale["labels"]["kind"]) == ("site-8", "model")
    assert harder["annotations"]["description"].startswith("SCP went from 0.")
