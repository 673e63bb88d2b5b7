"""Many sequences, each sorted by time, in shared columns.

Invariants:
- Row r holds the entries at positions `start[r]:stop[r]`, in ascending `time`.
- It owns the positions `base[r]:limit[r]`, so that it can gain at the end and lose at the
  front without moving each time.
- Positions are valid until the next `append`.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from stream_eval.arrays import (
    CHUNK,
    Array,
    Bools,
    Columns,
    Ints,
    batches,
    ranges,
    runs,
    sort_order,
    take,
)
from stream_eval.engine.storage.search import last_at_most
from stream_eval.engine.storage.table import Table


class Timelines:
    """A sequence for each id of `owner`. A column takes no memory until it is first written."""

    def __init__(self, owner: Table, **defaults: Any) -> None:
        self._rows = owner.annex(base=0, start=0, stop=0, limit=0)
        self._defaults = {name: np.asarray(value) for name, value in defaults.items()}
        self._used = 0
        self.columns: Columns = {"time": np.zeros(1, dtype=np.int64)}
        owner.entries.append(self.columns)

    @property
    def time(self) -> Ints:
        return self.columns["time"]

    @property
    def start(self) -> Ints:
        return self._rows["start"]

    @property
    def stop(self) -> Ints:
        return self._rows["stop"]

    def sizes(self, rows: Ints | slice = slice(None)) -> Ints:
        return self.stop[rows] - self.start[rows]

    def get(self, name: str, positions: Ints) -> Array:
        if name in self.columns:
            return self.columns[name].take(positions, mode="clip")
        return np.full(len(positions), self._defaults[name])

    def column(self, name: str) -> Array:
        if name not in self.columns:
            self.columns[name] = np.full(len(self.time), self._defaults[name])
        return self.columns[name]

    def latest(self, rows: Ints, times: Ints, guess: Ints | None = None) -> Ints:
        """The position of each row's last entry at or before a time; `start - 1` if none."""
        return last_at_most(self.time, self.start.take(rows), self.stop.take(rows), times, guess)

    def find(self, rows: Ints, times: Ints, guess: Ints | None = None) -> tuple[Ints, Bools]:
        """`latest`, and whether that entry is at exactly the time.

        A guess that hits the time is taken at once, even if a later entry shares it.
        """
        start, stop = self.start.take(rows), self.stop.take(rows)
        if guess is None:
            at = last_at_most(self.time, start, stop, times)
            return at, (self.get("time", at) == times) & (at >= start)
        found: Bools = (self.get("time", guess) == times) & (guess >= start) & (guess < stop)
        if found.all():
            return guess, found
        at, missed = guess.copy(), np.flatnonzero(~found)
        start, times = start.take(missed), times.take(missed)
        at[missed] = near = last_at_most(self.time, start, stop.take(missed), times, guess[missed])
        found[missed] = (self.get("time", near) == times) & (near >= start)
        return at, found

    def between(self, rows: Ints, after: Ints, until: Ints) -> tuple[Ints, Ints]:
        """The first position and the number of each row's entries in (after, until]."""
        first = self.latest(rows, after) + 1
        return first, np.maximum(self.latest(rows, until) + 1 - first, 0)

    def select(self, rows: Ints, after: Ints, until: Ints) -> tuple[Ints, Ints]:
        """The entries in (after, until]: for each, its index in `rows` and its position."""
        return _entries(*self.between(rows, after, until))

    def everything(self, rows: Ints) -> tuple[Ints, Ints]:
        """`select` without bounds."""
        return _entries(self.start.take(rows), self.sizes(rows))

    def drop_until(self, rows: Ints, times: Ints) -> None:
        self.start[rows] = self.latest(rows, times) + 1

    def drop_after(self, rows: Ints, times: Ints) -> None:
        self.stop[rows] = self.latest(rows, times) + 1

    def keep_last(self, rows: Ints, count: int) -> None:
        self.start[rows] = np.maximum(self.start[rows], self.stop[rows] - count)

    def reopen(self, rows: Ints, new: Columns) -> tuple[Ints, Columns, int]:
        """Take out the entries that `new` ones, sorted by row and time, must be merged with.

        Returns the rows and columns of those entries followed by the new, and how many are old.
        The caller sorts them, and appends the ones that stand.
        """
        firsts, _ = runs(rows)
        touched = rows[firsts]
        cut = self.latest(touched, new["time"][firsts] - 1) + 1
        which, old = _entries(cut, self.stop[touched] - cut)
        self.stop[touched] = cut
        merged = {}
        for name in dict.fromkeys([*self.columns, *new]):
            incoming = new[name] if name in new else np.full(len(rows), self._defaults[name])
            merged[name] = np.concatenate([self.get(name, old), incoming])
        return np.concatenate([touched[which], rows]), merged, len(old)

    def insert(self, rows: Ints, new: Columns) -> None:
        """Add entries, sorted by row and time, wherever they belong."""
        rows, merged, _ = self.reopen(rows, new)
        order = sort_order(rows, merged["time"])
        self.append(rows[order], take(merged, order))

    def append(self, rows: Ints, new: Columns) -> None:
        """Add entries, grouped by row, that come after all that their rows hold."""
        firsts, lengths = runs(rows)
        self.extend(rows[firsts], lengths, new)

    def extend(self, rows: Ints, lengths: Ints, new: Columns) -> None:
        """`append`, given each row once and its number of new entries."""
        if not self._used:  # the first entries are laid out as they come, without a copy
            self._place(rows, np.cumsum(lengths) - lengths, lengths, lengths)
            self._used = int(lengths.sum())
            if self._used:
                self.columns.clear()
                self.columns.update(new)
            return
        self._make_room(rows, lengths)
        positions = ranges(self.stop[rows], lengths)
        for name in dict.fromkeys([*self.columns, *new]):
            self.column(name)[positions] = new[name] if name in new else self._defaults[name]
        self.stop[rows] += lengths

    def packed(self) -> Columns:
        """Every row's entries, one row after another."""
        sizes = self.sizes()
        offsets = np.cumsum(sizes) - sizes
        return {
            name: _copy(column, self.start, np.empty(sizes.sum(), column.dtype), offsets, sizes)
            for name, column in self.columns.items()
        }

    def _make_room(self, growing: Ints, extra: Ints) -> None:
        full = self.stop[growing] + extra > self._rows["limit"][growing]
        if not full.any():
            return
        rows, sizes = growing[full], self.sizes(growing[full])
        needed = sizes + extra[full]
        base = self._rows["base"][rows]
        capacity = self._rows["limit"][rows] - base
        # Sliding back to the base is only worth it if that leaves room for a while.
        moves = (needed + needed // 8 > capacity) | (capacity > 4 * _with_slack(needed))
        capacity[moves] = _with_slack(needed[moves])
        claimed = int(capacity[moves].sum())
        if self._used + claimed > len(self.time):
            self._repack(growing, extra)
            return
        base[moves] = self._used + np.cumsum(capacity[moves]) - capacity[moves]
        self._used += claimed
        for source, target in _moves(self.start[rows], base, sizes):
            for column in self.columns.values():
                column[target] = column[source]
        self._place(rows, base, sizes, capacity)

    def _repack(self, growing: Ints, extra: Ints) -> None:
        """Lay all rows out afresh, which reclaims what moved and released rows left behind."""
        sizes = self.sizes()
        capacity = sizes.copy()
        capacity[growing] += extra
        capacity = np.where(capacity > 0, _with_slack(capacity), 0)
        base = np.cumsum(capacity) - capacity
        self._used = int(capacity.sum())
        for name, column in self.columns.items():
            fresh = np.zeros(self._used + self._used // 16 + 1, column.dtype)
            self.columns[name] = _copy(column, self.start, fresh, base, sizes)
        self._place(np.arange(len(sizes)), base, sizes, capacity)

    def _place(self, rows: Ints, base: Ints, sizes: Ints, capacity: Ints) -> None:
        self._rows["base"][rows] = self.start[rows] = base
        self.stop[rows] = base + sizes
        self._rows["limit"][rows] = base + capacity


def chunks(first: Ints, lengths: Ints) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Cut stretches into chunks: the stretch that each piece is from, its start, its length."""
    pieces = (lengths + (CHUNK - 1)) // CHUNK
    stretch, piece = _entries(np.zeros_like(pieces), pieces)
    first = first.take(stretch) + piece * CHUNK
    lengths = np.minimum(lengths.take(stretch) - piece * CHUNK, CHUNK)
    return ((stretch[part], first[part], lengths[part]) for part in batches(lengths, CHUNK))


def _entries(first: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    return np.repeat(np.arange(len(first)), lengths), ranges(first, lengths)


def _with_slack(sizes: Ints) -> Ints:
    return sizes + sizes // 5 + 2


def _moves(source: Ints, target: Ints, lengths: Ints) -> Iterator[tuple[Ints, Ints]]:
    distance = target - source
    for stretch, first, length in chunks(source, lengths):
        positions = ranges(first, length)
        yield positions, positions + np.repeat(distance[stretch], length)


def _copy(old: Array, source: Ints, new: Array, target: Ints, lengths: Ints) -> Array:
    for taken, put in _moves(source, target, lengths):
        new[put] = old.take(taken)
    return new
