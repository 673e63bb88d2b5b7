"""State in a directory: a journal of numbered entries, and snapshots named by their last entry.

The two newest snapshots are kept, and the journal back to the older, which therefore can stand in
for the newer.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stream_eval.errors import InputError, UnavailableError

FORMAT = 1

_SETUP = """
    PRAGMA locking_mode = EXCLUSIVE;  -- one process at a time; the lock dies with the process
    PRAGMA auto_vacuum = FULL;
    PRAGMA journal_mode = WAL;
    PRAGMA journal_size_limit = 4194304;
    PRAGMA synchronous = FULL;
    BEGIN EXCLUSIVE;
    COMMIT;
"""
_CREATE = f"""
    BEGIN;
    CREATE TABLE journal (position INTEGER PRIMARY KEY, entry BLOB NOT NULL);
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""


class Store:
    """Not thread-safe, except that `write_snapshot` may run beside the journal's methods."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with self._explained():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._db = sqlite3.connect(
                folder / "journal.sqlite", timeout=0, isolation_level=None, check_same_thread=False
            )
            self._db.executescript(_SETUP)
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            if not version:
                self._db.executescript(_CREATE)
        if version > FORMAT:
            self.close()
            raise InputError(f"{folder} has format {version}; this version reads up to {FORMAT}")

    def close(self) -> None:
        self._db.close()

    def append(self, position: int, entry: bytes) -> None:
        """The entry is on the disk when this returns."""
        with self._explained():
            self._db.execute("INSERT OR REPLACE INTO journal VALUES (?, ?)", (position, entry))

    def retract(self, position: int) -> None:
        with self._explained():
            self._db.execute("DELETE FROM journal WHERE position = ?", (position,))

    def entries_after(self, position: int) -> Iterator[tuple[int, bytes]]:
        query = "SELECT position, entry FROM journal WHERE position > ? ORDER BY position"
        with self._explained():
            yield from self._db.execute(query, (position,))

    def snapshots(self) -> list[int]:
        """The position of each snapshot, the newest first."""
        names = (path.stem for path in self.folder.glob("*.snapshot"))
        return sorted((int(name) for name in names if name.isdecimal()), reverse=True)

    def read_snapshot(self, position: int) -> bytes:
        with self._explained():
            return self._path(position).read_bytes()

    def write_snapshot(self, position: int, data: bytes) -> None:
        """Atomically: a crash leaves the whole snapshot or none."""
        partial = self.folder / "snapshot.partial"
        with self._explained():
            try:
                with partial.open("wb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                partial.replace(self._path(position))
            finally:
                partial.unlink(missing_ok=True)
            _sync_folder(self.folder)

    def keep_only(self, older: int, newer: int) -> None:
        """Delete all that these two snapshots do not need."""
        with self._explained():
            for position in set(self.snapshots()) - {older, newer}:
                self._path(position).unlink()
            self._db.execute("DELETE FROM journal WHERE position <= ?", (older,))

    def _path(self, position: int) -> Path:
        return self.folder / f"{position:012}.snapshot"

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            busy = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
            cause = "another process is using it; give each its own --state-dir" if busy else error
            raise UnavailableError(f"cannot keep state in {self.folder}: {cause}") from None


def _sync_folder(folder: Path) -> None:
    """Make a rename durable. Windows cannot open a folder."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
