"""Soft PPMI: log(1 + the ratio), under which a common context still counts for a little."""

import numpy as np
from scipy import sparse

from spembed.arrays import Array, inverse
from spembed.numeric.jit import lean_kernel
from spembed.numeric.spill import Arrays


@lean_kernel
def _kept_ratios(rows: Arrays, rarity: Array, least: float, full_row: int, out: Arrays) -> None:
    """Write 1 + each ratio above the least to the CSR arrays `out`. rarity: (columns,) is 1 / P."""
    (counts, columns, pointers), (values, indices, ends), size = rows, out, np.uint64(0)
    for row in range(len(pointers) - 1):
        first, last, total = np.uint64(pointers[row]), np.uint64(pointers[row + 1]), 0
        for entry in range(first, last):
            total += counts[entry]
        share, fewest = 1 / total, 1 + (pointers[row + 1] - pointers[row] >= full_row)
        for entry in range(first, last):
            ratio = counts[entry] * share * rarity[np.uint32(columns[entry])]
            values[size], indices[size] = 1 + ratio, columns[entry]
            size += np.uint64((ratio > least) & (counts[entry] >= fewest))
        ends[row + 1] = size


@lean_kernel
def _to_unit(values: Array, pointers: Array) -> None:
    """Scale each row of values: (entries,), which pointers: (rows + 1,) cuts, to length 1."""
    for row in range(len(pointers) - 1):
        first, last, squares = np.uint64(pointers[row]), np.uint64(pointers[row + 1]), 0.0
        for entry in range(first, last):
            squares += values[entry] * values[entry]
        scale = np.float32(max(squares, 1e-30) ** -0.5)
        for entry in range(first, last):
            values[entry] *= scale


def soft_ppmi(
    counts: sparse.csr_array, context_weights: Array, full_row: int | None = None
) -> sparse.csr_array:
    """Return unit rows of log(1 + P(context | word) / P(context)), from whole counts.

    With `full_row`, contexts that are no commoner than chance are left out. So are those seen once,
    in a row that has so many. They would take most of the time, and say little.
    """
    values, indices = np.empty(counts.nnz, np.float32), np.empty(counts.nnz, np.int32)
    pointers, rarity = np.zeros(counts.shape[0] + 1, np.int32), inverse(context_weights)
    least, full_row = (0.0, counts.nnz + 1) if full_row is None else (1.0, full_row)
    rows = counts.data, counts.indices, counts.indptr
    _kept_ratios(rows, rarity * context_weights.sum(), least, full_row, (values, indices, pointers))
    values = np.log(values[: pointers[-1]])  # numpy's is vectorised, and numba's is not.
    _to_unit(values, pointers)
    return sparse.csr_array((values, indices[: len(values)], pointers), counts.shape)
