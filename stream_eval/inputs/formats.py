"""Open a file as a table of raw cells. Its first bytes tell the format, whatever its name."""

import csv
import gzip
import re
import sys
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl
from pydantic_core import from_json

from stream_eval.errors import InputError
from stream_eval.inputs.headers import HEAD_ROWS, column_names, find_header, skip_titles
from stream_eval.inputs.layouts import plain
from stream_eval.inputs.loaded import FAULT, ROW, Loaded
from stream_eval.inputs.objects import all_keys, dict_columns
from stream_eval.inputs.paths import STANDARD_INPUT
from stream_eval.inputs.plans import listed
from stream_eval.records import Kind
from stream_eval.settings import Settings

_HEAD_BYTES = 1 << 22
_GZIP, _PARQUET, _WORKBOOKS = b"\x1f\x8b", b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_JSON_START = re.compile(rb"\s*(?:(?:```|#|//).*\s*){0,5}(\[\s*)?\{\s*\"")
_SEPARATORS = "\t;|,"  # commas last: on a tie, they are decimal commas
_JSON_BATCH = 100_000


@dataclass
class Sheet:
    cells: pl.LazyFrame  # with ROW, and perhaps FAULT
    titles: Loaded = field(default_factory=Loaded)
    doubt_points: bool = False


def open_sheet(path: Path, kind: Kind, settings: Settings) -> Sheet:
    source: Path | bytes = path
    if path == STANDARD_INPUT or not path.is_file():  # a pipe can be read only once
        source = sys.stdin.buffer.read() if path == STANDARD_INPUT else path.read_bytes()
    if _head(source).startswith(_GZIP):
        source = gzip.decompress(_whole(source))
    if _head(source).startswith(_PARQUET):
        return Sheet(pl.scan_parquet(source, glob=False).with_row_index(ROW, 1))
    if _head(source).startswith(_WORKBOOKS):
        return _open_workbook(_whole(source), kind, settings.sheet)
    if settings.encoding:
        source = _whole(source).decode(settings.encoding).encode()
    head = _head(source).removeprefix(_BYTE_ORDER_MARK)
    if json_start := _JSON_START.match(head):
        return _open_json(_whole(source).removeprefix(_BYTE_ORDER_MARK), bool(json_start[1]))
    return _open_csv(source, head)


def _head(source: Path | bytes) -> bytes:
    if isinstance(source, bytes):
        return source[:_HEAD_BYTES]
    with source.open("rb") as file:
        return file.read(_HEAD_BYTES)


def _whole(source: Path | bytes) -> bytes:
    return source if isinstance(source, bytes) else source.read_bytes()


def _open_csv(source: Path | bytes, head: bytes) -> Sheet:
    if re.search(rb"\r[^\n]", head):  # polars does not end a line at a lone carriage return
        source = _whole(source).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    whole_lines = head.splitlines(keepends=True)[: -1 if len(head) > _HEAD_BYTES - 4 else None]
    lines = [line.decode() for line in whole_lines[:HEAD_ROWS]]
    separator = max(_SEPARATORS, key=lambda separator: _regular_rows(lines, separator))
    rows = _split(lines, separator)
    header = find_header([cells for cells, _ in rows])
    names = column_names(rows[header][0])
    cells = pl.scan_csv(
        source,
        has_header=False,
        separator=separator,
        skip_lines=rows[header][1],
        schema=dict.fromkeys([*names, FAULT], pl.String),
        missing_columns="insert",
        extra_columns="ignore",
        truncate_ragged_lines=True,
        raise_if_empty=False,
        glob=False,
    )
    too_long = pl.when(pl.col(FAULT).str.strip_chars() != "")
    cells = cells.with_columns(too_long.then(pl.lit("has more cells than the header")).alias(FAULT))
    titles = skip_titles([cells for cells, _ in rows[:header]])
    return Sheet(cells.with_row_index(ROW, header + 2), titles, doubt_points=separator == ";")


def _split(lines: list[str], separator: str) -> list[tuple[list[str], int]]:
    """Each row's cells, and the line that it ends on."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [(cells, reader.line_num) for cells in reader]


def _regular_rows(lines: list[str], separator: str) -> int:
    widths = Counter(len(cells) for cells, _ in _split(lines, separator) if len(cells) > 1)
    return max(widths.values(), default=0)


def _open_workbook(data: bytes, kind: Kind, name: str | None) -> Sheet:
    import fastexcel

    try:
        book = fastexcel.read_excel(data)
        if name is not None and name not in book.sheet_names:
            raise InputError(f"has no sheet {name!r}, only {listed(book.sheet_names)}")
        wanted = [name] if name else [one for one in book.sheet_names if plain(one) == kind]
        options: dict[str, Any] = {"header_row": None, "skip_rows": 0}
        sheets = [
            book.load_sheet(one, dtypes="string", **options) for one in wanted or book.sheet_names
        ]
        if len(sheets) > 1:
            sheets = [
                one for one in sheets if one.visible == "visible" and min(one.width, one.height) > 1
            ]
        if len(sheets) != 1:
            raise InputError(f"name one of its sheets, {listed(book.sheet_names)}, with --sheet")
        texts = pl.DataFrame(sheets[0])
        numbers = pl.DataFrame(book.load_sheet(sheets[0].name, dtypes="float", **options))
    except fastexcel.FastExcelError as error:
        raise InputError(f"cannot be read as a workbook: {str(error).splitlines()[0]}") from None
    rows = texts.head(HEAD_ROWS).fill_null("").rows()
    header = find_header(rows)
    names = column_names(rows[header])
    cells = pl.DataFrame(dict(zip(names, map(_exact, texts, numbers), strict=True)))
    return Sheet(cells.with_row_index(ROW, 1)[header + 1 :].lazy(), skip_titles(rows[:header]))


def _exact(text: pl.Series, number: pl.Series) -> pl.Series:
    """Undo rounding: as text a number keeps nine decimals, and a time is a fraction of a day."""
    cell = pl.lit(text)
    time = cell.str.to_datetime("%F %T%.f", strict=False).dt.round("1s")
    rounded = cell.cast(pl.Float64, strict=False) != number
    is_fraction = cell.str.contains(r":\d\d\.\d+$")
    exact = pl.when(rounded).then(number.cast(pl.String)).when(is_fraction)
    cells = pl.select(exact.then(time.dt.to_string("%F %T")).fill_null(cell)).to_series()
    # A time of day is stored as a moment of the workbook's day zero.
    cells = cells.str.replace(r"^(?:1899-12-31|1904-01-01) ", "")
    return cells.str.replace(r"^(?:1900-01-01|1904-01-02) 00:00:00$", "24:00:00")


def _open_json(data: bytes, is_array: bool) -> Sheet:
    try:
        objects = iter(from_json(data)) if is_array else map(_decode_line, data.splitlines())
    except ValueError as error:
        raise InputError(f"is not valid JSON: {error}") from None
    frames = []
    while batch := list(islice(objects, _JSON_BATCH)):
        rows = [one if isinstance(one, dict) else {FAULT: "is not an object"} for one in batch]
        frames.append(pl.DataFrame(dict_columns(rows, all_keys(rows))))
    cells = pl.concat(frames, how="diagonal_relaxed")
    if cells.columns == [FAULT]:
        raise InputError("JSON must be an array of objects, or have one object on each line")
    return Sheet(cells.with_row_index(ROW, 1).lazy())


def _decode_line(line: bytes) -> Any:
    try:
        return from_json(line.rstrip(b", "))
    except ValueError as error:
        line.decode()  # a wrong encoding is a fault of the whole file
        return {FAULT: f"is not a line of JSON: {error}"} if line.strip() else {}
