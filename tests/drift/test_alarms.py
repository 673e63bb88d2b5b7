import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from stream_eval import drift
from stream_eval.spectral.coherence import BlockScp, block_scp, refresh_hop

BLOCK = 96
TIME = np.arange(80 * BLOCK) / BLOCK  # in blocks
CYCLE = 3 * np.sin(2 * np.pi * np.arange(len(TIME)) / 24)
NOISE = np.random.default_rng(0).normal(size=len(TIME))


def between(start, stop=np.inf):
    return (start <= TIME) & (stop > TIME)


def new_state(detectors=1):
    return {name: np.full(detectors, value) for name, value in drift.DATA_STATE.items()}


def refreshes(actual, forecast, block=BLOCK):
    """The time, the model's mse, the spectra and the worst hop's share at each refresh."""
    time, both, error = (
        sliding_window_view(values, 2 * block)[:: refresh_hop(block)]
        for values in (TIME, actual, forecast - actual)
    )
    hops = np.add.reduceat(error**2, np.arange(block, 2 * block, refresh_hop(block)), axis=1)
    worst = hops.max(axis=1) / np.maximum(hops.sum(axis=1), 1e-300)
    return time[:, -1], hops.sum(axis=1) / block, block_scp(*np.hsplit(both, 2)), worst


def alarms(actual, forecast, block=BLOCK):
    """The times at which the data alarm flips, and those at which the model alarm does."""
    time, mse, blocks, worst = refreshes(actual, forecast, block)
    rows = np.zeros(len(time), dtype=np.int64)
    data = drift.watch_data(new_state(), rows, blocks, block)
    model = drift.watch_model(new_state(), rows, mse, blocks, block, worst)
    return time[data.entry].tolist(), time[model.entry].tolist()


def test_an_alarm_clears_soon_after_recovery_and_can_fire_again():
    bias = 2 * (between(20, 24) | between(64, 68))
    data, model = alarms(CYCLE + NOISE, CYCLE + bias)
    assert data == []
    assert model == pytest.approx([20.5, 26.5, 64.5, 70.5], abs=1)


def test_a_lasting_change_becomes_the_new_normal():
    (raised, cleared), model = alarms(CYCLE + NOISE * (1 + between(40)), CYCLE)
    assert 41 < raised < 43
    assert 50 < cleared < 60
    assert model == []


def test_events_carry_the_values_before_and_after():
    time, mse, blocks, worst = refreshes(CYCLE + NOISE * (1 + between(40)), CYCLE + 4 * between(40))
    rows = np.zeros(len(time), dtype=np.int64)
    data = drift.watch_data(new_state(), rows, blocks, BLOCK)
    model = drift.watch_model(new_state(), rows, mse, blocks, BLOCK, worst)
    for events, signal in ((data, blocks.scp), (model, mse / blocks.mse_lb)):
        assert events.raised.tolist() == [True, False]
        assert events.before[0] == pytest.approx(signal[time < 40].mean(), rel=0.05)
        assert events.after[0] == signal[events.entry[0]]


@pytest.mark.parametrize("block", [48, 100, 192])
def test_other_block_lengths_name_the_cause_too(block):
    data, model = alarms(CYCLE + NOISE * (1 + 2 * between(40)), CYCLE + 6 * between(65), block)
    assert 0 < data[0] - 40 < 4 * block / BLOCK
    assert 0 < model[0] - 65 < 4 * block / BLOCK


@pytest.mark.parametrize("actual", [NOISE, NOISE + 50 * TIME, 4.0 * (NOISE > 1.7)])
def test_a_model_can_degrade_on_an_unpredictable_series(actual):
    forecast = actual + np.roll(NOISE, 1) + 8 * between(30)
    data, model = alarms(actual, forecast)
    assert data == []
    assert 30 < model[0] < 34


@pytest.mark.parametrize("when", [1.5, 8.3, 25.1])
@pytest.mark.parametrize("size", [10, 30, 1e12])
def test_one_outlier_neither_alarms_nor_blinds(when, size):
    outlier = size * (np.arange(len(TIME)) == int(when * BLOCK))
    data, model = alarms(CYCLE + NOISE * (1 + between(30)) + outlier, CYCLE)
    assert 30 < data[0] < 34
    assert model == []
    assert 30 < alarms(CYCLE + NOISE, CYCLE + outlier + 1.5 * between(30))[1][0] < 34


def test_perfect_and_constant_series_stay_quiet():
    assert alarms(CYCLE, CYCLE) == alarms(0 * CYCLE, NOISE) == ([], [])
    assert 30 < alarms(CYCLE + NOISE, CYCLE + NOISE + between(30))[1][0] < 32


def test_warm_up_counts_only_defined_refreshes():
    _, mse, blocks, worst = refreshes(CYCLE + NOISE, CYCLE)
    state, rows = new_state(3), np.repeat([0, 2], [71, len(mse) - 71])
    drift.watch_model(state, rows, mse, blocks, BLOCK, worst)
    drift.watch_model(state, 0 * rows, mse * np.nan, blocks, BLOCK, worst)
    assert drift.warming_up(state, np.arange(3), BLOCK).tolist() == [True, True, False]


@pytest.mark.parametrize("largest_batch", [1, 7, 150])
def test_batching_and_neighbours_do_not_matter(largest_batch):
    random = np.random.default_rng(largest_batch)
    _, mse, blocks, worst = refreshes(CYCLE + NOISE, CYCLE + 2 * (between(20, 24) | between(60)))
    mse[random.random(len(mse)) < 0.05] = np.nan
    alone = new_state()
    expected = drift.watch_model(alone, np.zeros(len(mse), np.int64), mse, blocks, BLOCK, worst)

    state, done, found = new_state(3), np.zeros(3, np.int64), [[], [], []]
    while done.min() < len(mse):
        sizes = np.minimum(random.integers(0, largest_batch + 1, 3), len(mse) - done)
        rows, taken = (
            np.repeat(np.arange(3), sizes),
            np.concatenate([*map(np.arange, done, done + sizes)]),
        )
        part = BlockScp(*(field[taken] for field in blocks))
        events = drift.watch_model(state, rows, mse[taken], part, BLOCK, worst[taken])
        for entry, *event in zip(*events, strict=True):
            found[rows[entry]].append((taken[entry], *event))
        done += sizes

    assert len(expected.entry) == 4
    assert found == [list(zip(*expected, strict=True))] * 3
    assert all((state[name] == alone[name]).all() for name in state)
