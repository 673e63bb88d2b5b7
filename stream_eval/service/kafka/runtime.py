"""Run a worker on Kafka. Every worker does the same two jobs, turn by turn, on one thread.

    input topics --Reader--> journal topic --Owner--> engines, dead letters, settled pairs
                                               '----> snapshot topic

It *reads* some input partitions, and writes what it decodes to the journal, which is partitioned by
series. It *owns* some journal partitions, and applies their entries to one engine each. One
consumer group shares out both. In each job the offsets are committed last, and doing again what was
not committed changes nothing, so every failure has the same remedy: start over from the commits.
"""

import logging
import threading
import time
from contextlib import closing, suppress

from kafka import KafkaAdminClient, OffsetSpec
from kafka.errors import (
    CommitFailedError,
    KafkaError,
    OffsetOutOfRangeError,
    RebalanceInProgressError,
)

from stream_eval.errors import InputError
from stream_eval.messages import Decoder
from stream_eval.service.kafka import journal
from stream_eval.service.kafka.clients import UnreachableError, connect, explained
from stream_eval.service.kafka.connection import Connection
from stream_eval.service.kafka.estate import Estate
from stream_eval.service.kafka.group import Group
from stream_eval.service.kafka.reader import POLL_MS, Reader
from stream_eval.service.kafka.survey import Survey, offsets_at
from stream_eval.service.kafka.topics import check_partitions, describe, prepare, worker_needs
from stream_eval.service.worker import Worker

log = logging.getLogger(__name__)

_TURN_SECONDS = 1.0
_RETRY_SECONDS = 0.5
_WARNING_SECONDS = 60
_LEAVE_MS = 3000
_ENVELOPE_GROWTH = 6  # a message, and its numbers at 8 bytes for every 2 characters


class KafkaRuntime:
    def __init__(self, worker: Worker) -> None:
        """Check the broker, the login, the topics and the permissions."""
        self._worker, self._kafka = worker, worker.settings.kafka
        self._decoder = Decoder(worker.settings)
        self._check()
        with explained(self._kafka, "Read"):
            self._group = Group(self._kafka)
        self._estate = Estate(worker, self._group)
        self._reader: Reader | None = None
        self._warned_at: float | None = None

    def run(self, stop: threading.Event) -> None:
        """Work until told to stop, waiting out failures that may pass. Then drain and save."""
        try:
            while not stop.is_set():
                try:
                    self._run_connected(stop)
                except UnreachableError as error:
                    self._wait_out(error, stop)
        finally:
            self._group.consumer.close(timeout_ms=_LEAVE_MS)

    def _run_connected(self, stop: threading.Event) -> None:
        with closing(Connection(self._kafka)) as link, explained(self._kafka, "Read"):
            while not stop.is_set():
                self._turn(link)
            self._estate.close(link)

    def _wait_out(self, error: UnreachableError, stop: threading.Event) -> None:
        if self._warned_at is None or time.monotonic() - self._warned_at > _WARNING_SECONDS:
            log.warning("%s; trying again", error)
            self._warned_at = time.monotonic()
        self._reader = None
        with suppress(KafkaError):
            self._group.stand_by(POLL_MS)
        stop.wait(_RETRY_SECONDS)

    def _check(self) -> None:
        kafka, limit = self._kafka, self._worker.settings.limits.message_bytes
        if kafka.max_message_bytes < _ENVELOPE_GROWTH * limit:
            raise InputError(
                f"setting 'kafka.max_message_bytes' must be at least {_ENVELOPE_GROWTH} times "
                f"'limits.message_bytes', which is {limit:,}"
            )
        with closing(connect(KafkaAdminClient, kafka)) as admin:
            prepare(admin, kafka, worker_needs(kafka))
            with explained(kafka, "Describe"):
                check_partitions(
                    kafka, describe(admin, [kafka.journal_topic, kafka.snapshot_topic])
                )

    def _turn(self, link: Connection) -> None:
        try:
            if self._group.joining:
                self._group.go_on_joining()
            elif self._group.changed or not self._reader:
                self._start_over(link)
            else:
                self._work(link, self._reader)
        except (CommitFailedError, RebalanceInProgressError):
            self._reader = None
            self._group.stand_by(POLL_MS)
        except OffsetOutOfRangeError:  # retention has overtaken us, or a topic was replaced
            self._reader = None

    def _start_over(self, link: Connection) -> None:
        """Take up the group's assignment, from what is committed."""
        group, settings = self._group, self._worker.settings
        beginnings = offsets_at(link.admin, group.inputs, OffsetSpec.EARLIEST)
        survey = self._survey(link)
        check_partitions(self._kafka, survey.topics)
        self._reader = Reader(settings, self._decoder, group, survey, beginnings)
        self._estate.review(survey)
        if group.changed:
            log.info(
                "reading %d input partitions, owning %s", len(group.inputs), sorted(group.owned)
            )
        group.changed = False

    def _work(self, link: Connection, reader: Reader) -> None:
        polled = reader.gather(0 if self._estate.is_behind else _TURN_SECONDS)
        if self._group.changed:
            return
        survey = self._survey(link)
        if survey.topics != reader.topics:
            self._reader = None
            return
        frames = reader.read(polled, self._worker.now())
        safe = reader.pace(survey)
        waiting = self._estate.waiting_for(safe)
        written = journal.append(link.producer, self._kafka, frames, safe, waiting)
        reader.commit(survey)
        self._estate.advance(link, survey, survey.journal_ends | written, reader.lag(survey))
        if self._warned_at is not None:
            log.info("working again")
            self._warned_at = None

    def _survey(self, link: Connection) -> Survey:
        return Survey.take(link.admin, self._kafka, self._worker.now())
