"""Sparse rows in the order of ranges of columns, so that a product stays in the processor's cache.

A tiled block is its segments, their columns and their values. A segment is the entries of one row
in one range: the row, the range's first column, from which its own are counted, and where it ends.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy import sparse

from spembed.arrays import slices
from spembed.numeric.jit import kernel
from spembed.numeric.spill import Arrays

STACK_ENTRIES, STACK_ROWS = 1 << 21, 2048
# Ranges are wider where rows are thin, so that a segment is worth its overhead.
NARROWEST, WIDEST, SEGMENT_ENTRIES = 1 << 11, 1 << 16, 20


@kernel
def _tile(rows: Arrays, columns: int, width: int, out: Arrays) -> int:
    """Write CSR rows to `out` as (segments, 3), (entries,), (entries,). Returns the segments."""
    (pointers, indices, values), (segments, offsets, moved) = rows, out
    cursors, size, count = pointers[:-1].astype(np.uint64), np.uint64(0), 0
    for origin in range(0, columns, width):
        for row, at in enumerate(cursors):
            end = np.uint64(pointers[row + 1])
            while at < end and indices[at] < origin + width:
                offsets[size], moved[size] = indices[at] - origin, values[at]
                size, at = size + np.uint64(1), at + np.uint64(1)
            segments[count, 0], segments[count, 1], segments[count, 2] = row, origin, size
            count += at > cursors[row]
            cursors[row] = at
    return count


def stacks(blocks: Iterable[sparse.csr_array]) -> Iterator[sparse.csr_array]:
    """Yield blocks, joined until they have enough rows to share the columns of a range."""
    stack, entries, rows = [], 0, 0
    for block in blocks:
        stack.append(block)
        entries, rows = entries + block.nnz, rows + block.shape[0]
        if entries >= STACK_ENTRIES or rows >= STACK_ROWS:
            yield sparse.vstack(stack, format="csr", dtype=np.float32)
            stack, entries, rows = [], 0, 0
    if stack:
        yield sparse.vstack(stack, format="csr", dtype=np.float32)


def tiled(block: sparse.csr_array) -> Arrays:
    block.sort_indices()
    (rows, columns), size = block.shape, block.nnz
    width = int(np.clip(SEGMENT_ENTRIES * rows * columns // max(size, 1), NARROWEST, WIDEST))
    segments = np.empty((min(size, rows * (columns // width + 1)) + 1, 3), np.int32)
    out = segments, np.empty(size, np.uint16), np.empty(size, np.float32)
    count = _tile((block.indptr, block.indices, block.data), columns, width, out)
    return segments[:count].copy(), *out[1:]


@kernel
def _transpose(block: Arrays, first: int, last: int, columns: int) -> Arrays:
    """Return a tiled block's rows from `first` to `last` as columns, which count from 0."""
    (segments, offsets, values), ends = block, np.zeros(columns + 1, np.uint32)
    chosen = np.flatnonzero((segments[:, 0] >= first) & (segments[:, 0] < last))
    for at in chosen:
        counts = ends[1 + segments[at, 1] :]
        for offset in offsets[segments[at - 1, 2] * (at > 0) : segments[at, 2]]:
            counts[offset] += 1
    used = np.flatnonzero(ends) - 1
    for column in range(columns):
        ends[column + 1] += ends[column]
    places, moved = np.empty(ends[-1], np.uint16), np.empty(ends[-1], np.float32)
    for at in chosen:
        row, cursors = segments[at, 0] - first, ends[segments[at, 1] :]
        for entry in range(np.uint64(segments[at - 1, 2] * (at > 0)), np.uint64(segments[at, 2])):
            place = cursors[offsets[entry]]
            places[place], moved[place], cursors[offsets[entry]] = row, values[entry], place + 1
    turned = np.zeros((len(used), 3), np.int32)
    for segment in range(len(used)):
        turned[segment, 0], turned[segment, 2] = used[segment], ends[used[segment]]
    return turned, places, moved


def transposed(block: Arrays, start: int, rows: int, columns: int) -> Iterator[Arrays]:
    """Yield blocks that add up to the transpose of one that lies at the row `start` of a matrix.

    Only that matrix's first `rows` count.
    """
    for part in slices(min(rows - start, int(block[0][:, 0].max(initial=-1)) + 1), 2 * STACK_ROWS):
        turned = _transpose(block, part.start, part.stop, columns)
        turned[0][:, 1] = start + part.start
        yield turned
