"""Graphs of the pairs that the text sets against each other."""

import numpy as np
from scipy import sparse

from spembed.arrays import Array
from spembed.counting.evidence import Evidence
from spembed.embedding.steps.step import BuildContext
from spembed.numeric.nearest import pair_cosines
from spembed.numeric.spaces import Matrix
from spembed.parts import Part, by_size
from spembed.patterns.files import ANTONYM, CONTRAST, LIST
from spembed.runner import Runner


def negated_pairs(evidence: Evidence, shortest_stem: int) -> sparse.csr_array:
    """1 where one word is the other after a negating prefix."""
    rows = {word: row for row, word in enumerate(evidence.words)}
    found = {
        (row, rows[word[len(prefix) :]])
        for prefix in evidence.negating_prefixes
        for word, row in rows.items()
        if word.startswith(prefix)
        and len(word) - len(prefix) >= shortest_stem
        and word[len(prefix) :] in rows
    }
    places = tuple(np.array(sorted(found), np.int32).reshape(-1, 2).T)
    pairs = sparse.csr_array((np.ones(len(found)), places), shape=(len(rows), len(rows)))
    return pairs + pairs.T.tocsr()


def times_cosine(
    weights: sparse.csr_array, vectors: Matrix, margin: float, runner: Runner
) -> sparse.csr_array:
    """Symmetric weights, each times how far its pair's cosine lies above the margin."""
    upper = sparse.triu(weights, 1, format="csr").tocoo()
    cosines = pair_cosines(vectors, upper.row, upper.col, runner)
    upper.data = upper.data * np.maximum(cosines - margin, 0)
    result = (upper + upper.T).tocsr().astype(np.float32)
    result.eliminate_zeros()
    return result


def normalised(graph: sparse.csr_array) -> sparse.csr_array:
    scales = sparse.diags_array(np.maximum(graph.sum(axis=1), 1) ** np.float32(-0.5))
    return (scales @ graph @ scales).tocsr()


def saturated(counts: sparse.csr_array) -> sparse.csr_array:
    return counts.sqrt() / 2


def two_sidedness(evidence: Evidence, x: Array, y: Array, contrasts: Array) -> Array:
    """Near 1 for opposites, which come in twos; lower for two of a kind, which come in lists."""
    return (contrasts + 1) / (contrasts + 1 + evidence.matrix(LIST)[x, y])


class ContrastGraph(Part):
    """A pair weighs by its contrasts, a negating prefix, the ranker's word, and how alike it is."""

    counted: float = 0.5
    prefixes: float = 3.0
    two_sided: float = by_size({17e6: 1.0, 1e8: 2.0})
    shortest_stem: int = 4
    ranked: float = 2.0
    ranked_power: float = 0.5

    def between(self, rows: Matrix, context: BuildContext) -> sparse.csr_array:
        evidence = context.evidence
        counts = evidence.matrix(ANTONYM, CONTRAST)
        weights = saturated(counts)
        if counts.nnz:
            x, y = counts.tocoo().coords
            weights.data *= two_sidedness(evidence, x, y, counts.data) ** self.two_sided
        weights += self.prefixes * negated_pairs(evidence, self.shortest_stem)
        opposites = context.table("opposites")
        chances = opposites.minimum(opposites.T).power(self.ranked_power)
        return times_cosine(self.counted * weights + self.ranked * chances, rows, 0, context.runner)

    def of(self, context: BuildContext) -> sparse.csr_array:
        return context.once(self, lambda: self.between(context.neutral, context))
