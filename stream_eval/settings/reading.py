"""Settings that say how files, tables and messages are read."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from stream_eval.settings.section import Section, as_list


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"{name!r} is not an encoding such as cp1252 or utf-16") from None
    return name


class ReadingSettings(Section):
    map: dict[str, str] = Field(default_factory=dict)
    epoch_unit: Literal["s", "ms", "us", "ns"] = "ms"

    # For files and tables.
    issue_time: Annotated[str, BeforeValidator(str)] | None = None
    label_columns: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    date_order: Literal["dmy", "mdy"] | None = None
    decimal: Literal["point", "comma"] | None = None

    # For files.
    where: tuple[str, ...] = ()
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    sheet: str | None = None
