"""Weighted graphs over the words, as symmetric sparse matrices."""

import numpy as np
from scipy import sparse

from spembed.arrays import Array, slices, unit_rows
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


def add_neighbours(rows: Array, graph: sparse.csr_array, runner: Runner) -> Array:
    """Return rows + graph @ rows, at length 1."""
    moved = np.empty_like(rows)

    def move(part: slice) -> None:
        unit_rows(np.add(rows[part], graph[part] @ rows, out=moved[part]))

    runner.each(move, slices(len(rows), 2048))
    return moved
