"""Matrices and spaces as arrays in a folder, which may come from a stranger."""

from typing import TYPE_CHECKING

import numpy as np

from spembed.arrays import Array, inverse, slices
from spembed.numeric.spaces import DenseSpace, Matrix, MixedSpace, Space, SparseSpace
from spembed.runner import Runner
from spembed.storage.folders import Folder

if TYPE_CHECKING:
    from scipy import sparse

_LARGEST_VALUE = 1e12
_ALL = slice(None)


def load_numbers(
    folder: Folder, name: str, shape: tuple[int | None, ...], rows: Array | slice = _ALL
) -> Array:
    stored = folder.array(name, (np.float32, np.float16, np.int8), shape)
    values = stored[rows].astype(np.float32, copy=False)
    with np.errstate(all="ignore"):  # One pass, which a NaN or an infinity cannot survive.
        folder.require(name, np.vdot(values, values) < _LARGEST_VALUE**2)
    return values


def save_halved(folder: Folder, name: str, matrix: Matrix, runner: Runner) -> None:
    """Save a matrix, and a dense one at half precision."""
    if not isinstance(matrix, np.ndarray):
        return save_matrix(folder, name, matrix)
    pieces = runner.map(lambda part: matrix[part].astype(np.float16), slices(len(matrix), 2048))
    return folder.save_rows(name, pieces, np.float16, matrix.shape[1:])


def save_directions(folder: Folder, name: str, matrix: Matrix, runner: Runner) -> None:
    """Save a matrix, and of a dense one only the rows' directions, in a byte for each number."""
    if not isinstance(matrix, np.ndarray):
        return save_matrix(folder, name, matrix)

    def rounded(part: slice) -> Array:
        scales = 127 * inverse(np.abs(matrix[part]).max(axis=1, keepdims=True))
        return np.rint(matrix[part] * scales).astype(np.int8)

    pieces = runner.map(rounded, slices(len(matrix), 1024))
    return folder.save_rows(name, pieces, np.int8, matrix.shape[1:])


def save_matrix(folder: Folder, name: str, matrix: "sparse.csr_array") -> None:
    folder.save(f"{name}-pointers", matrix.indptr)
    folder.save(f"{name}-columns", matrix.indices)
    folder.save(f"{name}-values", matrix.data.astype(np.float32, copy=False))


def has_matrix(folder: Folder, name: str) -> bool:
    return folder.has(name) or folder.has(f"{name}-values")


def load_compressed(folder: Folder, name: str, rows: int, width: int) -> tuple[Array, Array, Array]:
    """Return the values, columns and row pointers of a sparse matrix, without importing scipy."""
    columns = folder.indices(f"{name}-columns", (None,), 0, width)
    pointers = folder.indices(f"{name}-pointers", (rows + 1,), 0, len(columns) + 1)
    in_order = (np.diff(pointers) >= 0).all() and pointers[0] == 0
    folder.require(f"{name}-pointers", in_order and pointers[-1] == len(columns))
    return load_numbers(folder, f"{name}-values", (len(columns),)), columns, pointers


def load_sparse(folder: Folder, name: str, rows: int, width: int) -> "sparse.csr_array":
    from scipy import sparse

    folder.require(f"{name}-columns", rows <= width <= 2 * rows)
    return sparse.csr_array(load_compressed(folder, name, rows, width), shape=(rows, width))


def load_matrix(folder: Folder, name: str, rows: int) -> Matrix:
    if folder.has(name):
        return load_numbers(folder, name, (rows, None))
    width = folder.indices(f"{name}-columns", (None,), 0, 2 * rows).max(initial=rows - 1) + 1
    return load_sparse(folder, name, rows, int(width))


def save_space(folder: Folder, space: Space, runner: Runner) -> None:
    save_halved(folder, "vectors" if isinstance(space, DenseSpace) else "base", space.base, runner)
    if isinstance(space, SparseSpace):
        folder.save("neighbours", space.neighbours)
        folder.save("lengths", space.lengths)
        if isinstance(space.weight, np.ndarray):
            folder.save("weights", space.weight)
    if isinstance(space, MixedSpace):
        save_matrix(folder, "mixing", space.mixing)
        folder.save("mixed_lengths", space.mixed_lengths)


def load_space(folder: Folder, rows: int, width: int, neighbour_weight: float) -> Space:
    if folder.has("vectors"):
        return DenseSpace(load_numbers(folder, "vectors", (rows, width)))
    base = load_sparse(folder, "base", rows, width)
    neighbours = folder.indices("neighbours", (rows, None), -1, rows)
    weight = (
        load_numbers(folder, "weights", neighbours.shape)
        if folder.has("weights")
        else neighbour_weight
    )
    smoothed = base, neighbours, weight, load_numbers(folder, "lengths", (rows,))
    if not has_matrix(folder, "mixing"):
        return SparseSpace(*smoothed)
    mixing = load_sparse(folder, "mixing", rows, rows)
    return MixedSpace(*smoothed, mixing, load_numbers(folder, "mixed_lengths", (rows,)))
