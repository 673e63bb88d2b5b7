"""The quantiles of predictions, kept apart so that predictions without any pay nothing."""

import numpy as np

from stream_eval.arrays import Bools, Floats, Ints, groups

NO_QUANTILES = -1
TOO_MANY_SETS = -2

_SET_BITS = 16


class QuantilePool:
    """Values in one flat array. A reference is an offset there, and the set of levels it has."""

    def __init__(self, set_limit: int) -> None:
        self.level_sets: list[tuple[float, ...]] = []
        self.values: Floats = np.empty(0)
        self.used = 0
        self._set_limit = min(set_limit, 1 << _SET_BITS)

    def add(self, levels: Floats, matrix: Floats) -> Ints:
        """Store one row of `matrix` per prediction, NaN where it lacks a level."""
        present = ~np.isnan(matrix)
        if present.all():
            return self._add_set(levels, matrix)
        references = np.full(len(matrix), NO_QUANTILES)
        firsts, group = groups(*np.packbits(present, axis=1).T)
        for number, has in enumerate(present[firsts]):
            if has.any():
                rows = np.flatnonzero(group == number)
                references[rows] = self._add_set(levels[has], matrix[np.ix_(rows, has)])
        return references

    def by_set(self, references: Ints) -> list[tuple[Ints, Floats, Floats]]:
        """For each set of levels in use: which references have it, its levels, their values."""
        sets = np.where(references >= 0, _set_of(references), NO_QUANTILES)
        found = []
        for number in np.flatnonzero(np.bincount(sets + 1)[1:]):
            which, levels = np.flatnonzero(sets == number), np.array(self.level_sets[number])
            rows = np.lib.stride_tricks.sliding_window_view(self.values, len(levels))
            found.append((which, levels, rows[references[which] >> _SET_BITS]))
        return found

    def equal(self, left: Ints, right: Ints) -> Bools:
        same: Bools = left == right
        alike = np.flatnonzero((left >= 0) & (right >= 0) & (_set_of(left) == _set_of(right)))
        both = zip(self.by_set(left[alike]), self.by_set(right[alike]), strict=True)
        for (which, _, ours), (_, _, theirs) in both:
            same[alike[which]] = (ours == theirs).all(axis=1)
        return same

    def is_worth_compacting(self, references: Ints) -> bool:
        counts = np.bincount(_set_of(references[references >= 0]), minlength=len(self.level_sets))
        values = counts @ np.array([len(levels) for levels in self.level_sets], dtype=np.int64)
        return bool(4 * values < 3 * self.used or 2 * np.count_nonzero(counts) <= len(counts))

    def keep_only(self, references: Ints) -> Ints:
        """Free all other values and level sets, and return the references' replacements."""
        kept, moved = self.by_set(references), references.copy()
        self.level_sets, self.used = [], 0
        self.values = np.empty(2 * sum(matrix.size for _, _, matrix in kept))
        for which, levels, matrix in kept:
            moved[which] = self._add_set(levels, matrix)
        return moved

    def _add_set(self, levels: Floats, matrix: Floats) -> Ints:
        key = tuple(levels.tolist())
        if key not in self.level_sets:
            if len(self.level_sets) >= self._set_limit:
                return np.full(len(matrix), TOO_MANY_SETS)
            self.level_sets.append(key)
        start, self.used = self.used, self.used + matrix.size
        if self.used > len(self.values):
            grown = np.empty(self.used + start)
            grown[:start] = self.values[:start]
            self.values = grown
        self.values[start : self.used].reshape(matrix.shape)[:] = matrix
        offsets = np.arange(start, self.used, len(levels))
        return offsets << _SET_BITS | self.level_sets.index(key)


def _set_of(references: Ints) -> Ints:
    return references & ((1 << _SET_BITS) - 1)
