from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

import spembed
from spembed.compute.runner import Runner
from spembed.linalg import nearest, ppmi, products, smoothing, svd
from spembed.linalg.spaces import DenseSpace, unit_sparse_rows


@st.composite
def matrices(draw):
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    size, density = draw(st.integers(2, 150)), draw(st.sampled_from([0.01, 0.05, 0.5]))
    values = random.normal(size=(size, size)) * (random.random((size, size)) < density)
    return values.astype(np.float32)


def unit(matrix):
    return matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-30)


def naive_ppmi(counts):
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), 1)
    return np.log(np.maximum(counts / np.maximum(expected, 1e-30), 1))


def other_cosines(matrix):
    cosines = unit(matrix) @ unit(matrix).T
    np.fill_diagonal(cosines, 0)
    return cosines


@given(matrices())
def test_ppmi_matches_the_dense_formula(matrix):
    counts = np.ceil(np.abs(matrix) * 5).astype(float)
    assert_allclose(ppmi.ppmi(sparse.csr_array(counts)).toarray(), naive_ppmi(counts), atol=1e-5)


@given(matrices(), st.integers(1, 12), st.booleans())
def test_nearest_rows_match_a_full_sort(matrix, top, dense):
    rows, cosines = np.arange(len(matrix)), other_cosines(matrix)
    if dense:
        best, scores = nearest.nearest(DenseSpace(unit(matrix)), rows, top, Runner(2))
    else:
        best, scores = nearest.nearest_rows(sparse.csr_array(matrix), rows, top, Runner(2))
    padded = np.pad(np.maximum(cosines, 0), [(0, 0), (0, top)])
    assert_allclose(scores, -np.sort(-padded)[:, :top], atol=1e-5)
    assert_allclose(np.take_along_axis(padded, best, 1), scores, atol=1e-5)
    assert all(len(set(row[row >= 0])) == (row >= 0).sum() for row in best)


@pytest.mark.parametrize("width", [1, 500])
def test_ties_go_to_the_commoner_word(width):
    matrix = sparse.csr_array(np.pad(np.ones((9, 1), np.float32), (0, width - 1)))
    assert nearest.nearest_rows(matrix, np.array([1]), 3, Runner())[0].tolist() == [[0, 2, 3]]


@given(matrices())
def test_pair_cosines_match_the_dense_product(matrix):
    left, right = np.random.default_rng(0).integers(len(matrix), size=(2, 80))
    found = nearest.pair_cosines(unit_sparse_rows(sparse.csr_array(matrix)), left, right, Runner())
    assert_allclose(found, (unit(matrix) @ unit(matrix).T)[left, right], atol=1e-5)


@given(matrices(), st.integers(1, 6), st.sampled_from([0.025, 7.0]))
def test_rows_smoothed_on_demand_match_the_dense_sum(matrix, top, weight):
    space = smoothing.smooth(sparse.csr_array(matrix), top, weight, Runner(2))
    added = np.array([matrix[near[near >= 0]].sum(axis=0) for near in space.neighbours])
    expected, rows = unit(matrix + weight * added), np.arange(len(matrix))
    assert_allclose(space.rows(rows), expected, atol=1e-4)
    assert_allclose(space.scores(expected), expected @ expected.T, atol=1e-4)
    assert_allclose(
        space.cosines(rows, rows[::-1]), (expected * expected[::-1]).sum(axis=1), atol=1e-4
    )


@given(matrices(), st.integers(1, 70))
def test_panel_products_match_the_dense_ones(matrix, width):
    other = np.random.default_rng(0).standard_normal((len(matrix), width), np.float32)
    with mock.patch.object(products, "_BLOCK_ENTRIES", 50):
        blocks = products.RowBlocks.of(sparse.csr_array(matrix))
    plain = blocks.times(products.to_panels(other), len(matrix), Runner(2))
    transposed = blocks.transposed_times(products.to_panels(other), Runner(2))
    assert_allclose(products.from_panels(plain)[:, :width], matrix @ other, atol=1e-4)
    assert_allclose(products.from_panels(transposed)[:, :width], matrix.T @ other, atol=1e-4)


@pytest.mark.parametrize(("rows", "rank", "wanted"), [(20, 8, 12), (300, 12, 12), (300, 20, 5)])
def test_the_svd_matches_numpys(rows, rank, wanted):
    random = np.random.default_rng(0)
    matrix = (random.normal(size=(rows, rank)) @ random.normal(size=(rank, 90))).astype(np.float32)
    blocks = products.RowBlocks.of(sparse.csr_array(matrix))
    reduced, singular = svd.truncated_svd(blocks, wanted, Runner(2))
    u, s, _ = np.linalg.svd(matrix)
    kept = min(rank, wanted)
    assert_allclose(singular, s[:kept], rtol=1e-3)
    assert_allclose(np.abs(reduced), np.abs(u[:, :kept] * s[:kept]), atol=0.05)


def test_a_word_seen_once_does_not_crowd_its_partners_neighbours():
    common = [f"w{a} and w{b}" for a in range(300) for b in range(a) if (a + b) % 3]
    vectors = spembed.build([*common, "w0 and once"], patterns=["X and Y"], min_count=1)
    assert vectors.similarity("once", "w0") > 0
    assert "once" not in dict(vectors.most_similar("w0"))


@pytest.mark.parametrize("recipe", ["sp", "schwartz2015"])
@pytest.mark.parametrize("beta", [10, -1])
def test_a_whole_recipe_matches_a_dense_calculation(recipe, beta):
    random, size = np.random.default_rng(1), 14
    plain, opposed = (np.triu(random.poisson(mean, (size, size)), 1) for mean in (1.5, 1.0))
    text = [
        template.format(x, y)
        for template, counts in (("w{} and w{}", plain), ("from w{} to w{}", opposed))
        for (x, y), count in np.ndenumerate(counts)
        for _ in range(count)
    ]
    vectors = spembed.build(
        text,
        recipe=recipe,
        beta=beta,
        patterns="schwartz2015",
        min_count=1,
        neighbours=3,
        alpha=0.5,
    )
    floored = opposed * (opposed >= (3 if recipe == "sp" else 1))
    rows, weight = naive_ppmi(plain + plain.T) - beta * naive_ppmi(floored + floored.T), 0.5
    if recipe == "sp":
        rows, weight = unit(rows + np.diag(0.2 * np.linalg.norm(rows, axis=1))), 0.5 / 3
    cosines = other_cosines(rows)
    nearest_three = (cosines >= np.sort(cosines)[:, -3:-2]) & (cosines > 0)
    expected = unit(rows + weight * nearest_three @ rows)
    found = vectors[[f"w{i}" for i in range(size)]]
    assert_allclose(found @ found.T, expected @ expected.T, atol=1e-5)
