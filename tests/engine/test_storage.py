"""The containers, held against plain lists."""

from bisect import bisect_right, insort

import numpy as np
import pytest

from stream_eval.arrays import sort_order
from stream_eval.engine.storage.table import Table
from stream_eval.engine.storage.timelines import Timelines


@pytest.mark.parametrize("seed", range(5))
def test_timelines_act_like_sorted_lists(seed):
    rng = np.random.default_rng(seed)
    owner = Table()
    held, rows = Timelines(owner, double=0), owner.allocate(12)
    lists = [[] for _ in rows]
    for turn in range(150):
        new_rows = np.sort(rng.choice(rows[: rng.integers(1, 13)], rng.integers(1, 40)))
        times = turn * 10 + (rng.pareto(1, len(new_rows)) * rng.choice([-3, 3])).astype(np.int64)
        times = times[sort_order(new_rows, times)]
        held.insert(new_rows, {"time": times, "double": 2 * times})
        for row, time in zip(new_rows, times, strict=True):
            insort(lists[row], time)
        cut = turn * 10 - rng.integers(0, 400, len(rows))
        held.drop_until(rows, cut)
        lists = [each[bisect_right(each, time) :] for each, time in zip(lists, cut, strict=True)]

        wanted = rng.integers(turn * 10 - 300, turn * 10 + 50, len(rows))
        counts = [bisect_right(each, time) for each, time in zip(lists, wanted, strict=True)]
        for guess in (None, rng.integers(-5, len(held.time) + 5, len(rows))):
            assert (held.latest(rows, wanted, guess) + 1 - held.start).tolist() == counts
        assert held.packed()["double"].tolist() == [2 * time for each in lists for time in each]


@pytest.mark.parametrize("scale", [1, 3600 * 10**6, 2**58])
def test_sort_order_is_stable_whatever_the_keys_size(scale):
    keys = np.random.default_rng(0).integers(-7, 7, (3, 500)) * scale
    keys[1, 0] += 1
    assert sort_order(*keys).tolist() == np.lexsort(keys[::-1]).tolist()
