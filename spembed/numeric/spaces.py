"""Rows of unit length, dense or sparse, and the cosines between them. Nothing here needs numba."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, TypeAlias

import numpy as np

from spembed.arrays import Array, inverse, slices, unit_rows

if TYPE_CHECKING:
    from scipy import sparse

Matrix: TypeAlias = "Array | sparse.csr_array"

_BLOCK_ENTRIES = 1 << 22
# A sum of sparse rows would be nearly dense, so it keeps only its largest entries.
MOST_IN_A_SUM = 2000


@dataclass(frozen=True)
class DenseSpace:
    base: Array
    # How alike close words are. Sparse rows share few coordinates, so their cosines run lower.
    close_cosine: ClassVar[float] = 0.4
    cosine_scale: ClassVar[float] = 1.0
    axes_are_words: ClassVar[bool] = False

    @property
    def shape(self) -> tuple[int, ...]:
        return self.base.shape

    def sparse_rows(self, indices: Array) -> "sparse.csr_array":
        from scipy import sparse

        return sparse.csr_array(self.base[indices])

    def cosines_among(self, indices: Array) -> Array:
        return self.base[indices] @ self.base[indices].T

    def common_ground(self, pair: Array) -> Array:
        """Return, for each word, the product of its cosines with two vectors."""
        return np.maximum(self.scores(pair), 0).prod(axis=0)

    def rows(self, indices: Array) -> Array:
        return self.base[indices]

    def combine(self, weights: "sparse.csr_array") -> Array:
        """Return weights @ the rows."""
        return weights.astype(np.float32) @ self.base

    def scores(self, queries: Array) -> Array:
        """Return the dot product of each dense query with every row."""
        return queries @ self.base.T

    def cosines(self, left: Array, right: Array) -> Array:
        cosines = np.empty(len(left), np.float32)
        for part in slices(len(left), 1024):
            cosines[part] = np.einsum("ij,ij->i", self.base[left[part]], self.base[right[part]])
        return cosines


@dataclass(frozen=True)
class SparseSpace:
    """Row i is (base[i] + the sum of weight * base[neighbours[i]]) / lengths[i], made on demand.

    `weight` is one number, or one for each neighbour. A short list is filled up with -1.
    """

    base: "sparse.csr_array"
    neighbours: Array
    weight: float | Array
    lengths: Array
    close_cosine: ClassVar[float] = 0.2
    cosine_scale: ClassVar[float] = 2.5
    axes_are_words: ClassVar[bool] = True

    @property
    def shape(self) -> tuple[int, ...]:
        return self.base.shape

    def cosines_among(self, indices: Array) -> Array:
        rows = self.sparse_rows(indices)
        return (rows @ rows.T).toarray()

    def common_ground(self, pair: Array) -> Array:
        """Return the coordinates are words, so these products are the very terms of the cosine."""
        return pair.prod(axis=0)[: self.shape[0]]

    def mixer(self, indices: Array) -> "sparse.csr_array":
        """Return the matrix that takes the base to these rows."""
        from scipy import sparse

        sources = np.column_stack([indices, self.neighbours[indices]]).astype(np.int32)
        weights = (sources >= 0).astype(np.float32)
        weights[:, 1:] *= (
            self.weight[indices] if isinstance(self.weight, np.ndarray) else self.weight
        )
        weights *= inverse(self.lengths[indices])[:, None]
        pointers = np.arange(len(indices) + 1, dtype=np.int32) * np.int32(sources.shape[1])
        arrays = weights.ravel(), np.maximum(sources, 0).ravel(), pointers
        mixer = sparse.csr_array(arrays, shape=(len(indices), self.shape[0]))
        mixer.eliminate_zeros()
        return mixer

    def blocks(self, rows: int) -> list[slice]:
        """Return ranges of rows whose mixer is of moderate size."""
        return slices(rows, _BLOCK_ENTRIES // (1 + self.neighbours.shape[1]))

    def sparse_rows(self, indices: Array) -> "sparse.csr_array":
        return self.mixer(indices) @ self.base

    def rows(self, indices: Array) -> Array:
        return self.sparse_rows(indices).toarray()

    def combine(self, weights: "sparse.csr_array") -> "sparse.csr_array":
        from scipy import sparse

        parts = [sparse.csr_array((0, self.shape[1]), dtype=np.float32)]
        for part in slices(weights.shape[0], 256):
            used = np.unique((some := weights[part]).indices)
            sums = some[:, used].astype(np.float32) @ self.mixer(used) @ self.base
            parts.append(keep_highest(sums, MOST_IN_A_SUM))
        sums = sparse.vstack(parts, format="csr")
        # Several of scikit-learn's estimators take only 32-bit indices.
        sums.indices, sums.indptr = sparse.safely_cast_index_arrays(sums, np.int32)
        return sums

    def scores(self, queries: Array) -> Array:
        unsmoothed = self.base @ np.ascontiguousarray(queries.T)
        return np.concatenate(
            [mixer @ unsmoothed for mixer in self._kept_mixers or self._mixers()]
        ).T

    def _mixers(self) -> Iterator["sparse.csr_array"]:
        return (self.mixer(np.arange(part.start, part.stop)) for part in self.blocks(self.shape[0]))

    @cached_property
    def _kept_mixers(self) -> list["sparse.csr_array"]:
        return list(self._mixers()) if self.neighbours.size < _BLOCK_ENTRIES else []

    def cosines(self, left: Array, right: Array) -> Array:
        cosines = np.empty(len(left), np.float32)
        for part in slices(len(left), 256):
            products = self.sparse_rows(left[part]).multiply(self.sparse_rows(right[part]))
            cosines[part] = products.sum(axis=1)
        return cosines


@dataclass(frozen=True)
class MixedSpace(SparseSpace):
    """Row i is (mixing[i] @ the rows of the sparse space) / mixed_lengths[i]."""

    mixing: "sparse.csr_array"
    mixed_lengths: Array
    close_cosine: ClassVar[float] = 0.55

    @cached_property
    def unmixed(self) -> SparseSpace:
        return SparseSpace(self.base, self.neighbours, self.weight, self.lengths)

    def mixer(self, indices: Array) -> "sparse.csr_array":
        mixing = scale_rows(self.mixing[indices], inverse(self.mixed_lengths[indices]))
        used = np.unique(mixing.indices)
        return mixing[:, used] @ self.unmixed.mixer(used)

    def scores(self, queries: Array) -> Array:
        return (self.mixing @ self.unmixed.scores(queries).T).T * inverse(self.mixed_lengths)


Space: TypeAlias = DenseSpace | SparseSpace


def row_lengths(matrix: "sparse.csr_array") -> Array:
    squares = type(matrix)((matrix.data**2, matrix.indices, matrix.indptr), shape=matrix.shape)
    return np.sqrt(squares.sum(axis=1))


def usual_partners(matrix: "sparse.csr_array") -> float:
    """Return the median number of entries in the rows of the 5,000 commonest words."""
    return float(np.median(np.diff(matrix.indptr[:5001])))


def fullness(matrix: "sparse.csr_array", fair: float, share: float) -> Array:
    """Return each row's entries off the diagonal, as a share of a fair number, and at most 1.

    A fair number is `fair`, or that `share` of the usual one if that is less.
    """
    partners = np.diff(matrix.indptr) - (matrix.diagonal() != 0)
    enough = max(1.0, min(fair, usual_partners(matrix) * share))
    return np.minimum(partners / enough, 1).astype(np.float32)


def keep_highest(matrix: "sparse.csr_array", most: int) -> "sparse.csr_array":
    """Return a copy with only each row's `most` largest entries, and any that tie."""
    kept, sizes = matrix.copy(), np.abs(matrix.data)
    for row in np.flatnonzero(np.diff(matrix.indptr) > most):
        part = slice(matrix.indptr[row], matrix.indptr[row + 1])
        kept.data[part] *= sizes[part] >= np.partition(sizes[part], -most)[-most]
    kept.eliminate_zeros()
    return kept.copy()  # The arrays shrink only in a copy.


def scale_rows(matrix: "sparse.csr_array", factors: Array) -> "sparse.csr_array":
    data = matrix.data * np.repeat(factors, np.diff(matrix.indptr))
    return type(matrix)((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def unit_sparse_rows(matrix: "sparse.csr_array") -> "sparse.csr_array":
    return scale_rows(matrix, inverse(row_lengths(matrix)))


def space_of(base: Matrix) -> Space:
    """Return the space of some rows, unsmoothed. Dense ones must have length 1."""
    if isinstance(base, np.ndarray):
        return DenseSpace(base)
    return SparseSpace(base, np.empty((base.shape[0], 0), np.int32), 0.0, row_lengths(base))


def unit(matrix: Matrix) -> Matrix:
    """Return the rows at length 1, which dense ones always have."""
    return matrix if isinstance(matrix, np.ndarray) else unit_sparse_rows(matrix)


def as_dense(matrix: Matrix) -> Array:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def without_empty_rows(matrix: Matrix) -> Matrix:
    """Return the rows, with a direction of its own for each that is all zeros."""
    if isinstance(matrix, np.ndarray):
        empty = np.flatnonzero(np.einsum("ij,ij->i", matrix, matrix) < 1e-12)
        filled = matrix.copy() if len(empty) else matrix
        filled[empty] = unit_rows(np.random.default_rng(0).normal(size=filled[empty].shape))
        return filled
    from scipy import sparse

    own = (row_lengths(matrix) == 0).astype(np.float32)
    return matrix + sparse.diags_array(own, shape=matrix.shape) if own.any() else matrix


def unmixed(space: Space) -> Space | None:
    """Return a sparse space as it was before M_AP was subtracted, or None for any other."""
    return space.unmixed if isinstance(space, MixedSpace) else None
