"""The HTTP interface, in this process."""

import json
import random

import pytest
from starlette.testclient import TestClient

from stream_eval.service.app import create_app
from stream_eval.service.local import LocalRuntime
from stream_eval.service.worker import Worker
from stream_eval.settings import validate_settings
from tests.support.messages import ACTUAL, POINT, SAMPLES, mutate, payload

NOW = 1_772_400_000_000_000  # the evening of the samples' day
LOOPBACK = "http://127.0.0.1:8642"


def client_of(**settings):
    worker = Worker(validate_settings({"step": "1h", **settings}), now=lambda: NOW)
    return TestClient(create_app(worker, LocalRuntime(worker).ingest), LOOPBACK)


@pytest.fixture
def client():
    return client_of()


def post(client, kind, *records):
    return client.post(f"/v1/{kind}", content=json.dumps(records)).json()


def test_scores_are_current_with_each_reply(client):
    assert client.get("/v1/scores").json() == []
    post(client, "predictions", POINT | {"value": 5}, POINT | {"series": "a,b", "value": 9})
    post(client, "actuals", ACTUAL | {"value": 4}, ACTUAL | {"series": "a,b", "value": 6})
    (row,) = client.get("/v1/scores").json()
    assert (row["model"], row["horizon"], row["n"], row["mae"]) == ("lgbm", 1, 2, 2)

    post(client, "actuals", ACTUAL | {"series": "a,b", "value": 2})
    query = {"by": "series,model", "series": "a,b", "metrics": "bias", "common": "true"}
    (row,) = client.get("/v1/scores", params=query | {"window": "168"}).json()
    assert (row["series"], row["bias"], "mae" in row) == ("a,b", 7, False)


@pytest.mark.parametrize(
    "path", ["/", "/?refresh=1", "/metrics", "/v1/scores", "/v1/alarms", "/v1/predictability"]
)
def test_each_read_answers_before_and_after_the_first_record(client, path):
    assert client.get(path).status_code == 200
    post(client, "predictions", POINT)
    post(client, "actuals", ACTUAL)
    response = client.get(path)
    assert (response.status_code, response.headers["cache-control"]) == (200, "no-store")


def test_metrics_are_compressed_and_the_page_has_a_policy(client):
    assert client.get("/metrics").headers["content-encoding"] == "gzip"
    assert "default-src" in client.get("/?refresh").headers["content-security-policy"]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("by=colour", "colour"),
        ("metrics=speed", "speed"),
        ("window=9d", "9d"),
        ("common=perhaps", "common"),
        ("serie=a", "serie"),
    ],
)
def test_a_bad_query_gets_its_cause(client, query, cause):
    post(client, "predictions", POINT)
    response = client.get(f"/v1/scores?{query}")
    assert response.status_code == 400
    assert cause in response.json()["error"]


def test_the_reply_names_each_rejection(client):
    records = [POINT, POINT | {"value": float("nan")}, POINT, POINT | {"value": 0}, "\ud800]"]
    reply = post(client, "predictions", *records)
    assert (reply["accepted"], reply["duplicate"], reply["rejected"]) == (1, 1, 3)
    reasons = [(each["index"], each["reason"]) for each in reply["rejections"]]
    assert reasons == [(1, "non_finite"), (3, "conflict"), (4, "malformed")]
    assert "received first" in reply["rejections"][1]["detail"]
    future = post(client, "actuals", ACTUAL | {"time": "2026-03-09T00:00:00Z"})
    assert future["rejections"][0]["reason"] == "future"
    assert 'outcome="rejected",reason="conflict"} 1.0' in client.get("/metrics").text


ODD = ACTUAL | {"series": 'a\\"],[{\\'}


@pytest.mark.parametrize(
    ("body", "accepted", "rejected"),
    [
        (payload(ODD), 1, 0),
        (json.dumps(ODD, indent=2), 1, 0),
        (json.dumps([ODD, ACTUAL], indent=2), 2, 0),
        (b"\xef\xbb\xbf" + payload(ODD) + b"\r\n\r\n{oops\r\n" + payload(ACTUAL) + b"\r\n", 2, 1),
        (b'[{"x":"\xff"},' + b"[" * 5000 + b"]" * 5000 + b"," + payload(ACTUAL) + b"]", 1, 2),
        (b"[1]\n" + payload(ACTUAL), 1, 1),
        (b" [ ] ", 0, 0),
    ],
    ids=["object", "pretty object", "array", "lines", "bad elements", "bad line", "no elements"],
)
def test_each_form_of_body(client, body, accepted, rejected):
    reply = client.post("/v1/actuals", content=body).json()
    assert (reply["accepted"], reply["rejected"]) == (accepted, rejected)


@pytest.mark.parametrize("body", [b"", b"[{}", b"[{}] [{}]", b'["]', b"[{}]x"])
def test_a_body_that_cannot_be_split_is_refused_whole(client, body):
    assert client.post("/v1/actuals", content=body).status_code == 400


def test_the_size_limit_holds_with_and_without_a_declared_length():
    client = client_of(limits={"request_bytes": 1000})
    for content in (b" " * 1001, iter([b" " * 600] * 2)):
        response = client.post("/v1/actuals", content=content)
        assert response.status_code == 413
        assert "limits.request_bytes" in response.json()["error"]


def test_too_many_records_are_refused(client):
    response = client.post("/v1/actuals", content=b"1\n" * 1_000_001)
    assert (response.status_code, "1,000,000" in response.text) == (413, True)


def test_ten_thousand_mutated_messages_are_all_accounted_for(client):
    rng, totals = random.Random(4), dict.fromkeys(["accepted", "duplicate", "rejected"], 0)
    for kind in ["predictions", "actuals"] * 5:
        lines = [payload(SAMPLES[kind][0])]
        lines += [mutate(rng.choice(SAMPLES[kind]), rng) for _ in range(999)]
        reply = client.post(f"/v1/{kind}", content=b"\n".join(lines)).json()
        assert len(reply["rejections"]) == reply["rejected"]
        assert all(each["detail"] for each in reply["rejections"])
        totals = {verdict: count + reply[verdict] for verdict, count in totals.items()}
    assert sum(totals.values()) == 10_000
    assert min(totals.values()) > 100

    lines = client.get("/metrics").text.splitlines()
    counted = [line.split()[-1] for line in lines if line.startswith("stream_eval_records_total")]
    assert sum(map(float, counted)) == 10_000
    assert client.get("/v1/scores?by=series,model").json()
    assert client.get("/?refresh").status_code == 200


@pytest.mark.parametrize(
    ("settings", "headers", "status"),
    [
        ({}, {"Content-Type": "application/x-www-form-urlencoded"}, 200),  # as `curl -d` sends
        ({}, {"Origin": "https://pages.example"}, 403),
        ({}, {"Origin": "null"}, 403),
        ({}, {"Sec-Fetch-Site": "cross-site"}, 403),
        ({}, {"Host": "rebound.example:8642"}, 403),
        ({}, {"Content-Encoding": "gzip"}, 415),
        ({"token": "s3cret"}, {}, 401),
        ({"listen": "0.0.0.0:8642"}, {}, 403),
        ({"listen": "[::]:8642"}, {"Authorization": "Bearer "}, 403),
        ({"listen": "0.0.0.0:8642", "token": "s3cret"}, {}, 401),
        ({"listen": "0.0.0.0:8642", "token": "s3cret"}, {"Authorization": b"Bearer \xe9"}, 401),
        ({"listen": "0.0.0.0:8642", "token": "s3cret"}, {"Authorization": "bearer s3cret"}, 200),
    ],
)
def test_who_may_write(settings, headers, status):
    client = client_of(**settings)
    response = client.post("/v1/predictions", content=payload(POINT), headers=headers)
    assert response.status_code == status
    assert len(client.get("/v1/scores").json()) == (status == 200)
    assert "s3cret" not in response.text


@pytest.mark.parametrize(
    ("settings", "host", "status"),
    [
        ({}, "localhost:8642", 200),
        ({}, "[::1]:8642", 200),
        ({}, "127.0.0.1.rebound.example", 403),
        ({"allowed_hosts": "Scores.example"}, "scores.example", 200),
        ({"listen": "0.0.0.0:8642"}, "evaluator:8642", 200),
    ],
)
def test_who_may_read(settings, host, status):
    assert client_of(**settings).get("/v1/scores", headers={"Host": host}).status_code == status


def test_with_kafka_a_post_is_sent_to_the_topics_and_readiness_follows_the_backlog():
    worker = Worker(validate_settings({"step": "1h"}))
    client = TestClient(create_app(worker), LOOPBACK)
    assert "topic" in client.post("/v1/actuals", content=payload(ACTUAL)).json()["error"]
    assert client.get("/readyz").status_code == 200
    worker.refresh = lambda: setattr(worker.health, "catching_up", True)
    assert [client.get(path).status_code for path in ("/readyz", "/healthz")] == [503, 200]
