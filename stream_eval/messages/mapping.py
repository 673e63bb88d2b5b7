"""Where each field of a record is found in the user's own messages."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic import AliasChoices, AliasPath, Field

from stream_eval.errors import InputError
from stream_eval.records import Kind

KEY = "$key"
_CONSTANT = "="
_FIELDS = (
    *("series", "model", "issue_time", "target_time", "value", "values", "quantiles"),
    *("time", "actual", "as_of", "price", "labels"),
)


class TableEntry(NamedTuple):
    """A single label or quantile that has a field of its own in the messages."""

    field: str  # such as `quantiles.0.1`
    table: str
    key: str | float


class FieldMap:
    """A source is a name, a path (`meter.id`), alternatives (`a|b`), `$key` or `=constant`."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        self._sources = sources
        self.series_in_key = self._in_key("series")
        for field, source in sources.items():
            if field not in _FIELDS and not _entry(field):
                known = ", ".join([*_FIELDS, "labels.NAME", "quantiles.LEVEL"])
                raise InputError(f"setting 'map': {field!r} is none of {known}")
            if field != "series" and self._in_key(field):
                raise InputError(f"setting 'map': only the series can come from {KEY}, not {field}")
            if field not in ("series", "model") and source.startswith(_CONSTANT):
                raise InputError(f"setting 'map': only a name can be a constant, not {field}")

    def source(self, field: str) -> Any:
        """What tells pydantic where a field is in the message."""
        source = self._sources.get(field)
        if source is None:
            return Field(validation_alias="value" if field == "actual" else None)
        if source.startswith(_CONSTANT) or self._in_key(field):
            constant = source.removeprefix(_CONSTANT)  # the decoder puts the key in its place
            return Field(constant, validation_alias=source, validate_default=True)
        return Field(validation_alias=_aliases(source))

    def entries(self, kind: Kind) -> list[TableEntry]:
        entries = filter(None, map(_entry, self._sources))
        return [entry for entry in entries if kind == "predictions" or entry.table == "labels"]

    def shown(self, kind: Kind) -> dict[str, str]:
        """What to call each mapped field in a rejection."""
        sources = dict(self._sources)
        if kind == "actuals":
            sources["value"] = sources.get("actual", "value")
        return sources

    def source_in_key(self) -> Any:
        return Field(validation_alias=AliasPath(*self._sources["series"].split(".")))

    @property
    def key_is_object(self) -> bool:
        return self._sources["series"] != KEY

    def _in_key(self, field: str) -> bool:
        return self._sources.get(field, "").partition(".")[0] == KEY


def _entry(field: str) -> TableEntry | None:
    table, _, key = field.partition(".")
    if table == "quantiles" and re.fullmatch(r"0?\.[0-9]*[1-9][0-9]*", key):
        return TableEntry(field, table, float(key))
    return TableEntry(field, table, key) if table == "labels" and key else None


def _aliases(source: str) -> AliasChoices:
    """A name that has a dot of its own is tried after the path that it spells."""
    names = source.split("|")
    paths = [AliasPath(*name.split(".")) for name in names]
    return AliasChoices(*paths, *(name for name in names if "." in name))
