"""Small integer ids for names, so that no text is handled past the engine's entrance."""

from collections.abc import Callable, Iterable
from itertools import repeat

import numpy as np
import polars as pl

from stream_eval.arrays import Array, Ints
from stream_eval.engine.storage.table import Table

NO_ID = -1


class Vocabulary:
    def __init__(self, limit: int, table: Table | None = None) -> None:
        self.table = Table() if table is None else table
        self.table.add("name", None)
        self._limit = limit
        self._ids: dict[str, int] = {}
        self._texts: pl.Series | None = None

    def __len__(self) -> int:
        return len(self._ids)

    def __contains__(self, name: str) -> bool:
        return name in self._ids

    def encode(self, column: pl.Series) -> Array:
        """Each row's id, new names added. `NO_ID` stands for null and for names past the limit."""
        return map_names(column, self._ids_for)

    def _ids_for(self, names: list[str]) -> Ints:
        ids = self.look_up(names)
        new = np.flatnonzero(ids == NO_ID)[: max(self._limit - len(self), 0)]
        if len(new):
            ids[new] = self.table.allocate(len(new))
            self.assign([names[index] for index in new], ids[new])
        return ids

    def look_up(self, names: Iterable[str]) -> Ints:
        return np.fromiter(map(self._ids.get, names, repeat(NO_ID)), dtype=np.int64)

    def decode(self, ids: Ints) -> pl.Series:
        """The names of ids; null for `NO_ID`."""
        if self._texts is None:
            self._texts = pl.Series([*self.table["name"], None], dtype=pl.String)
        return self._texts.gather(ids)

    def assign(self, names: list[str], ids: Ints) -> None:
        self.table["name"][ids] = names
        self._ids.update(zip(names, ids.tolist(), strict=True))
        self._texts = None

    def remove(self, ids: Ints) -> None:
        for name in self.table["name"][ids]:
            del self._ids[name]
        self.table.release(ids)

    def keep_only(self, *used: Ints) -> None:
        unused = np.append(self.table.alive, False)  # the last place absorbs NO_ID
        for ids in used:
            unused[ids] = False
        self.remove(np.flatnonzero(unused))


def map_names(column: pl.Series, number: Callable[[list[str]], Ints]) -> Array:
    """Give each row the number of its name, asking once for each name. Null is `NO_ID`."""
    sample, lengths = column.head(1000), None
    if 2 * len(sample.rle()) <= len(sample):  # names in runs: only the first of each is hashed
        found = column.rle().struct
        column, lengths = found.field("value"), found.field("len").to_numpy()
    names = column.unique(maintain_order=True).drop_nulls().cast(pl.String)
    codes = column.cast(pl.Enum(names)).to_physical().cast(pl.UInt32).fill_null(len(names))
    numbers = np.append(number(names.to_list()), NO_ID).astype(np.int32).take(codes.to_numpy())
    if lengths is None:
        return numbers
    return (
        np.broadcast_to(numbers, lengths[0]) if len(lengths) == 1 else np.repeat(numbers, lengths)
    )
