import json
import random
import threading
from datetime import UTC, datetime
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer
from io import BytesIO

import fastavro
import pytest

from stream_eval.errors import UnavailableError
from stream_eval.messages import Decoder
from stream_eval.settings import validate_settings
from tests.support.messages import ACTUAL, payload
from tests.support.parts import free_port

METER = {"type": "record", "name": "Meter", "fields": [{"name": "id", "type": "long"}]}
PRICE = {"type": "bytes", "logicalType": "decimal", "precision": 6, "scale": 2}
READING = {
    "type": "record",
    "name": "Reading",
    "fields": [
        {"name": "meter", "type": "Meter"},
        {"name": "time", "type": {"type": "long", "logicalType": "timestamp-micros"}},
        {"name": "value", "type": ["null", "double"]},
        {"name": "price", "type": PRICE},
        {"name": "signature", "type": "bytes"},
    ],
}
ANSWERS = {
    "/schemas/ids/1": {
        "schema": json.dumps(READING),
        "references": [{"name": "Meter", "subject": "meter", "version": 1}],
    },
    "/subjects/meter/versions/1": {
        "schema": json.dumps(METER),
        "subject": "meter",
        "version": 1,
        "id": 9,
    },
    "/schemas/ids/2": {"schema": "{}", "schemaType": "JSON"},
    "/schemas/ids/3": {"schema": 'syntax = "proto3";', "schemaType": "PROTOBUF"},
    "/schemas/ids/4": {"schema": '"string"'},
}
TIME = datetime(2026, 3, 1, 11, tzinfo=UTC)


class MockRegistry(BaseHTTPRequestHandler):
    def do_GET(self):
        status, answer = 200, ANSWERS.get(self.path.partition("?")[0])
        if self.server.failure:
            status, answer = self.server.failure, {"error_code": self.server.failure, "message": ""}
        elif not answer:
            status, answer = 404, {"error_code": 40403, "message": "Schema not found"}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def registry():
    with HTTPServer(("127.0.0.1", 0), MockRegistry) as server:
        server.failure = None
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def decoder(port, **sources):
    url = f"http://user:hunter2@127.0.0.1:{port}"
    return Decoder(validate_settings({"step": "1h", "schema_registry": url, "map": sources}))


def framed(schema_id, content):
    return b"\0" + schema_id.to_bytes(4) + content


def reading(value=1.5):
    named, content = {}, BytesIO()
    fastavro.parse_schema(METER, named)
    record = {"meter": {"id": 7}, "time": TIME, "value": value, "price": Decimal("92.50")}
    schema = fastavro.parse_schema(READING, named)
    fastavro.schemaless_writer(content, schema, record | {"signature": b"\xff"})
    return framed(1, content.getvalue())


def test_avro_framed_json_and_plain_json_share_a_topic(registry):
    messages = [reading(), reading(None), framed(2, payload(ACTUAL)), payload(ACTUAL)]
    rows = decoder(registry.server_port, series="meter.id|series").decode("actuals", messages).rows
    assert rows["time"].to_list() == [TIME.timestamp() * 1e6] * 4
    assert rows.select("series", "value", "price").rows() == [
        ("7", 1.5, 92.5),
        ("7", None, 92.5),
        *[("site-7", 40.7, None)] * 2,
    ]


def test_framed_json_needs_no_registry():
    plain = Decoder(validate_settings({"step": "1h"}))
    assert plain.decode("actuals", [framed(2, payload(ACTUAL))]).rows["value"].item() == 40.7


def test_an_avro_key_names_the_series(registry):
    keyed = decoder(registry.server_port, series="$key")
    assert keyed.decode("actuals", [reading()], [framed(4, b"\x04ab")]).rows["series"][0] == "ab"


@pytest.mark.parametrize(
    ("message", "detail"),
    [
        (reading(float("nan")), "NaN"),
        (reading()[:-4], "not Avro"),
        (reading() + b"x", "bytes left"),
        (framed(3, b"x"), "PROTOBUF"),
        (framed(99, b"x"), "no schema 99"),
        (framed(2**32 - 1, b"x"), "not a schema id"),
        (b"\0\0", "too short"),
    ],
    ids=range(7),
)
def test_a_bad_message_is_rejected(registry, message, detail):
    decoded = decoder(registry.server_port, series="meter.id").decode("actuals", [message])
    assert detail in decoded.rejections[0].detail


def test_damaged_avro_is_always_accounted_for(registry):
    rng, messages = random.Random(2), [bytearray(reading()) for _ in range(1000)]
    for message in messages:
        start = rng.randrange(5, len(message))
        message[start : start + 2] = rng.randbytes(rng.randrange(9))
    decode = decoder(registry.server_port, series="meter.id").decode
    decoded = decode("actuals", list(map(bytes, messages)))
    assert len(decoded.rows) + len(decoded.rejections) == 1000


@pytest.mark.parametrize("status", [401, 404, 500])
def test_a_failing_registry_rejects_nothing_and_is_asked_again(registry, status):
    decode = decoder(registry.server_port, series="meter.id").decode
    registry.failure = status
    with pytest.raises(UnavailableError, match=f"HTTP {status}"):
        decode("actuals", [reading()])
    registry.failure = None
    assert len(decode("actuals", [reading()]).rows) == 1


def test_an_unreachable_registry_does_not_show_its_password():
    with pytest.raises(UnavailableError, match="schema registry") as caught:
        decoder(free_port()).decode("actuals", [reading()])
    assert "hunter2" not in str(caught.value)
