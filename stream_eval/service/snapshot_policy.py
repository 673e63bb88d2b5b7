"""When a snapshot is due, so that the journal and its replay follow the size of the state."""

# Replay work is counted in rows.
_WORK_PER_ENTRY = 1000
_LEAST_WORK = 250_000
_STATE_BYTES_PER_ROW = 128  # replay at most about a quarter of the pairs that the state holds


class SnapshotPolicy:
    """
    >>> policy = SnapshotPolicy()
    >>> policy.note(rows=300_000)
    >>> policy.is_due(state_bytes=1 << 20), policy.is_due(state_bytes=1 << 30)
    (True, False)
    """

    def __init__(self) -> None:
        self._work = 0

    def note(self, rows: int) -> None:
        """Count one journal entry, new or replayed."""
        self._work += _WORK_PER_ENTRY + rows

    def is_due(self, state_bytes: int) -> bool:
        return self._work >= max(_LEAST_WORK, state_bytes // _STATE_BYTES_PER_ROW)

    def reset(self) -> None:
        self._work = 0
