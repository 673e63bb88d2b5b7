"""Work out the *safe* time: every input record that arrived before it is in the journal.

Owners apply only what lies before the safe time, in order of arrival. So a backlog is scored in the
order in which it happened, however the partitions are spread over workers and whichever runs ahead.
"""

from collections.abc import Hashable, Mapping
from typing import Generic, NamedTuple, TypeVar

from stream_eval.timegrid import BEGINNING

Partition = TypeVar("Partition", bound=Hashable)


class Position(NamedTuple):
    """How far an input partition is in the journal."""

    offset: int = 0
    arrival: int = BEGINNING  # none of the records from `offset` on counts as earlier


class Frontier(Generic[Partition]):
    """
    >>> frontier = Frontier()
    >>> frontier.safe({"busy": Position(5, arrival=70)}, ends={"busy": 9, "empty": 0}, at=100)
    70
    >>> frontier.safe({"busy": Position(9, arrival=80)}, ends={"busy": 12, "empty": 0}, at=200)
    100
    """

    def __init__(self) -> None:
        # A partition that has been read up to an end seen at some time holds nothing back before
        # that time, even if it is idle, its timestamps are old, or its end has moved on since.
        self._goals: dict[Partition, Position] = {}
        self._passed: dict[Partition, int] = {}

    def safe(
        self, reached: Mapping[Partition, Position], ends: Mapping[Partition, int], at: int
    ) -> int:
        """`ends` are the end offsets of all input partitions, as seen no earlier than `at`."""
        times = []
        for partition, end in ends.items():
            position, latest = reached.get(partition, Position()), Position(end, at)
            for goal in (self._goals.setdefault(partition, latest), latest):
                if position.offset >= goal.offset:
                    self._passed[partition], self._goals[partition] = goal.arrival, latest
            times.append(max(position.arrival, self._passed.get(partition, BEGINNING)))
        return min(times)
