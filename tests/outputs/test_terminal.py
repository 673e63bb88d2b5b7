import json
from datetime import UTC, datetime

import polars as pl
import pytest

from stream_eval.outputs.terminal import csv_rows, format_column, json_rows


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ([2071.51, None], ["2,072", "–"]),
        ([0.7496, -0.05, 0.3], ["0.750", "-0.050", "0.300"]),
        ([0.00123], ["0.0012"]),
        ([3e-9, 1e15], ["3e-09", "1e+15"]),
    ],
)
def test_numbers_keep_their_leading_digits(values, shown):
    assert format_column(pl.Series(values)) == shown


def test_json_has_rfc_3339_times_and_null_for_undefined():
    time = pl.Series([datetime(2026, 3, 1, 10, tzinfo=UTC)])
    local = time.dt.convert_time_zone("Asia/Kolkata")
    frame = pl.DataFrame({"utc": time, "local": local, "mae": [float("nan")]})
    assert json.loads(json_rows(frame)) == [
        {"utc": "2026-03-01T10:00:00Z", "local": "2026-03-01T15:30:00+05:30", "mae": None}
    ]


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_csv_keeps_formulas_as_text_and_numbers_as_numbers(dtype):
    names = pl.Series(["=1+1", "+a", " @b", "-c", "a-b"], dtype=dtype)
    lines = csv_rows(pl.DataFrame({"=name": names, "bias": -1.5})).decode().splitlines()
    assert lines == ["'=name,bias", *(f"{n},-1.5" for n in ("'=1+1", "'+a", "' @b", "'-c", "a-b"))]
