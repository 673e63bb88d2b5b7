import math

import numpy as np
import polars as pl
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal

from stream_eval.errors import InputError
from stream_eval.spectral.coherence import BANDS, block_lur, block_scp
from stream_eval.spectral.functions import lur, scp


def noisy_cycles(count, length):
    noise = np.random.default_rng(length).normal(size=(count, length))
    return noise + 2 * np.sin(2 * np.pi * np.arange(length) / 12)


def scipy_bands(source, target, segment, first_bin):
    """The explained and the total power of the target in each band."""
    options = {"nperseg": segment, "detrend": False, "return_onesided": False}
    source, target = source - source.mean(), target - target.mean()
    bins = np.arange(first_bin, segment // 2 + 1)
    cross = signal.csd(source, target, **options)[1][bins]
    explained = np.abs(cross) ** 2 / signal.welch(source, **options)[1][bins]
    band = np.minimum(2, 6 * bins // segment)
    return np.bincount(band, explained), np.bincount(band, signal.welch(target, **options)[1][bins])


def test_etth1_blocks_match_the_authors_routine(data):
    ett = pl.read_csv(data / "ett" / "ETTh1.csv")
    for row in pl.read_csv(data / "expected" / "etth1_scp_lur.csv").to_dicts():
        values, block, start = ett[row.pop("column")], row.pop("block"), row.pop("first_future_row")
        past, future = values[start - block : start], values[start : start + block]
        data_side, model_side = (
            scp(past, future),
            lur(past, future, np.tile(past[-24:], block // 24)),
        )
        found = vars(data_side) | {f"lur_{band}": model_side.bands[band] for band in BANDS}
        found["lur"] = model_side.lur
        assert {name: found[name] for name in row} == pytest.approx(row, rel=1e-9)


def test_etth1_test_period_means(data):
    values = pl.read_csv(data / "ett" / "ETTh1.csv").drop("date").to_numpy().T
    values = values / values[:, :8640].std(axis=1, keepdims=True)
    both = sliding_window_view(values[:, 11520 - 96 : 14400], 192, axis=1).reshape(-1, 192)
    blocks = block_scp(both[:, :96], both[:, 96:])
    means = [blocks.coherence.mean(), blocks.mse_lb.mean(), blocks.scp.mean()]
    assert means == pytest.approx([0.42192, 0.35420, 0.29152], abs=5e-6)


@pytest.mark.parametrize("length", [48, 97, 128, 129, 135, 1001])
def test_scp_bands_match_scipy(length):
    past, future = noisy_cycles(2, length)
    explained, power = scipy_bands(past, future, max(32, length // 4), first_bin=0)
    bands = scp(past, future).bands.values()
    assert [band.coherence for band in bands] == pytest.approx(explained / power)
    assert [band.share for band in bands] == pytest.approx(power / power.sum())


@pytest.mark.parametrize("length", [16, 24, 37, 96, 135])
def test_lur_of_a_large_batch_matches_scipy(length):
    past, future, forecast = noisy_cycles(6000, length).reshape(3, -1, length)
    used, available = block_lur(past, future, forecast)
    for row in (0, 1100, -1):
        reference = [
            scipy_bands(source[row], future[row], max(8, length // 4), first_bin=1)[0]
            for source in (forecast, past)
        ]
        assert used[row] / available[row].sum() == pytest.approx(reference[0] / reference[1].sum())


@pytest.mark.parametrize("length", [96, 192])
@pytest.mark.parametrize(("unit", "offset"), [(1e-100, 0), (1e100, 0), (1, 1e12)])
def test_unit_and_offset_do_not_matter(length, unit, offset):
    blocks = np.round(noisy_cycles(3, length) * 64) / 64  # exact even after the offset
    moved = blocks * unit + offset
    assert scp(*moved[:2]).scp == pytest.approx(scp(*blocks[:2]).scp, rel=1e-9)
    assert lur(*moved).lur == pytest.approx(lur(*blocks).lur, rel=1e-9)


@pytest.mark.parametrize("length", [96, 192])
@pytest.mark.parametrize("level", [[0.0], [0.1], [0.3, 0.1 + 0.2], [1e12 / 3]])
def test_constant_blocks_and_rounding_dust_have_no_power(length, level):
    flat, (past, future) = np.resize(level, length), noisy_cycles(2, length)
    assert scp(flat, future).coherence == 0
    assert lur(past, future, flat).lur == 0
    assert math.isnan(scp(past, flat).scp)
    assert math.isnan(lur(flat, future, past).lur)


def test_a_pure_tone_explains_nothing_outside_its_own_bins():
    bands = scp(np.sin(2 * np.pi * np.arange(96) / 16), noisy_cycles(1, 96)[0]).bands
    assert bands["mid"].coherence == bands["high"].coherence == 0


def test_gaps_are_bridged_up_to_a_tenth_of_a_block():
    past, future = noisy_cycles(2, 96)
    future[10:21] = np.linspace(future[10], future[20], 11)
    whole = scp(past, future).scp
    future[11:20] = np.nan
    assert scp(past, future).scp == pytest.approx(whole)
    future[50] = np.nan
    assert math.isnan(scp(past, future).scp)
    assert math.isnan(lur(past, past, future).lur)


def test_blocks_of_a_single_segment_are_refused():
    with pytest.raises(InputError, match="at least 48, not 32"):
        scp(*noisy_cycles(2, 32))
    with pytest.raises(InputError, match="at least 16, not 8"):
        lur(*noisy_cycles(3, 8))
