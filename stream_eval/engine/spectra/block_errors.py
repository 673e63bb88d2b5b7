"""Each stream's mean squared error over a block, from sums kept per hop of the refresh grid."""

import numpy as np

from stream_eval.arrays import Columns, Ints, groups, runs
from stream_eval.engine.scoring.pairs import pairs_of_tracks
from stream_eval.engine.spectra.digest import Digest
from stream_eval.engine.storage.store import Store


class BlockErrors(Digest):
    def __init__(self, store: Store) -> None:
        super().__init__(store, end=0, n=0.0, squared_error=0.0)
        self.hops = round(store.profile.block / store.profile.hop)

    def valid_until(self, since: Ints) -> Ints:
        profile = self.store.profile
        return profile.end_of(profile.grid.index(since) // profile.hop * profile.hop)

    def between(self, series: Ints, after: Ints, until: Ints) -> Columns:
        """The blocks that end in (after, until], in steps.

        For each: its `stream`, `end` and `mse`, and the share of that from its `worst` hop.
        """
        profile, entries = self.store.profile, self.entries
        reach = (self.hops - 1) * profile.hop
        self._add(*self.claim(series, profile.end_of(after - reach), profile.end_of(until)))
        which, streams = self.store.streams.of(series)
        owner, at = entries.select(
            streams, profile.end_of(after)[which], profile.end_of(until)[which]
        )
        streams, ends = streams[owner], entries.get("end", at)

        members = at[:, None] - np.arange(self.hops)
        inside = members >= entries.start[streams][:, None]
        inside &= entries.column("end").take(members, mode="clip") >= (ends - reach)[:, None]
        n = (entries.column("n").take(members, mode="clip") * inside).sum(axis=1)
        squared = entries.column("squared_error").take(members, mode="clip") * inside
        total = squared.sum(axis=1)
        enough = (2 * n >= profile.block) & (2 * inside.sum(axis=1) >= self.hops)
        worst = squared.max(axis=1) / np.where(total > 0, total, np.nan)
        mse = np.where(enough, total / n, np.nan)
        return {"stream": streams, "end": ends, "mse": mse, "worst": worst}

    def _add(self, streams: Ints, after: Ints, until: Ints) -> None:
        store, profile = self.store, self.store.profile
        which, tracks = store.tracks.of(streams)
        sums = []
        for chunk in pairs_of_tracks(store, tracks, after[which], until[which]):
            pairs = chunk.with_point_forecast()
            stream = pairs.per_pair(store.tracks.parent.take(pairs.tracks))
            hop = profile.grid.index(pairs.target) // profile.hop
            firsts, n = runs(stream, hop)
            sums.append((stream[firsts], hop[firsts], n, np.add.reduceat(pairs.error**2, firsts)))
        if sums:
            stream, hop, count, total = map(np.concatenate, zip(*sums, strict=True))
            firsts, group = groups(stream, hop)
            ends = (hop[firsts] + 1) * profile.hop
            totals = {"n": np.bincount(group, count), "squared_error": np.bincount(group, total)}
            self.entries.append(
                stream[firsts], {"time": profile.end_of(ends), "end": ends, **totals}
            )
