"""Where each field of a record is found in the user's own messages."""

from collections.abc import Mapping
from typing import Any

from pydantic import AliasChoices, AliasPath, Field

from stream_eval.errors import InputError
from stream_eval.records import Kind

KEY = "$key"
_CONSTANT = "="


class FieldMap:
    """A source is a name, a path (`meter.id`), alternatives (`a|b`), `$key` or `=constant`."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        self._sources = sources
        self.series_in_key = self._in_key("series")
        for field, source in sources.items():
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


def _aliases(source: str) -> AliasChoices:
    """A name that has a dot of its own is tried after the path that it spells."""
    names = source.split("|")
    paths = [AliasPath(*name.split(".")) for name in names]
    return AliasChoices(*paths, *(name for name in names if "." in name))
