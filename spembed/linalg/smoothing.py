"""Add to each row its nearest rows."""

import numpy as np
from scipy import sparse

from spembed.arrays import Array, slices, unit_rows
from spembed.compute.jit import kernel
from spembed.compute.runner import Runner
from spembed.linalg.nearest import nearest
from spembed.linalg.spaces import DenseSpace, Matrix, Space, SparseSpace, space_of


@kernel
def _smoothed_lengths(
    rows: tuple[Array, Array, Array], width: int, queries: Array, neighbours: Array, weight: float
) -> Array:
    pointers, indices, values = rows
    totals = np.zeros(width, np.float32)
    lengths = np.empty(len(queries), np.float32)
    for out, query in enumerate(queries):
        squares = 0.0
        for summing in (True, False):
            for member in range(-1, neighbours.shape[1]):
                row = query if member < 0 else neighbours[out, member]
                if row < 0:
                    break
                factor = np.float32(1 if member < 0 else weight)
                for entry in range(pointers[row], pointers[row + 1]):
                    column = np.uint32(indices[np.uint64(entry)])
                    if summing:
                        totals[column] += factor * values[np.uint64(entry)]
                    else:
                        squares += np.float64(totals[column]) ** 2
                        totals[column] = 0
        lengths[out] = np.sqrt(squares)
    return lengths


def find_neighbours(base: Matrix, rows: Array, top: int, runner: Runner) -> Array:
    return nearest(space_of(base), rows, top, runner)[0]


def smoothed_rows(base: Matrix, rows: Array, neighbours: Array, weight: float) -> Matrix:
    """Some rows after smoothing with their own lists of `neighbours`, not scaled to length 1."""
    listed = neighbours >= 0
    entries = np.full(listed.sum(), weight, np.float32), (listed.nonzero()[0], neighbours[listed])
    return base[rows] + sparse.csr_array(entries, shape=(len(rows), base.shape[0])) @ base


def smooth(base: Matrix, top: int, weight: float, runner: Runner) -> Space:
    """Add `weight` times each of a row's `top` nearest rows. Sparse rows are made on demand."""
    rows = np.arange(base.shape[0])
    top = min(top, len(rows) - 1) if weight else 0
    if not top:
        return space_of(base)
    stored = 2 * base.nbytes if isinstance(base, np.ndarray) else 28 * base.nnz
    runner.require(stored + 8 * len(rows) * top, f"smoothing {len(rows):,} rows")
    neighbours = find_neighbours(base, rows, top, runner)
    if isinstance(base, np.ndarray):
        smoothed = np.empty_like(base)
        for part in slices(len(rows), 4096):
            smoothed[part] = unit_rows(smoothed_rows(base, rows[part], neighbours[part], weight))
        return DenseSpace(smoothed)
    arrays = base.indptr, base.indices, base.data
    lengths = runner.map(
        lambda part: _smoothed_lengths(arrays, base.shape[1], rows[part], neighbours[part], weight),
        slices(len(rows), 512),
    )
    return SparseSpace(base, neighbours, weight, np.concatenate(list(lengths)))
