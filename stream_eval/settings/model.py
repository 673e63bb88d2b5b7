"""The one model that validates every setting."""

from fnmatch import fnmatchcase

from pydantic import Field

from stream_eval.settings.kafka import KafkaSettings
from stream_eval.settings.limits import Limits
from stream_eval.settings.prometheus import PrometheusSettings
from stream_eval.settings.reading import ReadingSettings
from stream_eval.settings.series import Override, SeriesSettings
from stream_eval.settings.service import ServiceSettings


class Settings(SeriesSettings, ReadingSettings, ServiceSettings):
    overrides: tuple[Override, ...] = ()
    limits: Limits = Field(default_factory=Limits)
    kafka: KafkaSettings = Field(default_factory=KafkaSettings)
    prometheus: PrometheusSettings = Field(default_factory=PrometheusSettings)

    def override_for(self, series: str) -> int | None:
        """The position of the first override that matches a series."""
        matches = (fnmatchcase(series, override.match) for override in self.overrides)
        return next((position for position, match in enumerate(matches) if match), None)

    def with_override(self, position: int | None) -> "Settings":
        """These settings as the series under one override, or under none, see them."""
        if position is None:
            return self
        given = self.overrides[position].model_dump(exclude_unset=True, exclude={"match"})
        return self.model_copy(update=given)
