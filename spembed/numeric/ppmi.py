"""Positive pointwise mutual information."""

import numpy as np
from scipy import sparse

from spembed.arrays import Array


def drop_rare_pairs(counts: sparse.csr_array, floor: float) -> sparse.csr_array:
    kept = counts.copy()
    kept.data[kept.data < floor] = 0
    kept.eliminate_zeros()
    return kept


def _ratios(counts: sparse.csr_array, context_weights: Array | None) -> Array:
    """Return P(context | word) / P(context) for each entry.

    `context_weights` are proportional to P(context). They default to the column sums, and must
    be given for a block of a larger matrix.
    """
    weights = counts.sum(axis=0) if context_weights is None else context_weights
    with np.errstate(divide="ignore", invalid="ignore"):
        by_row, by_column = 1 / counts.sum(axis=1, dtype=np.float64), weights.sum() / weights
    ratios = np.repeat(by_row, np.diff(counts.indptr))
    ratios *= counts.data
    ratios *= by_column.take(counts.indices)
    return ratios.astype(np.float32)


def _with_values(counts: sparse.csr_array, values: Array) -> sparse.csr_array:
    result = sparse.csr_array((values, counts.indices, counts.indptr), counts.shape, copy=True)
    result.eliminate_zeros()
    return result


def ppmi(counts: sparse.csr_array, context_weights: Array | None = None) -> sparse.csr_array:
    """Return max(0, log(P(context | word) / P(context))), as float32."""
    return _with_values(counts, np.log(np.maximum(_ratios(counts, context_weights), 1)))


def discounted_ppmi(counts: sparse.csr_array, discount: float) -> sparse.csr_array:
    """Return PPMI times count / (count + discount), so that a pair seen once weighs less."""
    trust = (counts.data / (counts.data + discount)).astype(np.float32)
    return _with_values(counts, trust * np.log(np.maximum(_ratios(counts, None), 1)))
