"""What `/metrics` serves: roll-ups, a budget of single series, and the worker's health."""

from stream_eval.outputs.prometheus.health import Health
from stream_eval.outputs.prometheus.scrape import CONTENT_TYPE, exposition

__all__ = ["CONTENT_TYPE", "Health", "exposition"]
