from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

import spembed
from spembed.arrays import unit_rows
from spembed.embedding.steps.smoother import Smooth
from spembed.numeric import nearest, ppmi, products, smoothing, svd, tiling
from spembed.numeric.graphs import add_neighbours
from spembed.numeric.hashing import random_signs, word_hashes
from spembed.numeric.joining import Joined, from_fixed_point, to_fixed_point
from spembed.numeric.ranker import Ranker
from spembed.numeric.soft_ppmi import soft_ppmi
from spembed.numeric.spaces import DenseSpace, space_of, unit_sparse_rows
from spembed.numeric.spill import SpillStore
from spembed.runner import Runner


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


@given(matrices(), st.integers(1, 12), st.sampled_from(["sparse", "dense", 7, 70]))
def test_nearest_rows_match_a_full_sort(matrix, top, way):
    rows, cosines = np.arange(len(matrix)), other_cosines(matrix)
    if way == "sparse":
        best, scores = nearest.nearest_rows(sparse.csr_array(matrix), rows, top, Runner(2))
    elif way == "dense":
        best, scores = nearest.nearest(DenseSpace(unit(matrix)), rows, top, Runner(2))
    else:
        with patch.object(nearest, "TILE", way):
            best, scores = nearest.nearest_to_each(DenseSpace(unit(matrix)), top, Runner(2))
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
    base, rows = sparse.csr_array(matrix), np.arange(len(matrix))
    neighbours = nearest.nearest_rows(base, rows, top, Runner())[0]
    added = np.array([matrix[near[near >= 0]].sum(axis=0) for near in neighbours])
    smoothed, expected = (
        smoothing.smooth(base, neighbours, weight, Runner(2)),
        unit(matrix + weight * added),
    )
    taken = -0.3 * np.roll(np.eye(len(rows), dtype=np.float32), 1, axis=1) * (rows[:, None] % 2)
    mixed = smoothing.mix(smoothed, sparse.csr_array(taken), Runner(2))
    for space, twin in ((smoothed, expected), (mixed, unit(expected + taken @ expected))):
        twin = twin.astype(np.float32)
        assert_allclose(space.rows(rows), twin, atol=1e-4)
        assert_allclose(space.scores(twin), twin @ twin.T, atol=1e-4)
        assert_allclose(space.cosines(rows, rows[::-1]), (twin * twin[::-1]).sum(axis=1), atol=1e-4)


@given(matrices())
def test_cosines_by_part_match_the_dense_product(matrix):
    pairs = np.random.default_rng(0).integers(len(matrix), size=(2, 80))
    blocks = [to_fixed_point(unit(part), Runner()) for part in np.array_split(matrix, 2, axis=1)]
    joined, twin = Joined(blocks, [1, 4]), unit(np.hstack([blocks[0], 2.0 * blocks[1]]))
    assert_allclose(joined[1:], twin[1:], atol=1e-6)
    assert_allclose(from_fixed_point(blocks[1]), unit(matrix[:, -blocks[1].shape[1] :]), atol=2e-5)
    whole, each = joined.cosines(pairs, Runner(2))
    for found, part in zip([whole, *each], [twin, *blocks], strict=True):
        rows = unit(part.astype(float))
        assert_allclose(found, (rows @ rows.T)[*pairs], atol=1e-5)


@given(st.integers(0, 1000), st.integers(1, 5), st.integers(1, 4))
def test_a_ranker_matches_a_walk_down_each_tree(seed, trees, levels):
    random = np.random.default_rng(seed)
    values, asked = random.random((3, 20), np.float32), random.integers(3, size=(trees, levels))
    cuts, leaves = (random.random((trees, n), np.float32) for n in (levels, 2**levels))
    ranker = Ranker(np.array(["a", "b", "c"]), asked.astype(np.int32), cuts, leaves)
    found = ranker.probabilities(dict(zip("abc", values, strict=True)), Runner())
    for pair, probability in zip(values.T, found, strict=True):
        paths = ["".join(str(int(turn)) for turn in way) for way in pair[asked] > cuts]
        total = sum(leaves[tree, int(path, 2)] for tree, path in enumerate(paths))
        assert np.log(probability / (1 - probability)) == pytest.approx(total, abs=1e-3)


@given(matrices(), st.integers(1, 70), st.integers(1, 150), st.integers(1, 3000))
def test_tiled_products_match_the_dense_ones(matrix, width, rows, stacked):
    other = np.random.default_rng(0).standard_normal((len(matrix), width), np.float32)
    parts, rows = map(sparse.csr_array, np.array_split(matrix, 3)), min(rows, len(matrix))
    small = {"STACK_ENTRIES": stacked, "STACK_ROWS": 20, "NARROWEST": 1, "SEGMENT_ENTRIES": 2}
    with patch.multiple(tiling, **small):
        blocks = products.RowBlocks.from_blocks(parts, SpillStore(Runner()))
        turned = blocks.transposed(rows, SpillStore(Runner()), Runner(2))
    first, panel = matrix[:rows], np.resize(other, (len(matrix), products.PANEL))
    assert_allclose(blocks.times(panel, rows), first @ panel, atol=1e-4)
    assert_allclose(turned.times(panel[:rows], len(matrix)), first.T @ panel[:rows], atol=1e-4)
    both = products.gram_times(blocks, turned, other[:rows], len(matrix), Runner(2))
    assert_allclose(both, matrix @ first.T @ other[:rows], atol=1e-5 * max(1, np.abs(both).max()))
    rough = replace(blocks, rough=True).times(panel, rows)
    assert np.all(abs(rough - first @ panel) <= abs(first) @ abs(panel) / 250 + 1e-9)


def test_columns_past_16_bits_are_multiplied():
    matrix = sparse.csr_array(([1.0, 2.0, 3.0], [200_000, 5, 70_000], [0, 3]), (1, 200_001))
    numbers = np.zeros((200_001, products.PANEL), np.float32)
    numbers[:, -1] = np.arange(200_001)
    assert products.RowBlocks.of(matrix).times(numbers, 1)[0, -1] == 410_010


@given(st.integers(0, 1000), st.sampled_from([None, 1, 6, 100]))
def test_soft_ppmi_matches_its_formula(seed, full_row):
    random = np.random.default_rng(seed)
    counts, weights = random.poisson(random.random((9, 1)) ** 2 * 2, (9, 12)), 1 + random.random(12)
    ratios = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1) / (weights / weights.sum())
    if full_row:
        is_full = np.count_nonzero(counts, axis=1, keepdims=True) >= full_row
        ratios *= (ratios > 1) & ~(is_full & (counts == 1))
    found = soft_ppmi(sparse.csr_array(counts), weights, full_row).toarray()
    assert_allclose(found, unit_rows(np.log1p(ratios)), atol=1e-5)


def flat_spectrum(noise_seed):
    """A matrix like a block's, with a little noise that stands for more text."""
    random = np.random.default_rng(0)
    signal = random.normal(size=(600, 60)) / np.arange(1, 61) ** 0.5 @ random.normal(size=(60, 900))
    matrix = signal + 2 * random.normal(size=signal.shape)
    return matrix + 0.1 * np.random.default_rng(noise_seed).normal(size=signal.shape)


def test_a_blocks_svd_is_nearly_the_exact_one_whatever_its_start():
    matrix = flat_spectrum(1)
    exact = unit(np.linalg.svd(matrix, full_matrices=False)[0][:, :54] * svd.fading(54))

    def error(**settings):
        blocks, chosen = (
            products.RowBlocks.of(sparse.csr_array(matrix)),
            svd.SvdSettings(**settings),
        )
        rows = svd.truncated_svd(blocks, 54, Runner(), chosen, power=0)[0]
        return np.abs(rows @ rows.T - exact @ exact.T).mean()

    converged = max(error(iterations=3, faded=True, seed=seed) for seed in range(3))
    assert converged < error(iterations=1, faded=True) / 2
    assert converged < error(iterations=3) * 0.6


def test_a_words_random_signs_follow_its_spelling():
    first, second = (random_signs(word_hashes(words), 200) for words in (["a", "b"], ["b", "c"]))
    assert np.array_equal(first[1], second[0]) and set(first.ravel()) == {-1, 1}
    assert abs(first[0] @ first[1]) < 50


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


def test_the_smoothers_budget_counts_the_words_beside_their_neighbours():
    space = space_of(sparse.eye_array(100_000, dtype=np.float32, format="csr"))
    with pytest.raises(spembed.SpembedError, match="smoothing 100,000 rows") as refusal:
        Smooth(neighbours=30, alpha=1).smoothed(space, Runner.create(1, "650M"))
    named = Runner.create(1, str(refusal.value).rstrip(".").split()[-1])
    assert Smooth(neighbours=30, alpha=1).smoothed(space, named).neighbours.shape == (100_000, 30)


def test_a_word_seen_once_does_not_crowd_its_partners_neighbours():
    common = [f"w{a} and w{b}" for a in range(300) for b in range(a) if (a + b) % 3]
    vectors = spembed.build(
        [*common, "w0 and once"], recipe="sp", patterns=["X and Y"], min_count=1
    )
    assert vectors.similarity("once", "w0") > 0
    assert "once" not in dict(vectors.most_similar("w0"))


@pytest.mark.parametrize("beta", [10, -1])
def test_the_papers_recipe_matches_a_dense_calculation(beta):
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
        recipe="schwartz2015",
        beta=beta,
        patterns="schwartz2015",
        min_count=1,
        neighbours=3,
        alpha=0.5,
    )
    rows = naive_ppmi(plain + plain.T) - beta * naive_ppmi(opposed + opposed.T)
    cosines = other_cosines(rows)
    nearest_three = (cosines >= np.sort(cosines)[:, -3:-2]) & (cosines > 0)
    expected = unit(rows + 0.5 * nearest_three @ rows)
    found = vectors[[f"w{i}" for i in range(size)]]
    assert_allclose(found @ found.T, expected @ expected.T, atol=1e-5)


@given(matrices(), st.integers(1, 40))
def test_adding_neighbours_agrees_with_a_dense_product(graph, width):
    rows = np.random.default_rng(width).normal(size=(len(graph), width)).astype(np.float32)
    moved = add_neighbours(rows, sparse.csr_array(graph), Runner(2))
    assert_allclose(moved, unit(rows + graph.astype(float) @ rows), atol=1e-3)
