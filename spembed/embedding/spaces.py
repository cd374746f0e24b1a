"""Rows of unit length, dense or sparse, and the cosines between them. Nothing here needs numba."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from spembed.arrays import Array, inverse, slices

if TYPE_CHECKING:
    from scipy import sparse

_BLOCK_ENTRIES = 1 << 22


@dataclass(frozen=True)
class DenseSpace:
    matrix: Array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.matrix.shape

    def rows(self, indices: Array) -> Array:
        return self.matrix[indices]

    def combine(self, weights: "sparse.csr_array") -> Array:
        """weights @ the rows."""
        return weights.astype(np.float32) @ self.matrix

    def scores(self, queries: Array) -> Array:
        """The dot product of each dense query with every row."""
        return queries @ self.matrix.T

    def cosines(self, left: Array, right: Array) -> Array:
        cosines = np.empty(len(left), np.float32)
        for part in slices(len(left), 1024):
            cosines[part] = np.einsum("ij,ij->i", self.matrix[left[part]], self.matrix[right[part]])
        return cosines


@dataclass(frozen=True)
class SparseSpace:
    """Row i is (base[i] + weight * the sum of base[neighbours[i]]) / lengths[i], made on demand.

    A short list of neighbours is filled up with -1.
    """

    base: "sparse.csr_array"
    neighbours: Array
    weight: float
    lengths: Array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.base.shape

    def mixer(self, indices: Array) -> "sparse.csr_array":
        """The matrix that takes the base to these rows."""
        from scipy import sparse

        sources = np.column_stack([indices, self.neighbours[indices]]).astype(np.int32)
        weights = np.where(sources >= 0, np.float32(self.weight), np.float32(0))
        weights[:, 0] = 1
        weights *= inverse(self.lengths[indices])[:, None]
        pointers = np.arange(len(indices) + 1, dtype=np.int32) * np.int32(sources.shape[1])
        arrays = weights.ravel(), np.maximum(sources, 0).ravel(), pointers
        mixer = sparse.csr_array(arrays, shape=(len(indices), self.shape[0]))
        mixer.eliminate_zeros()
        return mixer

    def blocks(self, rows: int) -> list[slice]:
        """Ranges of rows whose mixer is of moderate size."""
        return slices(rows, _BLOCK_ENTRIES // (1 + self.neighbours.shape[1]))

    def sparse_rows(self, indices: Array) -> "sparse.csr_array":
        return self.mixer(indices) @ self.base

    def rows(self, indices: Array) -> Array:
        return self.sparse_rows(indices).toarray()

    def combine(self, weights: "sparse.csr_array") -> "sparse.csr_array":
        used = np.unique(weights.indices)
        return weights[:, used].astype(np.float32) @ self.mixer(used) @ self.base

    def scores(self, queries: Array) -> Array:
        unsmoothed = self.base @ np.ascontiguousarray(queries.T)
        everyone = np.arange(self.shape[0])
        parts = [self.mixer(everyone[part]) @ unsmoothed for part in self.blocks(len(everyone))]
        return np.concatenate(parts).T

    def cosines(self, left: Array, right: Array) -> Array:
        cosines = np.empty(len(left), np.float32)
        for part in slices(len(left), 256):
            products = self.sparse_rows(left[part]).multiply(self.sparse_rows(right[part]))
            cosines[part] = products.sum(axis=1)
        return cosines


Space: TypeAlias = DenseSpace | SparseSpace


def row_lengths(matrix: "sparse.csr_array") -> Array:
    squares = type(matrix)((matrix.data**2, matrix.indices, matrix.indptr), shape=matrix.shape)
    return np.sqrt(squares.sum(axis=1))


def usual_partners(matrix: "sparse.csr_array") -> float:
    """The median number of entries in the rows of the 5,000 commonest words."""
    return float(np.median(np.diff(matrix.indptr[:5001])))


def scale_rows(matrix: "sparse.csr_array", factors: Array) -> "sparse.csr_array":
    data = matrix.data * np.repeat(factors, np.diff(matrix.indptr))
    return type(matrix)((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def unit_sparse_rows(matrix: "sparse.csr_array") -> "sparse.csr_array":
    return scale_rows(matrix, inverse(row_lengths(matrix)))


def unsmoothed(base: "sparse.csr_array") -> SparseSpace:
    return SparseSpace(base, np.empty((base.shape[0], 0), np.int32), 0.0, row_lengths(base))
