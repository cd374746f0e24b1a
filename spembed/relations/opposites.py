"""Rank each word's opposites by the evidence of contrast."""

import numpy as np
from scipy import sparse

from spembed.linalg.nearest import pair_cosines
from spembed.linalg.spaces import space_of, unit
from spembed.patterns import ANTONYM, CONTRAST
from spembed.relations.relation import Relation
from spembed.stages.counts import Counts
from spembed.steps.contrast import negated_pairs, two_sidedness
from spembed.steps.step import Ground


class Opposites(Relation):
    """A score from 0 to 1 for each contrasted pair.

    Opposites are contrasted often and in several patterns, are seldom in comma lists, are alike
    otherwise, and are each other's strongest contrast.
    """

    name = "opposites"
    prefix_weight: float = 4
    # A prefix counts only between words more alike than this: `impart` is no negated `part`.
    prefix_margin: float = 0.12
    shortest_stem: int = 4
    # Taken off each count: a pair contrasted once is mostly noise.
    discount: float = 0.75
    # The strength of evidence that gives a score of one half.
    half_sure: float = 0.3
    # `from Paris to Lyon` is a journey, not an opposition.
    name_weight: float = 0.4

    def find(self, ground: Ground, counts: Counts) -> sparse.csr_array:
        evidence = ground.evidence
        contrasted, negated = (
            evidence.matrix(ANTONYM, CONTRAST),
            negated_pairs(evidence, self.shortest_stem),
        )
        pairs = sparse.triu(contrasted + negated, 1, format="csr").tocoo()
        if not pairs.nnz:
            return sparse.csr_array(contrasted.shape, dtype=np.float32)
        x, y = pairs.coords
        space = space_of(unit(ground.neutral))
        cosines = np.clip(space.cosine_scale * pair_cosines(space.base, x, y, ground.runner), 0, 1)
        seen, is_name = contrasted[x, y], counts.names()
        variety = evidence.counts.variety(evidence.texts(ANTONYM, CONTRAST), x, y)
        # A floor under the cosine lets a small text's repeated contrasts speak for themselves.
        floor = np.clip(100 / contrasted.shape[0], 0.01, 0.3)
        strength = (
            np.sqrt(np.maximum(seen - self.discount, 0) * variety * np.maximum(cosines, floor)) / 2
        )
        strength *= two_sidedness(evidence, x, y, seen)
        strength += self.prefix_weight * negated[x, y] * np.maximum(cosines - self.prefix_margin, 0)
        strongest = np.full(contrasted.shape[0], 1e-9)
        np.maximum.at(strongest, np.concatenate([x, y]), np.tile(strength, 2))
        mutuality = np.sqrt(strength / np.sqrt(strongest[x] * strongest[y]))
        trust = mutuality * np.where(is_name[x] | is_name[y], self.name_weight, 1)
        pairs.data = np.maximum(trust * strength / (strength + self.half_sure), 1e-6)
        return (pairs + pairs.T).tocsr().astype(np.float32)
