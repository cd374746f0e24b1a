"""Array types and helpers that every layer shares."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# In a kernel, `int` and numpy's int64 are one type.
Integer: TypeAlias = int | np.int64


def slices(length: int, step: int) -> list[slice]:
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def inverse(values: Array) -> Array:
    """Return 1 / values as float32, with 0 for 0."""
    return np.divide(1, values, out=np.zeros(values.shape, np.float32), where=values != 0)


def unit_rows(matrix: Array) -> Array:
    """Scale dense rows to length 1, in place. Zero rows stay zero."""
    matrix *= inverse(np.sqrt(np.einsum("ij,ij->i", matrix, matrix)))[:, None]
    return matrix


def best_first(scores: Array, top: int) -> Array:
    """Return the indices of the `top` highest scores; ties go to the lower index."""
    if top >= len(scores):
        return np.argsort(-scores, kind="stable")
    least = np.partition(scores, -top)[-top] if top else np.inf
    contenders = np.flatnonzero(scores >= least)
    return contenders[np.argsort(-scores[contenders], kind="stable")[:top]]


def read_only(array: Array) -> Array:
    """Return a view that numba types like a mapped file, so that one compiled kernel serves
    both.
    """
    view = array.view()
    view.flags.writeable = False
    return view
