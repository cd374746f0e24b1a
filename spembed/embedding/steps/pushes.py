"""Push apart the dense rows that the text contrasts or lists side by side.

Each strength is that at beta = 10. A negative beta pulls where a positive one pushes.
"""

from collections.abc import Callable, Mapping
from dataclasses import field

import numpy as np
from scipy import sparse

from spembed.arrays import Array, slices, unit_rows
from spembed.embedding.steps.contrast import ContrastGraph, normalised, saturated, times_cosine
from spembed.embedding.steps.step import BuildContext, Step
from spembed.numeric.ppmi import drop_rare_pairs
from spembed.numeric.spaces import Space, space_of
from spembed.parts import by_size
from spembed.patterns.files import ANTONYM, LIST, SYMMETRIC
from spembed.runner import Runner

_ROWS = 2048


def _moved(vectors: Array, change: Callable[[slice], Array], runner: Runner) -> Space:
    moved = np.empty_like(vectors)

    def move(part: slice) -> None:
        unit_rows(np.add(vectors[part], change(part), out=moved[part]))

    runner.each(move, slices(len(vectors), _ROWS))
    return space_of(moved)


class PushContrasts(Step):
    """Also pulls together the pairs of each relation in `weights`."""

    beta: float = 10.0
    strength: float = by_size({6e6: 0.42, 17e6: 0.33, 1e8: 0.39})
    graph: ContrastGraph = ContrastGraph()
    weights: Mapping[str, float] = field(default_factory=dict)
    pull_per_weight: float = 0.05

    def apply(self, space: Space, context: BuildContext) -> Space:
        vectors, pulls = space.base, []
        for relation, weight in self.weights.items():
            related = saturated(context.evidence.matrix(relation))
            related = times_cosine(related, vectors, 0, context.runner)
            pulls.append(normalised(related) * np.float32(weight * self.pull_per_weight))
        if self.beta:
            push = np.float32(self.beta / 10 * self.strength)
            pulls.append(normalised(self.graph.of(context)) * -push)
        if not pulls:
            return space
        total = sum(pulls[1:], pulls[0])
        return _moved(vectors, lambda part: total[part] @ vectors, context.runner)


class PushListed(Step):
    """People seldom list synonyms side by side, except with a plain `and`."""

    beta: float = 10.0
    strength: float = 0.35
    # Listed words are pushed apart only as far as they are closer than this.
    margin: float = 0.38

    def apply(self, space: Space, context: BuildContext) -> Space:
        if not self.beta:
            return space
        evidence, vectors = context.evidence, space.base
        plain = f"X {evidence.conjunction} Y"
        together = drop_rare_pairs(evidence.matrix(SYMMETRIC, ANTONYM, LIST, without=[plain]), 2)
        together.data = np.log(together.data)
        listed = normalised(times_cosine(together, vectors, self.margin, context.runner))
        listed *= np.float32(-self.beta / 10 * self.strength)
        return _moved(vectors, lambda part: listed[part] @ vectors, context.runner)


class PullSynonyms(Step):
    strength: float = by_size({17e6: 0.08, 1e8: 0.24})
    graph_scale: float = 3.0

    def apply(self, space: Space, context: BuildContext) -> Space:
        pulls = normalised(context.table("synonyms").power(2) * np.float32(self.graph_scale))
        pulls *= np.float32(self.strength)
        return _moved(space.base, lambda part: pulls[part] @ space.base, context.runner)


class PushCompanions(Step):
    beta: float = 10.0
    strength: float = by_size({17e6: 0.06, 1e8: 0.1})

    def apply(self, space: Space, context: BuildContext) -> Space:
        if not self.beta:
            return space
        pushes = normalised(context.table("companions")) * np.float32(
            -self.beta / 10 * self.strength
        )
        return _moved(space.base, lambda part: pushes[part] @ space.base, context.runner)


def _predictor(graph: sparse.csr_array, vectors: Array, ridge: float, runner: Runner) -> Array:
    """The ridge regression from a word's vector to those of its partners in the graph."""
    degrees = graph.sum(axis=1)
    rows = np.flatnonzero(degrees)

    def moments(part: slice) -> Array:
        words = vectors[rows[part]]
        scaled = words * np.sqrt(degrees[rows[part], None])
        return np.stack([scaled.T @ scaled, words.T @ (graph[rows[part]] @ vectors)])

    width = vectors.shape[1]
    spread, pull = sum(runner.map(moments, slices(len(rows), _ROWS)), np.zeros((2, width, width)))
    spread[np.diag_indices(width)] += ridge * spread.diagonal().mean() + 1e-12
    return np.linalg.solve(spread, pull).astype(np.float32)


class CarryContrast(Step):
    """What sets the seen pairs apart is carried over to pairs never seen."""

    beta: float = 10.0
    strength: float = by_size({17e6: 0.36, 1e8: 0.52})
    # A small text has too few pairs to fit closely.
    ridge: float = by_size({2e6: 1.0, 6e6: 0.15})
    graph: ContrastGraph = ContrastGraph()

    def apply(self, space: Space, context: BuildContext) -> Space:
        if not self.beta:
            return space
        carry = _predictor(self.graph.of(context), context.neutral, self.ridge, context.runner)
        carry *= np.float32(-self.beta / 10 * self.strength)
        return _moved(space.base, lambda part: space.base[part] @ carry, context.runner)
