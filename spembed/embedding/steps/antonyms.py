"""The antonym step, M_SP − β·M_AP, with the three ways in which the recipes make M_AP.

A negative β pulls together what a positive one sets apart.
"""

import numpy as np
from scipy import sparse

from spembed.arrays import Array
from spembed.components import by_size
from spembed.embedding.steps.step import BuildContext, Step
from spembed.numeric import products
from spembed.numeric.graphs import add_neighbours, normalised, times_cosine
from spembed.numeric.ppmi import drop_rare_pairs, ppmi
from spembed.numeric.regression import ridge_weights
from spembed.numeric.smoothing import mix
from spembed.numeric.spaces import Matrix, Space, space_of
from spembed.patterns.files import ANTONYM
from spembed.runner import Runner


class AntonymStep(Step):
    name = "antonyms"
    beta: float = 10.0


class SubtractAntonymCounts(AntonymStep):
    """The paper's step: M_AP is the PPMI of the counts in the antonym patterns."""

    def apply(self, space: Space, context: BuildContext) -> Space:
        if not self.beta:
            return space
        m_ap = ppmi(context.pattern_counts.matrix(ANTONYM))
        return space_of(space.base - np.float32(self.beta) * m_ap)


def _contrasts(context: BuildContext) -> sparse.csr_array:
    return context.candidates.table(context.candidates.features["contrast_score"])


class SubtractAntonymRows(AntonymStep):
    """For sparse rows: M_AP = A·M_SP, so a word's row in it is made of its opposites' rows."""

    strength: float = 0.07
    graph_scale: float = 3.0
    # Weaker edges are dropped, which keeps the rows sparse.
    least_edge: float = 0.03

    def graph(self, rows: Matrix, context: BuildContext) -> sparse.csr_array:
        """Return A."""
        edges = times_cosine(_contrasts(context), rows, context.runner)
        edges = normalised(edges * np.float32(self.graph_scale))
        return drop_rare_pairs(edges, self.least_edge) * np.float32(self.strength)

    def apply(self, space: Space, context: BuildContext) -> Space:
        nothing = sparse.csr_array((space.shape[0],) * 2, dtype=np.float32)
        added = self.graph(space.base, context) * -self.beta if self.beta else nothing
        return mix(space, added, context.runner)


def neighbour_regression(
    rows: Array, graph: sparse.csr_array, ridge: float, runner: Runner
) -> Array:
    """Return W, from a word's row to the weighted mean of its neighbours' in a graph."""
    words = np.flatnonzero(degrees := graph.sum(axis=1))
    roots = np.sqrt(degrees[words, None])
    return ridge_weights(rows[words] * roots, graph[words] @ rows / roots, ridge, runner)


class SubtractAntonyms(AntonymStep):
    """For dense rows: M_AP has three terms, which are subtracted in turn.

    The first is a word's opposites. The second is its siblings: the words that are listed beside
    it, as synonyms seldom are, and that are still close to it. The third is what a ridge
    regression expects its opposites to be, which reaches pairs that the text never contrasts.
    """

    # Each term's strength at β = 10.
    opposites: float = 0.5
    siblings: float = by_size(0.15, 0.55)
    regression: float = by_size(0.75, 1.25)
    # The weight of a pair's contrast score, beside the ranker's probability.
    counted: float = 0.4
    # Siblings are set apart only as far as their cosine is above this.
    margin: float = 0.38
    ridge: float = 0.25

    def _siblings(self, rows: Array, context: BuildContext) -> sparse.csr_array:
        found, seen = context.candidates, context.candidates.features
        listed = found.table(np.log(np.maximum(seen["list"] + seen["symmetric"], 1)))
        return normalised(times_cosine(listed, rows, context.runner, self.margin))

    def apply(self, space: Space, context: BuildContext) -> Space:
        if not self.beta:
            return space
        runner, share = context.runner, np.float32(self.beta / 10)
        ranked = context.tables["opposites"]
        opposed = 2 * ranked.minimum(ranked.T).sqrt() + self.counted * _contrasts(context)
        opposed = times_cosine(opposed, space.base, runner)
        rows = add_neighbours(space.base, normalised(opposed) * (-share * self.opposites), runner)
        rows = add_neighbours(
            rows, self._siblings(rows, context) * (-share * self.siblings), runner
        )
        carried = (
            share * self.regression * neighbour_regression(space.base, opposed, self.ridge, runner)
        )
        kept = np.eye(len(carried), dtype=np.float32) - carried
        return space_of(products.matmul(rows, kept, runner, unit=True))
