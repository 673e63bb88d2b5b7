"""LUR of issued trajectories: runs of consecutive targets that share an issue time.

Trajectories are found among the stored predictions, so it makes no difference whether they came
whole or one target at a time. Each belongs to the window that holds its last target.
"""

import numpy as np

from stream_eval.arrays import (
    CHUNK,
    Bools,
    Columns,
    Floats,
    Ints,
    batches,
    ranges,
    runs,
    sort_order,
    take,
)
from stream_eval.engine.spectra.blocks import block_pairs, portions
from stream_eval.engine.spectra.digest import Digest
from stream_eval.engine.storage.store import Store
from stream_eval.spectral.coherence import BANDS, SHORTEST_TRAJECTORY, block_lur

_SUMS = tuple(f"{name}_{band}" for name in ("used", "available") for band in BANDS)


class Trajectories(Digest):
    def __init__(self, store: Store) -> None:
        super().__init__(store, **dict.fromkeys(_SUMS, 0.0))

    def valid_until(self, since: Ints) -> Ints:
        # A new prediction can lengthen the trajectory that ended one step before it.
        return self.store.profile.grid.shift(since, -1) - 1

    def totals(self, window: str, streams: Ints) -> Columns:
        """Each stream's number of instances in a window, and their sums by band."""
        store = self.store
        owners = store.streams.parent[streams]
        self._update(np.unique(owners))
        first, count = self.entries.between(streams, *store.window(window, owners))
        at, some = ranges(first, count), count > 0
        totals: Columns = {"instances": count}
        for name in _SUMS:
            totals[name] = np.zeros(len(streams))
            totals[name][some] = np.add.reduceat(
                self.entries.get(name, at), (np.cumsum(count) - count)[some]
            )
        return totals

    def _update(self, series: Ints) -> None:
        store = self.store
        oldest = store.profile.earliest_window_start(store.clock[series])
        slot, depth, position = self._ends(*self.claim(series, oldest, store.settled(series)))
        found = [
            instances
            for part in batches(depth, 2 * CHUNK)
            for instances in self._measure(slot[part], depth[part], position[part])
        ]
        if found:
            new = {name: np.concatenate([each[name] for each in found]) for name in found[0]}
            new = take(new, sort_order(new["stream"], new["time"]))
            self.entries.append(new.pop("stream"), new)

    def _ends(self, streams: Ints, after: Ints, until: Ints) -> tuple[Ints, Ints, Ints]:
        """The predictions that no other continues, on tracks with enough horizons below.

        For each: its track's slot in the index of tracks, the number of consecutive horizons
        that end there, and its position.
        """
        store, index = self.store, self.store.tracks.index
        which, slot = index.everything(streams)
        firsts, lengths = runs(which, index.time[slot] - slot)
        depth = np.arange(len(slot)) - np.repeat(firsts, lengths) + 1
        is_top = depth == np.repeat(lengths, lengths)
        deep = np.flatnonzero(depth >= SHORTEST_TRAJECTORY)
        tracks = index.get("child", slot[deep])
        owner, position = store.predictions.select(tracks, after[which[deep]], until[which[deep]])
        owner = deep.take(owner)

        is_end = is_top.take(owner)
        for part in portions(len(owner), 8):
            below = np.flatnonzero(~is_end[part]) + part.start
            origin = slot.take(owner.take(below))
            ones = np.ones(len(below), dtype=np.int64)
            is_end[below] = ~self._relatives(origin, position.take(below), ones, ones)[1]
        owner = owner[is_end]
        return slot[owner], depth[owner], position[is_end]

    def _relatives(
        self, slot: Ints, position: Ints, first: Ints, count: Ints
    ) -> tuple[Ints, Bools]:
        """Look for the predictions of the same issue, `count` steps from `first` steps away."""
        store, held, index = self.store, self.store.predictions, self.store.tracks.index
        own = index.get("child", slot)
        steps = ranges(first, count)
        tracks = index.get("child", ranges(slot + first, count))
        target = store.profile.grid.shift(np.repeat(held.time.take(position), count), steps)
        # Tracks that are filled together have their issues equally far from their ends.
        guess = held.stop.take(tracks) - np.repeat(held.stop.take(own) - position, count)
        at, found = held.find(tracks, target, guess)
        if "jitter" in held.columns or not store.profile.grid.regular:
            issued = np.repeat(store.issue_times(own, position), count)
            other = np.flatnonzero(found & (store.issue_times(tracks, at) != issued))
            at[other] = held.latest(tracks[other], target[other], at[other]) + 1
            while len(other):  # several issues can share a horizon and a target
                at[other] -= 1
                found[other] = (at[other] >= held.start[tracks[other]]) & (
                    held.get("time", at[other]) == target[other]
                )
                other = other[found[other]]
                other = other[store.issue_times(tracks[other], at[other]) != issued[other]]
        return at, found

    def _measure(self, slot: Ints, depth: Ints, position: Ints) -> list[Columns]:
        """Follow each end back to its start, and take the sums of those long enough."""
        store = self.store
        at, found = self._relatives(slot, position, 1 - depth, depth)
        values: Floats = store.predictions.get("value", at)
        stops = np.cumsum(depth)
        breaks = np.append(-1, np.flatnonzero(~found | np.isnan(values)))
        length = np.minimum(depth, stops - 1 - breaks[np.searchsorted(breaks, stops) - 1])
        streams = store.tracks.parent[store.tracks.index.get("child", slot)]
        last = store.predictions.time[position]

        results = []
        for size in np.unique(length[length >= SHORTEST_TRAJECTORY]).tolist():
            chosen = np.flatnonzero(length == size)
            ends = store.profile.grid.index(last[chosen]) + 1
            past, future, usable = block_pairs(
                store, store.streams.parent[streams[chosen]], ends, size
            )
            forecast = np.lib.stride_tricks.sliding_window_view(values, size)[stops[chosen] - size]
            sums = np.concatenate(block_lur(past, future, forecast), axis=1).T
            result = dict(zip(_SUMS, sums, strict=True), stream=streams[chosen], time=last[chosen])
            results.append(take(result, usable))
        return results
