"""Small integer ids for names, so that no text is handled past the engine's entrance."""

from collections.abc import Iterable
from itertools import repeat

import numpy as np
import polars as pl

from stream_eval.arrays import Ints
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

    def encode(self, column: pl.Series) -> Ints:
        """Each row's id, new names added. `NO_ID` stands for null and for names past the limit."""
        names, codes = factorize(column)
        ids = self.look_up(names)
        new = np.flatnonzero(ids == NO_ID)[: max(self._limit - len(self), 0)]
        if len(new):
            ids[new] = self.table.allocate(len(new))
            self.assign([names[index] for index in new], ids[new])
        return np.append(ids, NO_ID).take(codes)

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


def factorize(column: pl.Series) -> tuple[list[str], Ints]:
    """A column's distinct names, and each row's index among them; nulls come after the last."""
    sample = column.head(1000)
    if 2 * len(sample.rle()) > len(sample):
        values, lengths = column, None
    else:  # names mostly come in runs, and then only the first of each needs hashing
        found = column.rle().struct
        values, lengths = found.field("value"), found.field("len").to_numpy()
    names = values.unique(maintain_order=True).drop_nulls().cast(pl.String)
    codes = values.cast(pl.Enum(names)).to_physical().cast(pl.Int64).fill_null(len(names))
    indices = codes.to_numpy()
    return names.to_list(), indices if lengths is None else np.repeat(indices, lengths)
