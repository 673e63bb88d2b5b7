"""Columns of per-item state, addressed by small integer ids that are reused."""

from typing import Any

import numpy as np

from stream_eval.arrays import Array, Columns, Ints


class Table:
    """One row per id. A row that is not in use holds each column's default."""

    def __init__(self, **defaults: Any) -> None:
        self.columns: Columns = {}
        self.alive = np.zeros(0, dtype=bool)
        self.entries: list[Columns] = []  # of the timelines that these rows own
        self._defaults: Columns = {}
        self._annexes: list[Table] = []
        for name, default in defaults.items():
            self.add(name, default)

    def __len__(self) -> int:
        return len(self.alive)

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    @property
    def nbytes(self) -> int:
        """The memory of the columns, and of everything that hangs on this table."""
        columns = [self.columns, *self.entries]
        own = sum(column.nbytes for group in columns for column in group.values())
        return own + sum(annex.nbytes for annex in self._annexes)

    def add(self, name: str, default: Any) -> None:
        """Add a column; an array as the default makes it that wide."""
        self._defaults[name] = np.asarray(default)
        self.columns[name] = self._blank(name, len(self))

    def annex(self, **defaults: Any) -> "Table":
        """More columns for the same ids, which grow and are released with this table."""
        annex = Table(**defaults)
        annex.grow(len(self))
        self._annexes.append(annex)
        return annex

    def ids(self) -> Ints:
        return np.flatnonzero(self.alive)

    def allocate(self, count: int) -> Ints:
        shortfall = count - (len(self) - np.count_nonzero(self.alive))
        if shortfall > 0:
            self.grow(len(self) + max(int(shortfall), len(self) // 8))
        ids = np.flatnonzero(~self.alive)[:count]
        self.alive[ids] = True
        return ids

    def release(self, ids: Ints) -> None:
        self.alive[ids] = False
        self.reset(ids)

    def reset(self, ids: Ints) -> None:
        for name, column in self.columns.items():
            column[ids] = self._defaults[name]
        for annex in self._annexes:
            annex.reset(ids)

    def grow(self, length: int) -> None:
        extra = length - len(self)
        self.alive = np.concatenate([self.alive, np.zeros(extra, dtype=bool)])
        for name, column in self.columns.items():
            self.columns[name] = np.concatenate([column, self._blank(name, extra)])
        for annex in self._annexes:
            annex.grow(length)

    def _blank(self, name: str, length: int) -> Array:
        default = self._defaults[name]
        return np.full((length, *default.shape), default)
