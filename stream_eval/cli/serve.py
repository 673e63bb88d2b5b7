"""`stream-eval serve`."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Option

from stream_eval.cli import options
from stream_eval.settings import load_settings

Listen = Annotated[
    str | None,
    Option(metavar="HOST:PORT", help="Where to serve HTTP.", show_default="127.0.0.1:8642"),
]
StateDir = Annotated[
    Path | None,
    Option(
        metavar="DIR", help="Where state is kept without Kafka.", show_default="stream-eval-state"
    ),
]


def serve(
    step: options.Step = None,
    kafka: options.Kafka = None,
    listen: Listen = None,
    state_dir: StateDir = None,
    window: options.Window = None,
    season: options.Season = None,
    timezone: options.Timezone = None,
    resample: options.Resample = None,
    mapping: options.Map = None,
    config: options.Config = None,
) -> None:
    """Score live records from Kafka or HTTP, and serve /metrics, /v1/scores and a page.

    \b
    Examples:
      stream-eval serve --step 1h
      stream-eval serve --step 15m --window 7d --kafka localhost:9092
      stream-eval serve --step 1h --map series=meter.id --map actual=kwh
    """
    flags = {
        "step": step,
        "kafka": {"brokers": kafka},
        "listen": listen,
        "state_dir": state_dir,
        "window": window,
        "season": season,
        "timezone": timezone,
        "resample": resample,
        "map": options.parse_map(mapping),
    }
    settings = load_settings(config, flags)

    from stream_eval.service.main import run_service

    _log_to_stderr()
    run_service(settings)


def _log_to_stderr() -> None:
    """Libraries stay quiet: their logs may hold a URL with its password."""
    logging.getLogger().addHandler(logging.NullHandler())
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    for name in ("stream_eval", "uvicorn"):
        logging.getLogger(name).addHandler(handler)
    logging.getLogger("stream_eval").setLevel(logging.INFO)
