"""Sample messages, and seeded damage to them."""

import json

ABSENT = object()
POINT = {
    "series": "site-7",
    "model": "lgbm",
    "issue_time": "2026-03-01T10:00:00Z",
    "target_time": "2026-03-01T11:00:00Z",
    "value": 41.2,
}
ACTUAL = {"series": "site-7", "time": "2026-03-01T11:00:00Z", "value": 40.7}
SAMPLES = {
    "predictions": [
        POINT,
        POINT | {"issue_time": 1772359200123, "target_time": "2026-03-01T17:30:00+05:30"},
        POINT | {"model": "q", "quantiles": {"0.1": 38.0, "0.9": 45.1}, "labels": {"site": "n"}},
        POINT | {"model": "t", "value": None, "values": [1, 2, 3], "quantiles": {"0.2": [0, 1, 2]}},
        POINT | {"model": "median", "value": None, "quantiles": {"0.5": [1, 2]}},
    ],
    "actuals": [
        ACTUAL,
        ACTUAL | {"as_of": "2026-03-02T06:00:00.5Z", "price": 92.5, "labels": {"quality": "est"}},
        ACTUAL | {"time": 1772366400000, "value": None},
    ],
}
_ODD_VALUES = [
    *(ABSENT, None, True, 0, -1, 0.5, 1e308, -1e308, 10**30, 2**63 - 1, float("nan"), 1772359200),
    *("", " ", "12abc", "\0", "\ud800", "<b>", "x" * 300, [], [1], [[1]], {}, {"0.5": 1}),
    *("0001-01-01", "9999-12-31T23:59:59Z", "2026-03-01", "2026-03-01 11:00", 1772359200000.5),
]


def payload(record, **changes):
    fields = {key: value for key, value in (record | changes).items() if value is not ABSENT}
    return json.dumps(fields).encode()


def mutate(record, rng):
    """A message with one field replaced, or a few bytes changed. It holds no line break."""
    if rng.random() < 0.4:
        return payload(record, **{rng.choice(list(record)): rng.choice(_ODD_VALUES)})
    data = bytearray(payload(record))
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        start = rng.randrange(len(data))
        alphabet = rng.choice([b"0123456789", b'0 -+:.,eTZ"{}[]\\', range(11, 256)])
        data[start : start + rng.choice([0, 1, 1, 3])] = rng.choices(alphabet, k=rng.randrange(3))
    return bytes(data)
