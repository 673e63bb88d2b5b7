import numpy as np

from stream_eval.spectral.gaps import fill_gaps


def test_each_usable_row_matches_numpy_interpolation():
    random = np.random.default_rng(0)
    values = random.normal(size=(2000, 30))
    values[random.random(values.shape) < 0.1] = np.nan
    values[0] = np.nan
    given = values.copy()

    filled, usable = fill_gaps(values)

    np.testing.assert_array_equal(values, given)
    np.testing.assert_array_equal(usable, np.isnan(values).sum(axis=1) <= 3)
    assert np.isfinite(filled).all()
    for row, result in zip(values[usable], filled[usable], strict=True):
        known = np.flatnonzero(~np.isnan(row))
        np.testing.assert_allclose(result, np.interp(np.arange(30), known, row[known]))


def test_a_batch_with_no_usable_row():
    assert fill_gaps(np.full((2, 20), np.nan))[1].tolist() == [False, False]
