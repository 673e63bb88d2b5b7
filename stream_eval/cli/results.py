"""The options that say where results go, and the printing of them."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from stream_eval.errors import InputError

if TYPE_CHECKING:
    import polars as pl

_ROWS_SHOWN = 2000
_UNLIMITED_WIDTH = 10_000


class Form(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


Format = Annotated[Form, Option(help="A table for people, or every column as JSON or CSV.")]
Report = Annotated[Path | None, Option(metavar="FILE", help="Also write an HTML report.")]
Series = Annotated[str | None, Option(metavar="NAME", help="Show this series only.")]
Skipped = Annotated[
    Path | None, Option(metavar="FILE", help="List each row that was not used, and why, as CSV.")
]


def print_frame(frame: "pl.DataFrame", form: Form) -> None:
    from stream_eval.outputs.terminal import csv_rows, json_rows

    if form is Form.TABLE:
        _print_table(frame)
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(json_rows(frame) + b"\n" if form is Form.JSON else csv_rows(frame))
        sys.stdout.buffer.flush()


def tell(line: str) -> None:
    """Say something beside the results, on standard error."""
    from stream_eval.outputs.terminal import printable

    print(printable(line), file=sys.stderr)


def write_file(path: Path, data: bytes) -> None:
    try:
        path.write_bytes(data)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    tell(f"wrote {path}")


def _print_table(frame: "pl.DataFrame") -> None:
    from rich.console import Console

    from stream_eval.outputs.terminal import render_table

    table = render_table(frame.head(_ROWS_SHOWN))
    # Long names may fold to fit a terminal, but a number is never cut short.
    console = Console(width=_UNLIMITED_WIDTH)
    terminal = Console()
    if terminal.is_terminal and console.measure(table).minimum <= terminal.width:
        console = terminal
    with console.capture() as capture:
        console.print(table)
    encoding = console.encoding
    print(capture.get().encode(encoding, "backslashreplace").decode(encoding), end="", flush=True)
    if len(frame) > _ROWS_SHOWN:
        tell(f"shown: {_ROWS_SHOWN:,} of {len(frame):,} rows; --format csv gives them all")
