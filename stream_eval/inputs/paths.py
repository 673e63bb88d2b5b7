"""Find the files that an argument names, and read what their paths say."""

import glob
import re
from pathlib import Path
from urllib.parse import unquote

from stream_eval.errors import InputError
from stream_eval.inputs.plans import listed

STANDARD_INPUT = Path("-")

_TABLE = re.compile(r".*\.(csv|tsv|parquet|pq|jsonl?|ndjson|xls[xm]?|ods)(\.gz)?", re.IGNORECASE)
_AS_OF = re.compile(
    r"as[-_]?of[-_= ]?(\d{4})-?(\d\d)-?(\d\d)(?:[T_](\d\d)[-:]?(\d\d)[-:]?(\d\d)?)?", re.IGNORECASE
)


def find_files(argument: str) -> tuple[list[Path], list[str]]:
    """The files of a path, a folder or a glob, in order of name; and notes on those left out."""
    path = Path(argument).expanduser()
    if path == STANDARD_INPUT or (path.exists() and not path.is_dir()):
        return [path], []
    if "://" in argument:
        raise InputError("only local files are read: download it, or pipe it in and name it -")
    matches = [path] if path.is_dir() else map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
    tables, others = set[Path](), set[Path]()
    for match in matches:
        if not match.is_dir():
            tables.add(match)
        for file in match.rglob("*"):
            hidden = any(part[0] in "._~" for part in file.relative_to(match).parts)
            if file.is_file() and not hidden:
                (tables if _TABLE.fullmatch(file.name) else others).add(file)
    if not tables:
        problem = "holds no CSV, Parquet, JSON or Excel file" if path.is_dir() else "does not exist"
        raise InputError(f"{argument} {problem}")
    left_out = sorted(file.name for file in others - tables)
    return sorted(tables), [f"{argument}: left out {listed(left_out)}"] if left_out else []


def path_columns(path: Path) -> dict[str, str]:
    """Values that hold for a whole file: its vintage, and the partitions that it is in.

    >>> path_columns(Path("model=lgbm/load_asof_2026-03-01T0930Z.csv"))
    {'model': 'lgbm', 'as_of': '2026-03-01T09:30:00Z'}
    """
    partitions = (part.partition("=") for part in path.parent.parts)
    columns = {name: unquote(value) for name, equals, value in partitions if name and equals}
    if vintage := _AS_OF.search(path.name):
        columns["as_of"] = "{}-{}-{}T{}:{}:{}Z".format(*vintage.groups("00"))
    return columns


def hub_model(path: Path) -> str | None:
    """A hub keeps each model in a folder of its name, and repeats that after each file's date.

    >>> hub_model(Path("downloads/2026-03-07-team-arima.csv"))
    'team-arima'
    """
    named = re.fullmatch(r"\d{4}-\d\d-\d\d-([^.]+)\..*", path.name)
    return named[1] if named else None if path == STANDARD_INPUT else path.resolve().parent.name
