"""Ids for things that belong to a parent under an integer key, such as a model's horizons."""

import numpy as np

from stream_eval.arrays import Ints, changes, groups
from stream_eval.engine.storage.table import Table
from stream_eval.engine.storage.timelines import Timelines


class Children:
    """A table whose rows are found by (parent, key), and listed by parent in key order."""

    def __init__(self, parents: Table) -> None:
        self.table = Table(parent=0, key=0)
        self.index = Timelines(parents, child=0)  # with the key in the place of time

    @property
    def parent(self) -> Ints:
        return self.table["parent"]

    @property
    def key(self) -> Ints:
        return self.table["key"]

    def find(self, parents: Ints, keys: Ints) -> Ints:
        """Each child's id, or -1."""
        at, found = self.index.find(parents, keys)
        return np.where(found, self.index.get("child", at), -1)

    def find_or_add(self, parents: Ints, keys: Ints) -> Ints:
        ids = self.find(parents, keys)
        absent = np.flatnonzero(ids < 0)
        if len(absent):
            firsts, group = groups(parents[absent], keys[absent])
            parents, keys = parents[absent[firsts]], keys[absent[firsts]]
            new = self.table.allocate(len(firsts))
            self.parent[new], self.key[new] = parents, keys
            ids[absent] = new[group]
            self.index.insert(parents, {"time": keys, "child": new})
        return ids

    def of(self, parents: Ints) -> tuple[Ints, Ints]:
        """All children of these parents: for each, its index in `parents` and its id."""
        which, at = self.index.everything(parents)
        return which, self.index.get("child", at)

    def remove(self, ids: Ints) -> None:
        parents = np.sort(self.parent[ids])
        parents = parents[changes(parents)]
        _, siblings = self.of(parents)
        self.table.release(ids)
        kept = siblings[self.table.alive[siblings]]
        self.index.keep_last(parents, 0)
        self.index.append(self.parent[kept], {"time": self.key[kept], "child": kept})
