"""Whether the models of a series were scored on the same targets and horizons."""

from collections.abc import Callable, Iterator

import numpy as np

from stream_eval.arrays import Ints, groups
from stream_eval.engine.scoring.pairs import Pairs, pairs_of_series
from stream_eval.tables.rollup import View

_MIXER = np.uint64(0x9E3779B97F4A7C15)


def only_shared(view: View) -> Callable[[Pairs], Pairs]:
    """A filter that keeps a prediction if every rival has one for its target and horizon."""
    store = view.shard.store
    series, streams = _rivals(view)
    first, stop = np.searchsorted(series, [np.arange(len(store.series)) + side for side in (0, 1)])

    def keep_shared(pairs: Pairs) -> Pairs:
        owner, horizon = store.series_of(pairs.tracks), store.tracks.key[pairs.tracks]
        shared = np.ones(len(pairs), dtype=bool)
        for number in range(int((stop - first)[owner].max(initial=0))):
            contested = first[owner] + number < stop[owner]
            rival = store.tracks.find(streams.take(first[owner] + number, mode="clip"), horizon)
            _, found = store.predictions.find(pairs.per_pair(rival), pairs.target)
            shared &= (found & pairs.per_pair(rival >= 0)) | pairs.per_pair(~contested)
        return pairs.where(shared)

    return keep_shared


def models_with_gaps(view: View) -> list[str]:
    """The models that lack a pair which a rival on the same series has."""
    store = view.shard.store
    series, streams = _rivals(view)
    # An order-free digest of each stream's pairs finds the few series that need a closer look.
    digest = np.zeros(len(store.streams.table), dtype=np.uint64)
    for stream, horizon, target in _scored(view, np.unique(series)):
        mixed = (target + (horizon << 44)).view(np.uint64) * _MIXER
        np.add.at(digest, stream, (mixed ^ (mixed >> np.uint64(29))) * _MIXER)
    differs = (digest[streams][1:] != digest[streams][:-1]) & (series[1:] == series[:-1])
    uneven = np.unique(series[1:][differs])
    if not len(uneven):
        return []

    stream, horizon, target = map(np.concatenate, zip(*_scored(view, uneven), strict=True))
    owner = store.streams.parent[stream]
    own = np.bincount(stream[groups(stream, horizon, target)[0]], minlength=len(digest))
    anyone = np.bincount(owner[groups(owner, horizon, target)[0]], minlength=len(store.series))
    return store.models.decode(store.streams.key[streams[own[streams] < anyone[series]]]).to_list()


def _rivals(view: View) -> tuple[Ints, Ints]:
    """The streams with pairs in the window whose series has several such, and those series."""
    store = view.shard.store
    view.ledger.update({"errors"})
    sums = view.ledger.sums.table
    which, streams = store.streams.of(np.sort(view.series))
    _, tracks = store.tracks.of(streams)
    scored = np.bincount(store.tracks.parent[tracks], sums["n"][tracks], len(store.streams.table))
    which, streams = which[scored[streams] > 0], streams[scored[streams] > 0]
    streams = streams[np.bincount(which)[which] > 1]
    return store.streams.parent[streams], streams


def _scored(view: View, series: Ints) -> Iterator[tuple[Ints, Ints, Ints]]:
    store = view.shard.store
    for chunk in pairs_of_series(store, series, *store.window(view.window, series)):
        pairs = chunk.matched()
        stream, horizon = store.tracks.parent[pairs.tracks], store.tracks.key[pairs.tracks]
        yield pairs.per_pair(stream), pairs.per_pair(horizon), pairs.target
