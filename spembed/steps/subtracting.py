"""The steps that make sparse rows: M_SP - beta * M_AP, and what keeps it sound on little text."""

from collections.abc import Mapping
from dataclasses import field

import numpy as np
from scipy import sparse

from spembed.linalg.ppmi import drop_rare_pairs, ppmi
from spembed.linalg.spaces import Space, row_lengths, space_of, unit, usual_partners
from spembed.patterns import ANTONYM
from spembed.steps.step import Ground, Step


def _added(space: Space, ground: Ground, weights: Mapping[str, float], floor: int) -> Space:
    rows = space.base
    for role, weight in weights.items():
        if weight:
            related = ppmi(drop_rare_pairs(ground.evidence.matrix(role), floor))
            rows = rows + np.float32(weight) * related
    return space if rows is space.base else space_of(rows)


class SubtractAntonyms(Step):
    """Pairs seen fewer than `antonym_floor` times are dropped as noise."""

    beta: float = 10.0
    antonym_floor: int = 1

    def apply(self, space: Space, ground: Ground) -> Space:
        return _added(space, ground, {ANTONYM: -self.beta}, self.antonym_floor)


class AddRelations(Step):
    weights: Mapping[str, float] = field(default_factory=dict)
    floor: int = 1

    def apply(self, space: Space, ground: Ground) -> Space:
        return _added(space, ground, self.weights, self.floor)


class OwnCoordinate(Step):
    """Without it, `hot` would turn negative at `cold`'s coordinate, where `cold` has nothing."""

    own_weight: float = 0.2

    def apply(self, space: Space, ground: Ground) -> Space:
        own = np.float32(self.own_weight) * row_lengths(space.base)
        return space_of(space.base + sparse.diags_array(own, format="csr"))


class PadThinRows(Step):
    """Give each row far thinner than usual a column that no other row has.

    That scales its cosines by its share of a fair number of partners. Otherwise a word seen once,
    beside `king`, would be one of the nearest words to `king`.
    """

    fair_partners: int = 16
    fair_share: float = 0.1

    def apply(self, space: Space, ground: Ground) -> Space:
        rows: sparse.csr_array = space.base
        fair = min(self.fair_partners, usual_partners(rows) * self.fair_share)
        partners = np.diff(rows.indptr) - 1
        thin = np.flatnonzero((partners > 0) & (partners < fair))
        values = row_lengths(rows)[thin] * np.sqrt((fair / partners[thin]) ** 2 - 1)
        places = thin.astype(np.int32), np.arange(len(thin), dtype=np.int32)
        padding = sparse.csr_array((values, places), (rows.shape[0], len(thin)), np.float32)
        return space_of(sparse.hstack([rows, padding], format="csr"))


class UnitRows(Step):
    def apply(self, space: Space, ground: Ground) -> Space:
        return space_of(unit(space.base))
