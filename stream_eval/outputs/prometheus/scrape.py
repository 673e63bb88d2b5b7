"""One scrape: copy frames under the worker's lock, then render them outside it."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from copy import deepcopy
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import Metric

from stream_eval.outputs.prometheus.frames import read_frames
from stream_eval.outputs.prometheus.health import Health, health_families
from stream_eval.outputs.prometheus.rollups import rollup_families
from stream_eval.outputs.prometheus.series import series_families
from stream_eval.outputs.prometheus.status import status_families
from stream_eval.settings import Settings
from stream_eval.tables import Tables

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


@dataclass(eq=False)
class _Collector:
    families: Iterable[Metric]

    def collect(self) -> Iterable[Metric]:
        return (family for family in self.families if family.samples)


def exposition(
    reading: Callable[[], AbstractContextManager[Tables]],
    health: Health,
    settings: Settings,
    now: int,
) -> bytes:
    """The text of `/metrics`. `now` is the wall clock in microseconds."""
    with reading() as tables:
        health = deepcopy(health)
        frames = read_frames(tables, settings.prometheus, now)

    families = list(health_families(health))
    for build in (rollup_families, series_families, status_families):
        families += build(frames, settings.prometheus)
    registry = CollectorRegistry()
    registry.register(_Collector(families))
    ProcessCollector(registry=registry)
    return generate_latest(registry)
