"""Rank each word's opposites by the evidence of contrast."""

import numpy as np
from scipy import sparse

from spembed.arrays import Array
from spembed.compute.runner import Runner
from spembed.embedding.contrast import negated_pairs, two_sidedness
from spembed.embedding.evidence import Evidence
from spembed.embedding.nearest import pair_cosines
from spembed.patterns import ANTONYM, CONTRAST

PREFIX_WEIGHT = 4
# A prefix counts only between words more alike than this: `impart` is no negated `part`.
PREFIX_MARGIN = 0.12
# Taken off each count: a pair contrasted once is mostly noise.
DISCOUNT = 0.75
# The strength of evidence that gives a score of one half.
HALF_SURE = 0.3
# `from Paris to Lyon` is a journey, not an opposition.
NAME_WEIGHT = 0.4
# Sparse rows share few coordinates, so their cosines run about this much lower.
SPARSE_SCALE = 2.5


def find_opposites(
    vectors: Array | sparse.csr_array, evidence: Evidence, is_name: Array, runner: Runner
) -> sparse.csr_array:
    """A score from 0 to 1 for each contrasted pair. `vectors` are unit rows at beta = 0.

    Opposites are contrasted often and in several patterns, are seldom in comma lists, are alike
    otherwise, and are each other's strongest contrast.
    """
    contrasted, negated = evidence.matrix(ANTONYM, CONTRAST), negated_pairs(evidence)
    pairs = sparse.triu(contrasted + negated, 1, format="csr").tocoo()
    if not pairs.nnz:
        return sparse.csr_array(contrasted.shape, dtype=np.float32)
    x, y = pairs.coords
    cosines = np.maximum(pair_cosines(vectors, x, y, runner), 0)
    if not isinstance(vectors, np.ndarray):
        cosines = np.minimum(SPARSE_SCALE * cosines, 1)
    counts = contrasted[x, y]
    variety = evidence.counts.variety(evidence.texts(ANTONYM, CONTRAST), x, y)
    # A floor under the cosine lets a small text's repeated contrasts speak for themselves.
    floor = np.clip(100 / contrasted.shape[0], 0.01, 0.3)
    strength = np.sqrt(np.maximum(counts - DISCOUNT, 0) * variety * np.maximum(cosines, floor)) / 2
    strength *= two_sidedness(evidence, x, y, counts)
    strength += PREFIX_WEIGHT * negated[x, y] * np.maximum(cosines - PREFIX_MARGIN, 0)
    strongest = np.full(contrasted.shape[0], 1e-9)
    np.maximum.at(strongest, np.concatenate([x, y]), np.tile(strength, 2))
    mutuality = np.sqrt(strength / np.sqrt(strongest[x] * strongest[y]))
    trust = mutuality * np.where(is_name[x] | is_name[y], NAME_WEIGHT, 1)
    pairs.data = np.maximum(trust * strength / (strength + HALF_SURE), 1e-6)
    return (pairs + pairs.T).tocsr().astype(np.float32)
