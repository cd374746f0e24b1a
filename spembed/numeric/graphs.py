"""Weighted graphs over the words, as symmetric sparse matrices."""

import numpy as np
from scipy import sparse

from spembed.arrays import Array, read_only, slices, unit_rows
from spembed.numeric.jit import kernel
from spembed.numeric.nearest import pair_cosines
from spembed.numeric.spaces import Matrix
from spembed.runner import Runner


def times_cosine(
    graph: sparse.csr_array, rows: Matrix, runner: Runner, margin: float = 0
) -> sparse.csr_array:
    """Return the graph with each edge times how far its unit rows' cosine is above a margin."""
    upper = sparse.triu(graph, 1, format="csr").tocoo()
    upper.data = upper.data * np.maximum(
        pair_cosines(rows, upper.row, upper.col, runner) - margin, 0
    )
    result = (upper + upper.T).tocsr().astype(np.float32)
    result.eliminate_zeros()
    return result


def normalised(graph: sparse.csr_array) -> sparse.csr_array:
    """Return D^-½·graph·D^-½, where D has the row sums, each at least 1."""
    scales = sparse.diags_array(np.maximum(graph.sum(axis=1), 1) ** np.float32(-0.5))
    return (scales @ graph @ scales).tocsr()


@kernel
def _add_rows(rows: Array, graph: tuple[Array, Array, Array], first: int, out: Array) -> None:
    """Fill out: (n, width) with rows + graph @ rows from the row `first` on, for a CSR graph."""
    pointers, neighbours, weights = graph
    for at in range(len(out)):
        total, own = out[at], rows[first + at]
        for column in range(len(total)):
            total[column] = own[column]
        for edge in range(pointers[first + at], pointers[first + at + 1]):
            other, weight = rows[neighbours[edge]], weights[edge]
            for column in range(len(total)):
                total[column] += weight * other[column]


def add_neighbours(rows: Array, graph: sparse.csr_array, runner: Runner) -> Array:
    """Return rows + graph @ rows, at length 1."""
    moved, given = np.empty(rows.shape, np.float32), read_only(np.ascontiguousarray(rows))
    edges = graph.indptr.astype(int), graph.indices.astype(int), graph.data.astype(np.float32)

    def move(part: slice) -> None:
        _add_rows(given, edges, part.start, moved[part])
        unit_rows(moved[part])

    runner.each(move, slices(len(rows), 512))
    return moved
