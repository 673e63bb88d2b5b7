import json
import random
from datetime import datetime

import numpy as np
import polars as pl
import pytest

from stream_eval.errors import InputError
from stream_eval.messages import Decoder, encode_messages, message_outcomes
from stream_eval.settings import validate_settings
from tests.support.messages import ABSENT, ACTUAL, POINT, SAMPLES, mutate, payload

TEN = 1_772_359_200_000_000
HOUR = 3_600_000_000


def decoder(**settings):
    return Decoder(validate_settings({"step": "1h", **settings}))


def micros(text):
    return int(datetime.fromisoformat(text).timestamp()) * 1_000_000


def results(decoded):
    """Each message's rows or rejection, free of the columns that its neighbours bring."""
    found = {each.message: (each.outcome, each.detail) for each in decoded.rejections}
    for row in decoded.rows.to_dicts():
        message = row.pop("message")
        row = {key: value for key, value in row.items() if value is not None}
        found.setdefault(message, []).append({"offset": 0} | row)
    return [found[message] for message in range(len(found))]


def test_points_trajectories_and_quantiles_become_rows():
    messages = [
        payload(POINT, series=7, labels={"site": "north", "unit": 3, "gone": None}, extra=[{}]),
        payload(POINT, value=ABSENT, values=[1, 2.5], quantiles={"0.1": [0, 1], ".9": [3, 4]}),
        payload(POINT, value=None, issue_time=None, quantiles={"0.50": 5}),
    ]
    head = {"series": "site-7", "model": "lgbm", "target_time": TEN + HOUR, "offset": 0}
    issued = head | {"issue_time": TEN}
    assert results(decoder().decode("predictions", messages)) == [
        [issued | {"series": "7", "value": 41.2, "labels": '{"site":"north","unit":"3"}'}],
        [
            issued | {"value": 1, "quantile:0.1": 0, "quantile:0.9": 3},
            issued | {"offset": 1, "value": 2.5, "quantile:0.1": 1, "quantile:0.9": 4},
        ],
        [head | {"quantile:0.5": 5}],
    ]


def test_a_null_actual_is_kept_and_is_not_zero():
    messages = [payload(ACTUAL, value=None, as_of=TEN // 1000), payload(ACTUAL, value=0, price=9)]
    rows = decoder().decode("actuals", messages).rows
    assert rows.select("value", "as_of", "price").rows() == [(None, TEN, None), (0, None, 9)]


BAD_PREDICTIONS = [
    ({"value": True}, "malformed", "value: input should be a valid number"),
    ({"value": "12"}, "malformed", "value:"),
    ({"value": None}, "malformed", "value: give a value"),
    ({"value": float("nan")}, "non_finite", "value:"),
    ({"value": 10**400}, "non_finite", "value:"),
    ({"values": [1]}, "malformed", "not both"),
    ({"value": ABSENT, "values": []}, "malformed", "values:"),
    ({"value": ABSENT, "values": [1, None]}, "malformed", "values.1:"),
    ({"value": ABSENT, "values": [1] * 20_001}, "limit_size", "20,000 (limits.trajectory)"),
    ({"value": ABSENT, "values": [1, 2], "quantiles": {"0.1": [1]}}, "malformed", "a list of 2"),
    ({"value": ABSENT, "values": [1], "quantiles": {"0.1": 1}}, "malformed", "a list of 1"),
    ({"value": ABSENT, "quantiles": {}}, "malformed", "value: give a value"),
    ({"quantiles": {"0.1": [1]}}, "malformed", "must be one number"),
    ({"quantiles": {"90": 1}}, "malformed", "quantiles.90: input should be less than 1"),
    ({"quantiles": {"0": 1}}, "malformed", "quantiles.0:"),
    ({"quantiles": {"1e-12": 1}}, "malformed", "levels must be"),
    ({"quantiles": {"0.5": [float("inf")]}}, "non_finite", "quantiles.0.5.0:"),
    ({"quantiles": {i / 200: 1 for i in range(1, 130)}}, "limit_quantiles", "limits.quantiles"),
    ({"labels": dict.fromkeys(map(str, range(33)), "x")}, "limit_labels", "limits.labels"),
    ({"labels": {"site": "x" * 257}}, "limit_size", "labels.site: past the limit of 256"),
    ({"labels": {"site": []}}, "malformed", "labels.site:"),
    ({"series": ""}, "malformed", "series:"),
    ({"series": True}, "malformed", "series:"),
    ({"series": 7.5}, "malformed", "series:"),
    ({"series": "x" * 257}, "limit_size", "limits.name_length"),
    ({"model": ABSENT}, "malformed", "model: field required"),
    ({"issue_time": ABSENT}, "malformed", "issue_time: field required"),
    ({"issue_time": "null"}, "malformed", "issue_time: 'null' is not a time"),
    ({"target_time": None}, "malformed", "target_time:"),
    ({"target_time": True}, "malformed", "target_time:"),
    ({"target_time": 1700000000}, "malformed", "probably seconds"),
    ({"target_time": "2026-02-30T00:00:00Z"}, "malformed", "target_time:"),
    ({"target_time": "2026-03-01T11:00:00"}, "malformed", "timezone"),
    ({"padding": "x" * 2**20}, "limit_size", "limits.message_bytes"),
]
BAD_BYTES = [
    (None, "empty"),
    (b"", "empty"),
    (b"[]", "should be an object"),
    (payload(ACTUAL, value=ABSENT), "value: field required"),
    (payload(ACTUAL).replace(b"site", b"s\xffte"), "invalid JSON"),
    (payload(ACTUAL) + b"," + payload(ACTUAL), "invalid JSON"),
    (payload(ACTUAL) + b"\n" + payload(ACTUAL), "invalid JSON"),
    (b'{"x":' + b"[" * 100_000, "invalid JSON"),
    (b"\0\0\0\0\1\x0csite-7", "schema_registry"),
]


@pytest.mark.parametrize(("change", "reason", "detail"), BAD_PREDICTIONS, ids=range(34))
def test_a_bad_prediction_is_named_and_spares_its_neighbours(change, reason, detail):
    messages = [payload(POINT), payload(POINT, **change), payload(POINT)]
    decoded = decoder().decode("predictions", messages)
    (rejection,) = decoded.rejections
    assert (rejection.message, rejection.outcome.reason) == (1, reason)
    assert detail in rejection.detail
    assert decoded.rows["message"].to_list() == [0, 2]


@pytest.mark.parametrize(("message", "detail"), BAD_BYTES, ids=range(9))
def test_bad_bytes_are_malformed(message, detail):
    decoded = decoder().decode("actuals", [message])
    (rejection,) = decoded.rejections
    assert (rejection.outcome.reason, len(decoded.rows)) == ("malformed", 0)
    assert detail in rejection.detail


def test_two_halves_do_not_make_a_message():
    halves = payload(ACTUAL).split(b",", 1)
    assert len(decoder().decode("actuals", halves).rejections) == 2


def test_a_sender_of_random_levels_cannot_widen_the_batch_or_crowd_out_others():
    wild = [payload(POINT, quantiles={(i + 1) / 3001: 1}) for i in range(3000)]
    usual = [payload(POINT, quantiles={"0.1": 1})] * 2
    decoded = decoder().decode("predictions", wild + usual)
    assert decoded.rows.width < 1100
    assert decoded.rows["message"].tail(2).to_list() == [3000, 3001]
    assert {each.outcome.reason for each in decoded.rejections} == {"limit_quantiles"}


@pytest.mark.parametrize(
    ("series", "time", "expected"),
    [
        ("berlin", "2026-07-01T12:00", "2026-07-01T10:00Z"),
        ("berlin", "2026-07-01", "2026-06-30T22:00Z"),
        ("berlin", "2026-10-25T02:30:00+01:00", "2026-10-25T01:30Z"),
        ("berlin", "2026-10-25T02:30:00", "occurs twice"),
        ("berlin", "2026-03-29T02:30:00", "does not exist"),
        ("other", "2026-07-01T12:00", "no UTC offset"),
        ("other", "2026-07-01", "2026-07-01T00:00Z"),
    ],
)
def test_wall_times_are_in_the_zone_of_their_series(series, time, expected):
    zoned = decoder(overrides=[{"match": "berlin*", "timezone": "Europe/Berlin"}])
    decoded = zoned.decode("actuals", [payload(ACTUAL, series=series, time=time)])
    if expected.endswith("Z"):
        assert decoded.rows["time"].item() == micros(expected)
    else:
        assert expected in decoded.rejections[0].detail


def test_fields_are_found_where_the_map_says():
    sources = {"series": "meter.id|site", "actual": "reading.kwh", "time": "ts", "model": "=ours"}
    mapped = decoder(map=sources)
    actuals = [
        payload({"meter": {"id": 12}, "ts": TEN // 1000, "reading": {"kwh": 3}, "value": "x"}),
        payload({"site": "a", "ts": TEN // 1000, "reading.kwh": None}),
        payload({"site": "a", "ts": TEN // 1000, "value": 1}),
    ]
    decoded = mapped.decode("actuals", actuals)
    assert decoded.rows.select("series", "value").rows() == [("12", 3), ("a", None)]
    assert decoded.rejections[0].detail == "reading.kwh: field required"
    rows = mapped.decode("predictions", [payload(POINT, site="a")]).rows
    assert rows.select("series", "model").rows() == [("a", "ours")]


def test_flat_fields_become_labels_and_quantiles():
    mapped = decoder(map={"labels.site": "meta.site", "quantiles.0.1": "p10"})
    message = payload(POINT, meta={"site": 4}, p10=38, labels={"a": "b"})
    decoded = mapped.decode("predictions", [message, payload(POINT), payload(POINT, p10="x")])
    rows = decoded.rows.select("labels", "quantile:0.1").rows()
    assert rows == [('{"a":"b","site":"4"}', 38), (None, None)]
    assert decoded.rejections[0].detail.startswith("p10:")


@pytest.mark.parametrize(
    ("source", "good", "bad"),
    [("$key", b"007", [None, b"\xff", b"x" * 300]), ("$key.id", b'{"id":"007"}', [b"{}", b"7x"])],
)
def test_the_series_can_come_from_the_key(source, good, bad):
    keys = [good, *bad]
    messages = [payload(ACTUAL, series=ABSENT)] * len(keys)
    decoded = decoder(map={"series": source}).decode("actuals", messages, keys)
    assert decoded.rows["series"].to_list() == ["007"]
    assert [each.detail[:4] for each in decoded.rejections] == ["$key"] * len(bad)


@pytest.mark.parametrize("sources", [{"model": "$key"}, {"value": "=1"}, {"seris": "id"}])
def test_an_impossible_map_is_refused(sources):
    with pytest.raises(InputError, match="map"):
        decoder(map=sources)


@pytest.mark.parametrize("kind", ["predictions", "actuals"])
def test_a_result_does_not_depend_on_the_neighbours(kind):
    rng, decode = random.Random(1), decoder(timezone="Europe/Berlin").decode
    messages = [mutate(rng.choice(SAMPLES[kind]), rng) for _ in range(500)]
    alone = [results(decode(kind, [message]))[0] for message in messages]
    assert results(decoder(timezone="Europe/Berlin").decode(kind, messages)) == alone
    assert results(decode(kind, messages)) == alone
    assert {type(result) for result in alone} == {list, tuple}


@pytest.mark.parametrize("kind", ["predictions", "actuals"])
def test_encoding_and_decoding_give_the_same_rows(kind):
    odd = [payload(SAMPLES[kind][0], series='a"\\\n}é', value=x) for x in (0.1 + 0.2, 1e-300, 1e22)]
    decoded = decoder().decode(kind, [*map(payload, SAMPLES[kind]), *odd])
    encoded = encode_messages(kind, decoded.rows)
    again = decoder().decode(kind, encoded["payload"].cast(pl.Binary).to_list())
    assert not decoded.rejections
    assert results(again) == results(decoded)


def test_step_numbers_stay_numbers_and_nan_does_not_become_null():
    rows = pl.DataFrame({"series": ["a", "a"], "time": [3, 4], "value": [1.0, float("nan")]})
    payloads = encode_messages("actuals", rows, step_numbers=True)["payload"]
    assert json.loads(payloads[0]) == {"series": "a", "time": 3, "value": 1}
    decoded = decoder(step="1").decode("actuals", payloads.cast(pl.Binary).to_list())
    assert decoded.rows["time"].to_list() == [3]
    assert decoded.rejections[0].outcome.reason == "non_finite"


def test_a_trajectory_with_a_gap_is_not_closed_up():
    rows = decoder().decode("predictions", [payload(POINT, value=None, values=[1, 2, 3])]).rows
    with pytest.raises(InputError, match="value missing"):
        encode_messages("predictions", rows.filter(pl.col("offset") != 1))


def test_no_messages_have_no_outcomes():
    rows = decoder().decode("predictions", []).rows
    assert [len(part) for part in message_outcomes(rows["message"], np.empty(0, np.uint8))] == [
        0,
        0,
    ]
