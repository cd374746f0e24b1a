"""Push apart the words that the text contrasts or lists side by side."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from spembed.arrays import Array, slices, unit_rows
from spembed.compute.runner import Runner
from spembed.embedding import rarity
from spembed.embedding.evidence import Evidence
from spembed.embedding.nearest import pair_cosines
from spembed.embedding.ppmi import drop_rare_pairs
from spembed.patterns import ANTONYM, CONTRAST, LIST, SYMMETRIC
from spembed.settings import Settings

SHORTEST_STEM = 4
RIDGE = 0.05
# Listed words are pushed apart only as far as they are closer than this.
LISTED_MARGIN = 0.4
_ROWS = 2048


@dataclass(frozen=True)
class Pushes:
    """Each step's strength at beta = 10. Zero turns a step off."""

    contrast: float = 0.5
    prefixes: float = 3.0
    two_sided: float = 0.5
    listed: float = 0.35
    carried: float = 0.26
    own_length: float = rarity.OWN_LENGTH


def negated_pairs(evidence: Evidence) -> sparse.csr_array:
    """1 where one word is the other after a negating prefix."""
    rows = {word: row for row, word in enumerate(evidence.words)}
    found = {
        (row, rows[word[len(prefix) :]])
        for prefix in evidence.negating_prefixes
        for word, row in rows.items()
        if word.startswith(prefix)
        and len(word) - len(prefix) >= SHORTEST_STEM
        and word[len(prefix) :] in rows
    }
    places = tuple(np.array(sorted(found), np.int32).reshape(-1, 2).T)
    pairs = sparse.csr_array((np.ones(len(found)), places), shape=(len(rows), len(rows)))
    return pairs + pairs.T.tocsr()


def times_cosine(
    weights: sparse.csr_array, vectors: Array | sparse.csr_array, margin: float, runner: Runner
) -> sparse.csr_array:
    """Symmetric weights, each times how far its pair's cosine lies above the margin."""
    upper = sparse.triu(weights, 1, format="csr").tocoo()
    cosines = pair_cosines(vectors, upper.row, upper.col, runner)
    upper.data = upper.data * np.maximum(cosines - margin, 0)
    result = (upper + upper.T).tocsr().astype(np.float32)
    result.eliminate_zeros()
    return result


def _normalised(graph: sparse.csr_array) -> sparse.csr_array:
    scales = sparse.diags_array(np.maximum(graph.sum(axis=1), 1) ** np.float32(-0.5))
    return (scales @ graph @ scales).tocsr()


def _predictor(graph: sparse.csr_array, vectors: Array, runner: Runner) -> Array:
    """The ridge regression from a word's vector to those of its partners in the graph."""
    degrees = graph.sum(axis=1)
    rows = np.flatnonzero(degrees)

    def moments(part: slice) -> Array:
        words = vectors[rows[part]]
        scaled = words * np.sqrt(degrees[rows[part], None])
        return np.stack([scaled.T @ scaled, words.T @ (graph[rows[part]] @ vectors)])

    width = vectors.shape[1]
    spread, pull = sum(runner.map(moments, slices(len(rows), _ROWS)), np.zeros((2, width, width)))
    spread[np.diag_indices(width)] += RIDGE * spread.diagonal().mean() + 1e-12
    return np.linalg.solve(spread, pull).astype(np.float32)


def _saturated(counts: sparse.csr_array) -> sparse.csr_array:
    return counts.sqrt() / 2


def two_sidedness(evidence: Evidence, x: Array, y: Array, contrasts: Array) -> Array:
    """Near 1 for opposites, which come in twos; lower for two of a kind, which come in lists."""
    return (contrasts + 1) / (contrasts + 1 + evidence.matrix(LIST)[x, y])


def _contrast_weights(evidence: Evidence, pushes: Pushes) -> sparse.csr_array:
    counts = evidence.matrix(ANTONYM, CONTRAST)
    weights = _saturated(counts)
    if counts.nnz:
        x, y = counts.tocoo().coords
        weights.data *= two_sidedness(evidence, x, y, counts.data) ** pushes.two_sided
    return weights + pushes.prefixes * negated_pairs(evidence)


def separate(
    vectors: Array, evidence: Evidence, settings: Settings, pushes: Pushes, runner: Runner
) -> Array:
    """The hybrid recipe's final unit vectors. A negative beta pulls where a positive one pushes."""
    rows, width = vectors.shape
    scale, parts = settings.beta / 10, slices(rows, _ROWS)
    moved = np.empty_like(vectors)
    first = second = sparse.csr_array((rows, rows), dtype=np.float32)
    carry = None
    for relation, weight in settings.weights.items():
        related = times_cosine(_saturated(evidence.matrix(relation)), vectors, 0, runner)
        first = first + _normalised(related) * np.float32(weight / 20)
    if scale:
        contrasts = times_cosine(_contrast_weights(evidence, pushes), vectors, 0, runner)
        first = first - _normalised(contrasts) * np.float32(scale * pushes.contrast)

    def push_contrasts(part: slice) -> None:
        moved[part] = unit_rows(vectors[part] + first[part] @ vectors)

    runner.each(push_contrasts, parts)
    if scale:
        # People seldom list synonyms side by side, except with a plain `and`.
        plain = f"X {evidence.conjunction} Y"
        texts = [text for text in evidence.texts(SYMMETRIC, ANTONYM, LIST) if text != plain]
        together = drop_rare_pairs(evidence.counts.matrix(texts), 2)
        together.data = np.log(together.data)
        listed = times_cosine(together, moved, LISTED_MARGIN, runner)
        second = _normalised(listed) * np.float32(scale * pushes.listed)
        # What sets the seen pairs apart is carried over to pairs never seen.
        carry = np.float32(scale * pushes.carried) * _predictor(contrasts, vectors, runner)
    final = np.empty((rows, width + rarity.own_dimensions(rows)), np.float32)

    def finish(part: slice) -> None:
        block = moved[part] - second[part] @ moved
        final[part, :width] = unit_rows(block if carry is None else block - block @ carry)
        if final.shape[1] > width:
            factors, final[part, width:] = rarity.own_coordinates(part, pushes.own_length)
            final[part, :width] *= factors

    runner.each(finish, parts)
    return final
