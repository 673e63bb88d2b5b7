"""The clients that a worker uses besides the group's. They hold no state worth keeping."""

from contextlib import ExitStack

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer

from stream_eval.service.kafka.clients import connect
from stream_eval.settings.kafka import KafkaSettings


class Connection:
    def __init__(self, kafka: KafkaSettings) -> None:
        reading = {
            "auto_offset_reset": "none",  # never skip a hole
            "fetch_max_wait_ms": 20,  # they poll only for what is known to be there
            "max_partition_fetch_bytes": kafka.max_message_bytes,
        }
        with ExitStack() as clients:
            self.admin = connect(KafkaAdminClient, kafka)
            clients.callback(self.admin.close)
            self.journal = clients.enter_context(connect(KafkaConsumer, kafka, **reading))
            self.snapshots = clients.enter_context(connect(KafkaConsumer, kafka, **reading))
            # Repeats are harmless, but a correction must not overtake what it corrects.
            self.producer = connect(
                KafkaProducer,
                kafka,
                enable_idempotence=False,
                max_in_flight_requests_per_connection=1,
                max_request_size=kafka.max_message_bytes,
                linger_ms=100,
            )
            clients.callback(self.producer.close)
            self.close = clients.pop_all().close
