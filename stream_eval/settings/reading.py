"""Settings that say how files, tables and messages are read."""

from typing import Literal

from pydantic import Field

from stream_eval.settings.section import Section


class ReadingSettings(Section):
    map: dict[str, str] = Field(default_factory=dict)
    epoch_unit: Literal["s", "ms", "us", "ns"] = "ms"
