"""Put a service together from its settings, and run it until a signal comes."""

import logging
import threading
from contextlib import ExitStack
from typing import Protocol

from stream_eval.errors import InputError
from stream_eval.service.access import Access
from stream_eval.service.diagnosis import diagnosing
from stream_eval.service.local import LocalRuntime
from stream_eval.service.server import listen, serving, stop_on_signals
from stream_eval.service.worker import Worker
from stream_eval.settings import Settings

log = logging.getLogger(__name__)


class Runtime(Protocol):
    def run(self, stop: threading.Event) -> None: ...


def run_service(settings: Settings) -> None:
    """Parts stop in reverse order: requests drain before the state is saved."""
    if settings.step is None:
        raise InputError("serve needs the series' spacing, as in --step 1h")
    worker = Worker(settings)
    with ExitStack() as parts:
        listener = parts.enter_context(listen(settings.listen))
        runtime: Runtime
        if settings.kafka.brokers:
            from stream_eval.service.kafka.runtime import KafkaRuntime

            runtime, ingest, source = KafkaRuntime(worker), None, "reading from Kafka"
        else:
            runtime = local = parts.enter_context(LocalRuntime(worker, settings.state_dir))
            ingest, source = local.ingest, f"keeping state in {settings.state_dir}"
            if Access(settings).writes_are_off:
                log.warning("writes are off: beyond loopback they need STREAM_EVAL_TOKEN")
        stop = stop_on_signals()
        url = parts.enter_context(serving(worker, listener, ingest))
        parts.enter_context(diagnosing(worker))
        log.info("serving %s, %s", url, source)
        runtime.run(stop)
    log.info("stopped")
