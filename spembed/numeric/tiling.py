"""Sparse rows in the order of ranges of columns, so that a product stays in the processor's cache.

A tiled block is its segments, their columns and their values. A segment is the entries of one row
in one range: the row, the range's first column, from which its own are counted, and where it ends.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy import sparse

from spembed.numeric.jit import kernel
from spembed.numeric.spill import Arrays

STACK_ENTRIES, STACK_ROWS = 1 << 21, 2048
# Ranges are wider where rows are thin, so that a segment is worth its overhead.
NARROWEST, WIDEST, SEGMENT_ENTRIES = 1 << 8, 1 << 16, 20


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
