import json

import jsonschema
import pytest

from stream_eval.cli.schema import schema
from tests.support.messages import ABSENT, ACTUAL, POINT, SAMPLES, payload


@pytest.mark.parametrize(
    ("kind", "bad"),
    [
        ("predictions", payload(POINT, value=ABSENT)),
        ("predictions", payload(POINT, target_time="tomorrow")),
        ("actuals", payload(ACTUAL, value="1")),
        (None, payload(ACTUAL, series=ABSENT)),
    ],
    ids=range(4),
)
def test_the_printed_schema_tells_good_messages_from_bad(kind, bad, capsys):
    schema(kind)
    validator = jsonschema.Draft202012Validator(json.loads(capsys.readouterr().out))
    validator.check_schema(validator.schema)
    assert all(map(validator.is_valid, SAMPLES[kind] if kind else [POINT, ACTUAL]))
    assert not validator.is_valid(json.loads(bad))
