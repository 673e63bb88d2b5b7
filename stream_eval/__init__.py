"""Streaming evaluation of production forecasts: did the data get harder, or the model worse?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stream_eval.errors import InputError as InputError
    from stream_eval.errors import StreamEvalError as StreamEvalError
    from stream_eval.errors import UnavailableError as UnavailableError
    from stream_eval.evaluator import Evaluator as Evaluator
    from stream_eval.evaluator import RejectedRecordsWarning as RejectedRecordsWarning
    from stream_eval.online.backtest import backtest as backtest
    from stream_eval.online.detectors import CalibratedCusum as CalibratedCusum
    from stream_eval.online.detectors import PredictabilityDrift as PredictabilityDrift
    from stream_eval.online.metric import OverlayDx as OverlayDx
    from stream_eval.overlay import overlay_dx as overlay_dx
    from stream_eval.publisher import Publisher as Publisher
    from stream_eval.spectral.functions import horizon_scp as horizon_scp
    from stream_eval.spectral.functions import lur as lur
    from stream_eval.spectral.functions import scp as scp

# Each name is imported when first used, so that the command never waits for River or Kafka.
_MODULES = {
    "InputError": "errors",
    "StreamEvalError": "errors",
    "UnavailableError": "errors",
    "Evaluator": "evaluator",
    "RejectedRecordsWarning": "evaluator",
    "backtest": "online.backtest",
    "CalibratedCusum": "online.detectors",
    "PredictabilityDrift": "online.detectors",
    "OverlayDx": "online.metric",
    "overlay_dx": "overlay",
    "Publisher": "publisher",
    "horizon_scp": "spectral.functions",
    "lur": "spectral.functions",
    "scp": "spectral.functions",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    return globals()[name]
