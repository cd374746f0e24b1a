"""Each row's exact nearest rows by cosine, in blocks."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from spembed import progress
from spembed.arrays import Array, slices
from spembed.numeric.jit import kernel, lean_kernel
from spembed.numeric.spaces import DenseSpace, Matrix, Space, SparseSpace, unit_sparse_rows
from spembed.runner import Runner

TILE, _STRIP = 1024, 64


@lean_kernel
def _offer(best: Array, scores: Array, row: int, score: float) -> float:
    """Put a row into the heap best, scores: (top,), and return the worst score in it."""
    if score < scores[0] or (score == scores[0] and row > best[0]):
        return scores[0]
    at = 0
    while 2 * at + 1 < len(best):
        child = 2 * at + 1
        other = min(child + 1, len(best) - 1)
        if scores[other] < scores[child] or (
            scores[other] == scores[child] and best[other] > best[child]
        ):
            child = other
        if scores[child] > score or (scores[child] == score and best[child] < row):
            break
        best[at], scores[at] = best[child], scores[child]
        at = child
    best[at], scores[at] = row, score
    return scores[0]


@lean_kernel
def _offer_all(totals: Array, first: int, best: Array, scores: Array) -> None:
    """Offer totals: (n,), the scores of the rows from `first` on, to a heap: (top,)."""
    least = scores[0]
    for start in range(0, len(totals), _STRIP):
        strip = totals[start : start + _STRIP]
        contenders = 0
        for at in range(len(strip)):  # Vectorised: most strips hold no contender.
            contenders += strip[at] > least
        for at in range(len(strip) if contenders else 0):
            if strip[at] > least:
                least = _offer(best, scores, first + start + at, strip[at])


@kernel
def _nearest_sparse(
    queries: Array,
    rows: tuple[Array, Array, Array],
    columns: tuple[Array, Array, Array],
    best: Array,
    scores: Array,
    candidates: int,
) -> None:
    """Fill the heaps best, scores: (queries, top) from one matrix in CSR and in CSC form."""
    (pointers, indices, values), (column_pointers, holders, column_values) = rows, columns
    totals = np.zeros(candidates, np.float32)
    for out, query in enumerate(queries):
        work = 0
        for entry in range(pointers[query], pointers[query + 1]):
            low, high = column_pointers[indices[entry]], column_pointers[indices[entry] + 1]
            value = values[entry]
            rows_there, values_there = holders[low:high], column_values[low:high]
            for at in range(high - low):
                totals[np.uint32(rows_there[at])] += value * values_there[at]
            work += high - low
        totals[query : query + 1] = 0
        if 12 * work > len(totals):
            _offer_all(totals, 0, best[out], scores[out])
            totals[:] = 0
            continue
        least = scores[out, 0]
        for entry in range(pointers[query], pointers[query + 1]):  # Visit only what was touched.
            low, high = column_pointers[indices[entry]], column_pointers[indices[entry] + 1]
            for row in holders[low:high]:
                total = totals[np.uint32(row)]
                totals[np.uint32(row)] = 0
                if (total >= least) & (total > 0):
                    least = _offer(best[out], scores[out], row, total)


@kernel
def _nearest_dense(queries: Array, totals: Array, best: Array, scores: Array) -> None:
    """Fill the heaps best, scores: (queries, top) from totals: (queries, rows)."""
    for out, query in enumerate(queries):
        totals[out, query : query + 1] = 0
        _offer_all(totals[out], 0, best[out], scores[out])


@kernel
def _offer_tile(tile: Array, row: int, column: int, best: Array, scores: Array) -> None:
    """Offer a tile: (m, n) of cosines to the heaps: (words, top) of its rows and columns."""
    least = scores[column : column + tile.shape[1], 0].copy()
    for at, totals in enumerate(tile):
        if row == column:
            totals[at] = 0
        _offer_all(totals, column, best[row + at], scores[row + at])
        for start in range(0, len(totals) * (row != column), _STRIP):
            strip, bars = totals[start : start + _STRIP], least[start : start + _STRIP]
            contenders = 0
            for place in range(len(strip)):
                contenders += strip[place] > bars[place]
            for place in range(len(strip) if contenders else 0):
                if strip[place] > bars[place]:
                    other = column + start + place
                    bars[place] = _offer(best[other], scores[other], row + at, strip[place])


def _best_first(best: Array, scores: Array) -> tuple[Array, Array]:
    order = np.lexsort((best, -scores))
    return np.take_along_axis(best, order, 1), np.take_along_axis(scores, order, 1)


def _in_blocks(
    search: Callable[[Array, Array, Array], None],
    queries: Array,
    top: int,
    step: int,
    runner: Runner,
) -> tuple[Array, Array]:
    best = np.full((len(queries), top), -1, np.int32)
    scores = np.zeros((len(queries), top), np.float32)

    def fill(part: slice) -> None:
        search(queries[part], best[part], scores[part])
        best[part], scores[part] = _best_first(best[part], scores[part])

    if top:
        parts = slices(len(queries), step)
        sizes = [part.stop - part.start for part in parts]
        list(progress.track(runner.map(fill, parts), "Finding neighbours", sizes, "words"))
    return best, scores


def nearest_rows(
    matrix: sparse.csr_array, queries: Array, top: int, runner: Runner, among: int | None = None
) -> tuple[Array, Array]:
    """Return, for each query row, the `top` other rows with a positive cosine, best first, then -1.

    They are looked for `among` that many first rows, or all.
    """
    unit = unit_sparse_rows(matrix)
    rows, columns = (
        (m.indptr.copy(), m.indices.copy(), m.data) for m in (unit, unit[:among].T.tocsr())
    )
    size = min(among or unit.shape[0], unit.shape[0])
    return _in_blocks(
        lambda part, best, scores: _nearest_sparse(part, rows, columns, best, scores, size),
        queries,
        top,
        256,
        runner,
    )


def nearest(
    space: Space, queries: Array, top: int, runner: Runner, among: int | None = None
) -> tuple[Array, Array]:
    """Return what `nearest_rows` does, in any space."""
    if type(space) is SparseSpace and not space.neighbours.shape[1]:
        return nearest_rows(space.base, queries, top, runner, among)
    known = DenseSpace(space.base[:among]) if isinstance(space, DenseSpace) else space

    def search(part: Array, best: Array, scores: Array) -> None:
        totals = known.scores(space.rows(part))[:, :among]
        _nearest_dense(part, np.ascontiguousarray(totals), best, scores)

    return _in_blocks(search, queries, top, max(16, min(512, (1 << 24) // known.shape[0])), runner)


def nearest_to_each(space: Space, top: int, runner: Runner) -> tuple[Array, Array]:
    """Return what `nearest` does, for all rows. Each pair of dense rows is multiplied only once."""
    size, rows = space.shape[0], space.base
    if not top or not isinstance(space, DenseSpace):
        return nearest(space, np.arange(size), top, runner)
    best, scores = np.full((size, top), -1, np.int32), np.zeros((size, top), np.float32)
    parts = slices(size, TILE)
    pairs = [(one, other) for at, one in enumerate(parts) for other in parts[: at + 1]]
    tiles = runner.map(lambda pair: rows[pair[0]] @ rows[pair[1]].T, pairs)
    tracked = progress.track(tiles, "Finding neighbours", [1] * len(pairs), "blocks")
    for (one, other), tile in zip(pairs, tracked, strict=True):
        _offer_tile(tile, one.start, other.start, best, scores)
    return _best_first(best, scores)


@kernel
def _sparse_dots(rows: tuple[Array, Array, Array], width: int, left: Array, right: Array) -> Array:
    """Return the dot products of the CSR rows left and right: (pairs,)."""
    pointers, indices, values = rows
    spread = np.zeros(width, np.float32)
    dots = np.zeros(len(left), np.float32)
    for pair in range(len(left)):
        low, high = pointers[left[pair]], pointers[left[pair] + 1]
        if pair == 0 or left[pair - 1] != left[pair]:
            for entry in range(low, high):
                spread[indices[entry]] = values[entry]
        dot = np.float32(0)
        for entry in range(pointers[right[pair]], pointers[right[pair] + 1]):
            dot += spread[np.uint32(indices[np.uint64(entry)])] * values[np.uint64(entry)]
        dots[pair] = dot
        if pair + 1 == len(left) or left[pair + 1] != left[pair]:
            for entry in range(low, high):
                spread[indices[entry]] = 0
    return dots


def pair_cosines(matrix: Matrix, left: Array, right: Array, runner: Runner) -> Array:
    """Return the cosines of many pairs of unit rows. Sparse rows go fastest in order of `left`."""

    def dots(part: slice) -> Array:
        if isinstance(matrix, np.ndarray):
            return DenseSpace(matrix).cosines(left[part], right[part])
        rows = matrix.indptr, matrix.indices, matrix.data
        return _sparse_dots(rows, matrix.shape[1], left[part], right[part])

    return np.concatenate([np.empty(0, np.float32), *runner.map(dots, slices(len(left), 1 << 13))])
