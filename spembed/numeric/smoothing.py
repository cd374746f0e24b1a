"""Add to each row its nearest rows."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from spembed.arrays import Array, slices
from spembed.numeric.graphs import add_neighbours
from spembed.numeric.jit import kernel
from spembed.numeric.spaces import DenseSpace, Matrix, MixedSpace, Space, SparseSpace
from spembed.runner import Runner


@kernel
def _mixed_lengths(
    mixer: tuple[Array, Array, Array], rows: tuple[Array, Array, Array], width: int
) -> Array:
    """Return the (n,) row lengths of mixer @ rows, both in CSR form, without forming it."""
    (starts, members, factors), (pointers, indices, values) = mixer, rows
    totals = np.zeros(width, np.float32)
    lengths = np.empty(len(starts) - 1, np.float32)
    for out in range(len(lengths)):
        squares, work = 0.0, 0
        for member in range(starts[out], starts[out + 1]):
            factor, low, high = (
                factors[member],
                pointers[members[member]],
                pointers[members[member] + 1],
            )
            work += high - low
            for entry in range(low, high):
                totals[np.uint32(indices[np.uint64(entry)])] += factor * values[np.uint64(entry)]
        if 8 * work > width:  # One vectorised sweep is then cheaper than going back.
            squares = np.dot(totals, totals)
            totals[:] = 0
        else:
            for row in members[starts[out] : starts[out + 1]]:
                for column in indices[pointers[row] : pointers[row + 1]]:
                    squares += np.float64(totals[np.uint32(column)]) ** 2
                    totals[np.uint32(column)] = 0
        lengths[out] = np.sqrt(squares)
    return lengths


def _lengths(space: SparseSpace, rows: Array, runner: Runner) -> Array:
    base = space.base.indptr, space.base.indices, space.base.data

    def measure(part: slice) -> Array:
        mixer = space.mixer(rows[part])
        return _mixed_lengths((mixer.indptr, mixer.indices, mixer.data), base, space.shape[1])

    return np.concatenate([np.empty(0, np.float32), *runner.map(measure, slices(len(rows), 1024))])


def as_graph(neighbours: Array, weight: float | Array, size: int) -> sparse.csr_array:
    """Return a row of weights over `size` words for each list of neighbours, which -1 fills up."""
    listed = neighbours >= 0
    weights = np.broadcast_to(np.float32(weight), neighbours.shape)[listed]
    return sparse.csr_array(
        (weights, (listed.nonzero()[0], neighbours[listed])), (len(listed), size)
    )


def smooth(base: Matrix, neighbours: Array, weight: float | Array, runner: Runner) -> Space:
    """Add `weight` times each of a row's neighbours. Sparse rows are made on demand."""
    if isinstance(base, np.ndarray):
        return DenseSpace(add_neighbours(base, as_graph(neighbours, weight, len(base)), runner))
    rows = np.arange(base.shape[0])
    unscaled = SparseSpace(base, neighbours, weight, np.ones(len(rows), np.float32))
    return replace(unscaled, lengths=_lengths(unscaled, rows, runner))


def mix(space: Space, added: sparse.csr_array, runner: Runner) -> Space:
    """Return the unit rows of (1 + added) @ a sparse space's, made on demand."""
    assert isinstance(space, SparseSpace)
    mixing = (sparse.eye_array(space.shape[0], format="csr") + added).astype(np.float32)
    lengths, changed = np.ones(space.shape[0], np.float32), np.flatnonzero(np.diff(added.indptr))
    mixed = MixedSpace(space.base, space.neighbours, space.weight, space.lengths, mixing, lengths)
    lengths[changed] = _lengths(mixed, changed, runner)
    return mixed
