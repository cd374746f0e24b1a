import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import ndtr

from spembed.numeric import byte_products
from spembed.numeric.byte_products import STRETCH, TILE_COLUMNS, ByteWeights
from spembed.numeric.int8 import LEVELS, quantise_rows, restore_rows


@given(st.integers(0, 1000), st.integers(1, 9), st.integers(2, 70), st.sampled_from([-9, 0, 9]))
def test_products_of_levels_are_restored_to_those_of_the_rounded_rows(seed, count, width, mean):
    random = np.random.default_rng(seed)
    rows, weights, bias, scales = (
        random.standard_normal(shape, np.float32) for shape in ((count, width), (width, 5), 5, 5)
    )
    levels, lows, steps = quantise_rows(rows := rows + mean)
    assert_array_equal(lows, rows.min(axis=1))
    rounded = lows[:, None] + steps[:, None] * levels
    assert np.all(levels.max(axis=1) == LEVELS)
    assert np.all(abs(rounded - rows) <= 0.501 * steps[:, None])
    columns = np.array([scales, weights.sum(axis=0) * scales, bias])
    exact = rounded @ weights * scales + bias
    for gelu in (False, True):
        restore_rows(products := levels @ weights, lows, steps, columns, gelu)
        assert_allclose(products, exact * ndtr(exact) if gelu else exact, atol=1e-3)


@pytest.mark.skipif(not byte_products.can_run(), reason="needs AVX2")
@given(st.integers(0, 1000), st.integers(1, 110), st.integers(1, 3), st.integers(1, 3))
def test_products_of_bytes_are_exact_even_where_16_bits_overflow(seed, count, panels, stretches):
    random, width = np.random.default_rng(seed), stretches * STRETCH
    weights = random.integers(-127, 128, (panels * TILE_COLUMNS, width), np.int8)
    levels = random.integers(40, 80, (count, width), np.uint8)
    levels[random.integers(count)] = LEVELS * (weights[random.integers(len(weights))] > 0)
    assert_array_equal(ByteWeights(weights).times(levels), levels.astype(int) @ weights.T)


@pytest.mark.slow
@pytest.mark.parametrize("own_products", [False, True])
def test_a_model_in_8_bits_is_near_the_exact_one_and_can_be_restored(own_products, monkeypatch):
    import torch
    import transformers

    from spembed.numeric.int8 import has_int8, quantise, restore

    if not has_int8(torch):
        pytest.skip("needs AVX2")
    monkeypatch.setattr(byte_products, "is_faster_here", lambda: own_products)
    torch.manual_seed(0)
    sizes = {"hidden_size": 128, "intermediate_size": 200, "initializer_range": 0.1}
    config = transformers.BertConfig(
        vocab_size=50, num_hidden_layers=2, num_attention_heads=2, **sizes
    )
    model, ids = transformers.BertModel(config).eval(), torch.randint(50, (3, 7))
    with torch.inference_mode():
        exact = model(ids)[0]
        quantise(model, torch)
        assert 0 < (model(ids)[0] - exact).norm() < 0.06 * exact.norm()
        restore(model)
        assert torch.equal(model(ids)[0], exact)
