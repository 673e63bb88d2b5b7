import polars as pl
import pytest

from stream_eval.errors import InputError
from stream_eval.inputs.numbers import read_numbers


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["39.523,75", "4.308", "-"], [39523.75, 4308, None]),
        (["1,234.5", "1,234", "N/A"], [1234.5, 1234, None]),
        (["1 234,5", "1\u00a0000", "1'000'000"], [1234.5, 1000, 1e6]),
        (["12,34,567.5", "$3", "4 €"], [1234567.5, 3, 4]),
        (["(1.5)", "2.5-", "−3", " +4 ", "1E3"], [-1.5, -2.5, -3, 4, 1000]),
        (["1.234", "NaN", "#N/A"], [1.234, None, None]),
        (["0,123", "1,234"], [0.123, 1.234]),
    ],
)
def test_spellings(cells, numbers):
    (parsed,) = read_numbers([pl.Series(cells)], None)
    assert (parsed.values.to_list(), parsed.faults) == (numbers, None)


@pytest.mark.parametrize("cell", ["1,5", "12%", "about 3", "1.2.3", "#DIV/0!", "1 2"])
def test_a_stray_cell_is_a_fault_and_changes_no_other(cell):
    (parsed,) = read_numbers([pl.Series(["1.234", "2.5", cell])], None)
    assert parsed.values.to_list() == [1.234, 2.5, None]
    hint = ": remove the percent sign" if cell.endswith("%") else ""
    assert parsed.faults.to_list() == [None, None, f"'{cell}' is not a number{hint}"]


@pytest.mark.parametrize(("cell", "doubt_points"), [("1,234", False), ("1.234", True)])
def test_a_mark_that_nothing_settles_is_refused(cell, doubt_points):
    column = pl.Series([cell, "987"])
    with pytest.raises(InputError, match="--decimal"):
        read_numbers([column], None, doubt_points)
    readings = {read_numbers([column], mark)[0].values[0] for mark in ("point", "comma")}
    assert readings == {1.234, 1234}


def test_one_column_settles_the_mark_of_another():
    parsed, _ = read_numbers([pl.Series(["1.234"]), pl.Series(["2,5"])], None, doubt_points=True)
    assert parsed.values[0] == 1234
