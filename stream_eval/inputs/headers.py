"""Find the header among the first rows of a CSV file or a worksheet."""

import re
from collections import Counter
from collections.abc import Sequence

import polars as pl

from stream_eval.errors import InputError
from stream_eval.inputs.layouts import KNOWN_NAMES, plain
from stream_eval.inputs.loaded import Loaded, skip

HEAD_ROWS = 100

_NUMBER_OR_DATE = re.compile(r"[-+(]?[\d.,]+(e[-+]?\d+)?\)?|\d+[-/.]\d+[-/.]\d+.*", re.IGNORECASE)
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+([T ]\d|$)")


def find_header(rows: Sequence[Sequence[str]]) -> int:
    """The position of the row of words that names the most fields, or else the most columns."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    data = [cells for cells in filled if any(map(_NUMBER_OR_DATE.fullmatch, cells))]
    usual_width = Counter(map(len, data)).most_common(1)[0][0] if data else 0
    _refuse_dates_across(data, usual_width)

    def merit(position: int) -> tuple[int, int, bool, int]:
        cells = filled[position]
        known = sum(plain(cell) in KNOWN_NAMES for cell in cells)
        leads_data = any(row in data for row in filled[position + 1 : position + 2])
        return known, len(cells), leads_data, -position

    candidates = [
        position
        for position, cells in enumerate(filled)
        if len(cells) >= usual_width - 1
        and not all(map(_NUMBER_OR_DATE.fullmatch, cells))
        and not any(map(_DATE.match, cells))
    ]
    if not candidates:
        raise InputError(
            f"found no row of column names in the first {HEAD_ROWS} rows"
            if any(filled)
            else "is empty"
        )
    return max(candidates, key=merit)


def _refuse_dates_across(data: list[list[str]], width: int) -> None:
    """The first row of data is all dates, but for some names, and no other row has one."""
    dates = [list(filter(_DATE.match, cells)) for cells in data]
    if (
        len(dates) > 1
        and len(dates[0]) > max(2, width) // 2
        and len(data[0]) >= width - 1
        and not any(dates[1:])
    ):
        raise InputError(
            f"has dates such as {dates[0][0]!r} as column names: "
            "transpose it, so that each time has a row"
        )


def column_names(header: Sequence[str]) -> list[str]:
    """Distinct names for a header's cells.

    >>> column_names(["", " unit", "unit"])
    ['Unnamed: 0', 'unit', 'unit (2)']
    """
    names, seen = [], Counter[str]()
    for position, cell in enumerate(header):
        name = cell.strip() or f"Unnamed: {position}"
        seen[name] += 1
        if seen[name] > 1 and plain(name) in KNOWN_NAMES:
            raise InputError(f"two columns are named {name!r}: rename one")
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def skip_titles(rows: Sequence[Sequence[str]]) -> Loaded:
    """Account for the rows above the header."""
    texts = pl.Series([" ".join(row).strip()[:80] for row in rows], dtype=pl.String)
    return skip(pl.int_range(1, len(rows) + 1, eager=True), "title", "above the header: " + texts)
