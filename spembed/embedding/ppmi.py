"""Positive pointwise mutual information."""

import numpy as np
from scipy import sparse

from spembed.arrays import Array


def drop_rare_pairs(counts: sparse.csr_array, floor: int) -> sparse.csr_array:
    kept = counts.copy()
    kept.data[kept.data < floor] = 0
    kept.eliminate_zeros()
    return kept


def ppmi(counts: sparse.csr_array, context_weights: Array | None = None) -> sparse.csr_array:
    """max(0, log(P(context | word) / P(context))), as float32.

    `context_weights` are proportional to P(context). They default to the column sums, and must
    be given for a block of a larger matrix.
    """
    weights = counts.sum(axis=0) if context_weights is None else context_weights
    with np.errstate(divide="ignore", invalid="ignore"):
        by_row, by_column = 1 / counts.sum(axis=1, dtype=np.float64), weights.sum() / weights
    ratios = counts.data * np.repeat(by_row, np.diff(counts.indptr))
    ratios *= by_column[counts.indices]
    values = np.log(np.maximum(ratios.astype(np.float32), 1))
    result = sparse.csr_array((values, counts.indices, counts.indptr), counts.shape, copy=True)
    result.eliminate_zeros()
    return result
