"""The top-n cosine smoother: each row takes something from the n rows nearest to it."""

from dataclasses import replace
from typing import Self

import numpy as np

from spembed.arrays import Array, inverse
from spembed.embedding.steps.step import BuildContext, Step
from spembed.numeric.graphs import add_neighbours
from spembed.numeric.nearest import nearest, nearest_to_each
from spembed.numeric.smoothing import as_graph, smooth
from spembed.numeric.spaces import (
    Matrix,
    Space,
    fullness,
    scale_rows,
    space_of,
    usual_partners,
)
from spembed.runner import Runner

# The words and their counts stay in memory meanwhile, which matters where there are millions.
_BYTES_PER_WORD = 300


class Smooth(Step):
    """Add alpha times the mean of a row's nearest rows or, as the paper does, times their sum."""

    name = "smoother"
    neighbours: int = 0
    alpha: float | None = None
    unit_mean: bool = True
    gentle_alpha: float = 0.25
    # The usual number of partners at which alpha starts to grow.
    full_row: int = 400
    # Neighbours come from this many commonest words, which bounds the work; None for all.
    among: int | None = None

    def settled(self, space: Space) -> Self:
        """Choose α: low where rows have few entries, whose neighbours are noise, and up to 1."""
        full = usual_partners(space.base) / self.full_row if space.axes_are_words else 1
        usual = round(min(1.0, self.gentle_alpha * max(1.0, full)), 2)
        return replace(self, alpha=usual if self.alpha is None else self.alpha)

    @property
    def neighbour_weight(self) -> float:
        return (self.alpha or 0.0) / (self.neighbours if self.unit_mean and self.neighbours else 1)

    def nearest(self, base: Matrix, rows: Array, runner: Runner) -> tuple[Array, Array]:
        top = min(self.neighbours, base.shape[0] - 1) if self.alpha else 0
        return nearest(space_of(base), rows, top, runner, self.among)

    def shares(self, base: Matrix, rows: Array, cosines: Array) -> float | Array:
        """Return what each of the neighbours of some rows weighs."""
        return self.neighbour_weight

    def apply(self, space: Space, context: BuildContext) -> Space:
        return self.smoothed(space, context.runner)

    def smoothed(self, space: Space, runner: Runner) -> Space:
        if not (self.neighbours and self.alpha):
            return space
        base, rows = space.base, np.arange(space.shape[0])
        needed = 7 * 4 * base.size if space.axes_are_words else 2 * base.nbytes
        needed += len(rows) * (_BYTES_PER_WORD + 12 * self.neighbours)
        runner.require(needed, f"smoothing {len(rows):,} rows")
        neighbours, cosines = self.nearest(base, rows, runner)
        return smooth(base, neighbours, self.shares(base, rows, cosines), runner)


class SmoothByCosine(Smooth):
    """Nearer rows weigh more, and a thin row takes less from them, since they are mostly noise."""

    fair_partners: int = 16
    fair_share: float = 0.1

    def shares(self, base: Matrix, rows: Array, cosines: Array) -> float | Array:
        trust = (
            np.float32(self.alpha or 0) * fullness(base, self.fair_partners, self.fair_share)[rows]
        )
        return cosines * (trust * inverse(cosines.sum(axis=1)))[:, None]


class SmoothBySynonymy(Smooth):
    """For dense rows: a neighbour weighs by the ranker's probability that it is a synonym.

    The neighbours are those in the rows R, among the commonest words, which the ranker has seen.
    """

    neighbours: int = 10
    alpha: float | None = 0.45
    # What a neighbour weighs that is surely no synonym.
    least_weight: float = 0.01

    def apply(self, space: Space, context: BuildContext) -> Space:
        if not (self.neighbours and self.alpha):
            return space
        found, size = context.candidates, space.shape[0]
        near = found.nearest[:, : self.neighbours]
        if self.neighbours > near.shape[1]:
            common = space_of(context.rows.matrix[: len(near)])
            near = nearest_to_each(common, min(self.neighbours, len(near)), context.runner)[0]
        graph = as_graph(near, 1.0, size)
        graph.resize((size, size))
        graph = graph * self.least_weight + graph * context.tables["synonyms"]
        graph = scale_rows(graph, self.alpha / np.maximum(graph.sum(axis=1), 1))
        return space_of(add_neighbours(space.base, graph, context.runner))
