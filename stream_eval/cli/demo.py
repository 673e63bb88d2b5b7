"""`stream-eval demo`."""

from typing import Annotated

from typer import Option

from stream_eval.cli import options
from stream_eval.cli.serve import Listen
from stream_eval.settings import load_settings

Duration = Annotated[
    int | None,
    Option(metavar="SECONDS", min=0, help="Stop this long after the history is filled in."),
]


def demo(listen: Listen = None, duration: Duration = None, kafka: options.Kafka = None) -> None:
    """Score a simulated fleet live, with no broker and no download.

    One series turns noisy, and on another a model goes stale: the alarms say which is which.
    With --kafka the demo only writes its records there, for `stream-eval serve --step 1h`.

    \b
    stream-eval demo
    stream-eval demo --listen 127.0.0.1:9000 --duration 60
    stream-eval demo --kafka localhost:9092
    """
    settings = load_settings(flags={"step": "1h", "listen": listen, "kafka": {"brokers": kafka}})

    from stream_eval.service.server import stop_on_signals

    stop = stop_on_signals()
    # Only the flag counts here: a broker named in the environment may be a production one.
    if kafka:
        from stream_eval.demo.kafka import feed_kafka

        feed_kafka(settings, stop, duration)
    else:
        from stream_eval.demo.local import run_locally

        run_locally(settings, stop, duration)
