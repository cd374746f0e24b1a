"""Rank each word's opposites by the evidence of contrast."""

import numpy as np
from scipy import sparse

from spembed.arrays import Array
from spembed.compute.runner import Runner
from spembed.embedding.contrast import negated_pairs, times_cosine
from spembed.embedding.evidence import Evidence
from spembed.patterns import ANTONYM, CONTRAST


def find_opposites(vectors: Array | sparse.csr_array, evidence: Evidence, runner: Runner) -> sparse.csr_array:
    return times_cosine(evidence.matrix(ANTONYM, CONTRAST) + negated_pairs(evidence), vectors, 0, runner)
