"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from stream_eval.errors import InputError

Step = Annotated[
    str | None, Option(metavar="SPAN", help="The series' spacing: 15m, 1h, 1d, 1w, 1mo, 1q, 1y.")
]
Window = Annotated[
    str | None,
    Option(metavar="SPAN", help="Steps (168), a span (7d) or 'all'. Separate several by commas."),
]
Season = Annotated[
    str | None, Option(metavar="SPAN", help="One seasonal cycle, in steps (24) or as a span (1w).")
]
Timezone = Annotated[
    str | None,
    Option(metavar="ZONE", help="The zone of calendar steps and of times without an offset."),
]
Config = Annotated[Path | None, Option(metavar="FILE", help="A TOML file of settings.")]
Resample = Annotated[
    str | None,
    Option(metavar="sum|mean", help="Combine actuals that come at a finer step than forecasts."),
]
Map = Annotated[
    list[str] | None,
    Option("--map", metavar="FIELD=COLUMN", help="Name the column of a field. Repeatable."),
]
Kafka = Annotated[str | None, Option(metavar="HOST:PORT", help="Kafka brokers, comma-separated.")]


def parse_map(entries: list[str] | None) -> dict[str, str]:
    """
    >>> parse_map(["value=load [MW]"])
    {'value': 'load [MW]'}
    """
    mapping = {}
    for entry in entries or ():
        field, equals, column = entry.partition("=")
        if not equals:
            raise InputError(f"--map takes FIELD=COLUMN, such as value=forecast, not {entry!r}")
        mapping[field.strip()] = column.strip()
    return mapping
