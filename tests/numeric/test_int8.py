import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from spembed.numeric.int8 import LEVELS, quantise_rows, restore_rows


@given(st.integers(0, 1000), st.integers(1, 9), st.integers(2, 70))
def test_products_of_levels_are_restored_to_those_of_the_rounded_rows(seed, count, width):
    random = np.random.default_rng(seed)
    rows, weights, bias = (
        random.standard_normal(shape, np.float32) for shape in ((count, width), (width, 5), 5)
    )
    lows, steps = rows.min(axis=1), np.ptp(rows, axis=1) / LEVELS
    levels = quantise_rows(rows, lows, steps)
    rounded = lows[:, None] + steps[:, None] * levels
    assert levels.max() == LEVELS and np.all(abs(rounded - rows) <= 0.501 * steps[:, None])
    products = levels @ weights
    restore_rows(products, lows, steps, weights.sum(axis=0), bias)
    assert_allclose(products, rounded @ weights + bias, atol=1e-3)
