"""Write a frame for a person at a terminal, as JSON, or as CSV."""

import math
import re
from datetime import datetime
from typing import TYPE_CHECKING, Any

import polars as pl
import polars.selectors as cs

if TYPE_CHECKING:
    from rich.table import Table

UNDEFINED = "–"

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"
_TEXT = cs.string(include_categorical=True) | cs.enum()


def render_table(frame: pl.DataFrame) -> "Table":
    """Names are shown as text, whatever markup or escape codes they hold."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in frame:
        heading = Text(printable(column.name))
        if column.dtype.is_numeric():
            table.add_column(heading, justify="right", no_wrap=True)
        else:
            table.add_column(heading, overflow="fold")
    for row in zip(*map(format_column, frame), strict=True):
        table.add_row(*map(Text, row))
    return table


def format_column(column: pl.Series) -> list[str]:
    """A column's cells as text. Its numbers share their decimals, so that they line up."""
    if column.dtype.is_float():
        form = _number_format(column)
        return [UNDEFINED if cell is None else format(cell, form) for cell in column.fill_nan(None)]
    return [_format_cell(cell) for cell in column]


def printable(text: str) -> str:
    r"""Show control characters instead of sending them to the terminal.

    >>> print(printable("\x1b[31mred"))
    \x1b[31mred
    """
    return _CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)


def json_rows(frame: pl.DataFrame) -> bytes:
    """An array of objects, with RFC 3339 times and `null` for what is undefined."""
    return _with_text_times(frame).write_json().encode()


def csv_rows(frame: pl.DataFrame) -> bytes:
    """CSV in which a name that starts like a formula stays text in a spreadsheet."""
    frame = frame.with_columns(_TEXT.cast(pl.String).str.replace(_FORMULA_START, "'$1"))
    frame = frame.rename(lambda name: re.sub(_FORMULA_START, r"'\1", name))
    return _with_text_times(frame).write_csv().encode()


def _with_text_times(frame: pl.DataFrame) -> pl.DataFrame:
    times = cs.datetime().dt.to_string("iso:strict").str.replace(r"\.0+\b", "")
    return frame.with_columns(times.str.replace(r"\+00:00$", "Z"))


def _number_format(column: pl.Series) -> str:
    """About four digits of a typical value."""
    sizes = column.abs().filter(column.is_finite() & (column != 0))
    typical, greatest = sizes.quantile(0.5, "lower"), sizes.max()
    if not isinstance(typical, float) or not isinstance(greatest, float):
        return ".0f"
    if typical < 1e-4 or greatest >= 1e12:
        return ".3g"
    digits = math.floor(math.log10(typical)) + 1
    return f",.{max(0, 4 - digits) if digits > 0 else 3 - min(0, digits + 1)}f"


def _format_cell(cell: Any) -> str:
    if cell is None:
        return UNDEFINED
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, datetime):
        return f"{cell:%Y-%m-%d %H:%M:%S}".removesuffix(":00")
    return printable(str(cell))
