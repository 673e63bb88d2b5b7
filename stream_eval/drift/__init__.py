"""The two drift alarms, for many detectors at once. Their state lives in the caller's columns."""

from stream_eval.drift.alarms import (
    DATA_STATE,
    MODEL_STATE,
    warming_up,
    watch_data,
    watch_model,
)
from stream_eval.drift.cusum import Events

__all__ = ["DATA_STATE", "MODEL_STATE", "Events", "warming_up", "watch_data", "watch_model"]
