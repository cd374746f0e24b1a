"""The steps that make sparse rows: M_SP - beta * M_AP, and what keeps it sound on little text."""

from collections.abc import Mapping
from dataclasses import field

import numpy as np
from scipy import sparse

from spembed.arrays import inverse
from spembed.embedding.steps.contrast import ContrastGraph, normalised
from spembed.embedding.steps.step import BuildContext, Step
from spembed.numeric.ppmi import drop_rare_pairs, ppmi
from spembed.numeric.smoothing import mix
from spembed.numeric.spaces import (
    Matrix,
    Space,
    fullness,
    row_lengths,
    space_of,
    unit,
)
from spembed.patterns.files import ANTONYM


def _added(space: Space, context: BuildContext, weights: Mapping[str, float], floor: int) -> Space:
    rows = space.base
    for role, weight in weights.items():
        if weight:
            related = ppmi(drop_rare_pairs(context.evidence.matrix(role), floor))
            rows = rows + np.float32(weight) * related
    return space if rows is space.base else space_of(rows)


class SubtractAntonyms(Step):
    """Pairs seen fewer than `antonym_floor` times are dropped as noise."""

    beta: float = 10.0
    antonym_floor: int = 1

    def apply(self, space: Space, context: BuildContext) -> Space:
        return _added(space, context, {ANTONYM: -self.beta}, self.antonym_floor)


class AddRelations(Step):
    weights: Mapping[str, float] = field(default_factory=dict)
    floor: int = 1

    def apply(self, space: Space, context: BuildContext) -> Space:
        return _added(space, context, self.weights, self.floor)


class OwnCoordinate(Step):
    """Without it, two words would gain nothing from being each other's partners.

    A thin row gets more, which scales its cosines by its share of a fair number of partners.
    Otherwise a word seen once, beside `king`, would be one of the nearest words to `king`.
    """

    own_weight: float = 0.3
    fair_partners: int = 16
    fair_share: float = 0.1

    def apply(self, space: Space, context: BuildContext) -> Space:
        thinness = inverse(fullness(space.base, self.fair_partners, self.fair_share))
        own = np.sqrt(self.own_weight**2 + np.maximum(thinness**2 - 1, 0)) * row_lengths(space.base)
        return space_of(space.base + sparse.diags_array(own.astype(np.float32), format="csr"))


class SubtractOpposedRows(Step):
    """M_SP - beta * M_AP, where a word's row in M_AP is made of its opposites' whole rows."""

    beta: float = 10.0
    strength: float = 0.07
    graph: ContrastGraph = ContrastGraph(counted=1.0, two_sided=0.5, ranked=0.0)
    graph_scale: float = 3.0
    # Weaker links are dropped, which keeps the rows sparse.
    least_link: float = 0.03

    def opposed(self, rows: Matrix, context: BuildContext) -> sparse.csr_array:
        """The matrix that takes M_SP to M_AP."""
        links = normalised(self.graph.between(rows, context) * np.float32(self.graph_scale))
        return drop_rare_pairs(links, self.least_link) * np.float32(self.strength)

    def apply(self, space: Space, context: BuildContext) -> Space:
        nothing = sparse.csr_array((space.shape[0],) * 2, dtype=np.float32)
        added = self.opposed(space.base, context) * -self.beta if self.beta else nothing
        return mix(space, added, context.runner)


class UnitRows(Step):
    def apply(self, space: Space, context: BuildContext) -> Space:
        return space_of(unit(space.base))
