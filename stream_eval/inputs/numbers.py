"""Read columns of numbers, whichever decimal mark and digit grouping they are written with."""

from collections.abc import Sequence

import polars as pl

from stream_eval.errors import InputError
from stream_eval.inputs.cells import Parsed, any_faults, complaint, is_text, tidy, wrong_type

_MARKS = {"point": (".", ","), "comma": (",", ".")}  # the decimal mark and the other one
_GROUPING = " '\N{RIGHT SINGLE QUOTATION MARK}"
# `1.234` and `1,234` read two ways.
_EITHER = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"


def read_numbers(
    columns: Sequence[pl.Series], decimal: str | None, doubt_points: bool = False
) -> list[Parsed]:
    """Read a table's numbers as Float64. NaN counts as missing.

    With no `decimal`, the cells of all the columns must show which mark they use. `1.234` is
    taken at face value, unless the table is of a kind that should make us `doubt_points`.
    """
    trust_points = decimal == "point" or (decimal is None and not doubt_points)
    parsed = [_read_plain(column, trust_points) for column in columns]
    if all(one is not None for one in parsed):
        return [one for one in parsed if one is not None]
    # All text is read as one column: a wide table may have thousands.
    written = pl.concat(column.cast(pl.String) for column in columns if is_text(column))
    text = _without_ornaments(written)
    cells = _read_text(written, text, decimal or _decimal_mark(text, doubt_points))
    parts = cells.iter_slices(len(columns[0]))
    return [_parsed(next(parts)) if is_text(column) else _read_typed(column) for column in columns]


def looks_numeric(column: pl.Series) -> pl.Series:
    """Whether each cell that is not missing reads as a number in some convention."""
    text = _without_ornaments(column).drop_nulls()
    return text.str.contains(_pattern("point")) | text.str.contains(_pattern("comma"))


def _read_plain(column: pl.Series, trust_points: bool) -> Parsed | None:
    if not is_text(column):
        return _read_typed(column)
    if not trust_points and len(column):
        return None
    numbers = column.cast(pl.String).cast(pl.Float64, strict=False)
    all_read = (
        numbers.count() == column.count() or not tidy(column.filter(numbers.is_null())).count()
    )
    return _read_typed(numbers) if all_read else None


def _read_typed(column: pl.Series) -> Parsed:
    if not column.dtype.is_numeric():
        return wrong_type(column, "numbers", pl.Float64)
    numbers = column.cast(pl.Float64)
    return Parsed(numbers.fill_nan(None) if numbers.is_nan().any() else numbers)


def _without_ornaments(column: pl.Series) -> pl.Series:
    """Drop currency signs, and put a typographic or an accountant's minus in front."""
    text = tidy(column).str.replace_all(r" ?[$€£¥] ?", "").str.replace(r"^[−–]", "-")
    return text.str.replace(r"^\(([0-9].*)\)$|^([0-9].*)-$", "-${1}${2}")


def _pattern(decimal: str) -> str:
    mark, other = _MARKS[decimal]
    # In groups of three, or in India's groups of two before the last three.
    grouped = (
        rf"[1-9][0-9]{{0,2}}(?:[{other}{_GROUPING}][0-9]{{2,3}})*[{other}{_GROUPING}][0-9]{{3}}"
    )
    digits = rf"(?:(?:{grouped}|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"
    return rf"^[-+]?(?:{digits}(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity))$"


def _decimal_mark(cells: pl.Series, doubt_points: bool) -> str:
    point, comma = (cells.str.contains(_pattern(decimal)) for decimal in _MARKS)
    for_point, for_comma = int((point & ~comma).sum()), int((comma & ~point).sum())
    open_cells = cells.filter(cells.str.contains(_EITHER))
    # Where points are the rule, a few stray commas do not outvote many cells like `1.234`.
    if not doubt_points and not cells.str.contains(r"\..*,").any():
        for_point += int(open_cells.str.contains(".", literal=True).sum())
    if for_point == for_comma and len(open_cells):
        raise InputError(
            f"{open_cells[0]!r} may have a decimal mark or a thousands separator: "
            "name the decimal mark with --decimal point or --decimal comma"
        )
    return "comma" if for_comma > for_point else "point"


def _read_text(column: pl.Series, text: pl.Series, decimal: str) -> pl.DataFrame:
    mark, other = _MARKS[decimal]
    cell = pl.col("text")
    readable = cell.str.contains(_pattern(decimal))
    bare = cell.str.replace_all(f"[{other}{_GROUPING}]", "").str.replace(mark, ".", literal=True)
    hint = pl.when(cell.str.ends_with("%")).then(pl.lit(": remove the percent sign"))
    problem = "is not a number" + hint.fill_null("")
    return pl.DataFrame({"text": text, "written": column}).select(
        value=pl.when(readable).then(bare.cast(pl.Float64, strict=False)),
        fault=pl.when(~readable).then(complaint(pl.col("written"), problem)),
    )


def _parsed(cells: pl.DataFrame) -> Parsed:
    return Parsed(cells["value"], any_faults(cells["fault"]))
