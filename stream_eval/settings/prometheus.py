"""Settings that say what is exported to Prometheus."""

from stream_eval.settings.section import Section


class PrometheusSettings(Section):
    labels: tuple[str, ...] = ()
