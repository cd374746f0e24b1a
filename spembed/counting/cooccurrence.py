"""Count each row's contexts without sorting: deal its uses into a bucket, then add the bucket up.

A context is a column's number plus one, and 0 is none.
"""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, reduce
from itertools import pairwise, starmap
from operator import add
from typing import Protocol, TypeVar

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from scipy import sparse

from spembed.arrays import Array
from spembed.numeric.jit import kernel
from spembed.numeric.spill import Arrays, SpillStore
from spembed.runner import Runner
from spembed.text.stream import TokenStream

Result = TypeVar("Result")

BLOCK_CONTEXTS = 1 << 20


class ContextFinder(Protocol):
    @property
    def stream(self) -> TokenStream: ...

    @property
    def shape(self) -> tuple[int, int]: ...

    def uses(self, shard: int) -> tuple[Array, Array]:
        """Return the row of each use, and a row of contexts for each."""


def context_type(columns: int) -> type:
    return np.uint16 if columns < 1 << 16 else np.uint32


@kernel
def _count(numbers: Array, counts: Array) -> None:
    """Add 1 to counts: (kinds,) for each of numbers: (n,)."""
    for number in numbers:
        counts[np.uint32(number)] += 1


@kernel
def _deal(owners: Array, uses: Array, ends: Array, buckets: Array) -> None:
    """Append each of uses: (n,) to buckets, at its owner's entry in ends: (rows + 1,)."""
    for use in range(len(owners)):
        owner = np.uint32(owners[use])
        buckets[ends[owner]] = uses[use]
        ends[owner] += np.uint64(1)


def _bucketed(finder: ContextFinder, shards: slice) -> Arrays:
    """Return where each row's bucket starts, all the buckets, and how often each context occurs."""
    (rows, columns), found = finder.shape, deque(map(finder.uses, finder.stream.shards[shards]))
    uses, sums = np.zeros(rows, np.uint32), np.zeros(columns + 1, np.uint32)
    for owners, contexts in found:
        _count(owners, uses)
        _count(contexts.ravel(), sums)
    starts, kind, width = (
        np.append(0, np.cumsum(uses, dtype=int)),
        contexts.dtype,
        contexts.shape[1],
    )
    # As one record, a use is copied without a loop.
    record = np.dtype([("contexts", kind, (width,))])
    buckets, ends = np.empty(starts[-1], record), starts.astype(np.uint64)
    while found:
        owners, contexts = found.popleft()
        _deal(owners, contexts.ravel().view(record), ends, buckets)
    return starts * width, buckets.view(kind), sums


@kernel
def _add_up(contexts: Array, starts: Array, context_of: Array, columns: int) -> Arrays:
    """Return the counts, columns and pointers of a CSR block.

    contexts: (n,), which each line of starts: (stretches, rows + 1) cuts into rows. context_of:
    (contexts + 1,) renumbers them.
    """
    pointers = np.zeros(starts.shape[1], np.int32)
    indices, counts = np.empty(len(contexts), np.int32), np.empty(len(contexts), np.int64)
    totals, touched = np.zeros(columns + 1, np.int32), np.zeros(columns // 64 + 1, np.uint64)
    size, one = np.uint64(0), np.uint64(1)
    for row in range(len(pointers) - 1):
        for stretch in starts:
            for at in range(stretch[row], stretch[row + 1]):
                context = np.uint64(context_of[contexts[np.uint64(at)]])
                totals[context] += 1
                touched[context >> np.uint64(6)] |= one << (context & np.uint64(63))
        touched[0] &= ~one
        for word in range(len(touched)):
            bits, touched[word] = touched[word], 0
            while bits:
                context = np.uint64(64 * word) + trailing_zeros(bits)
                indices[size], counts[size], totals[context] = context - one, totals[context], 0
                size, bits = size + one, bits & (bits - one)
        pointers[row + 1] = size
    return counts[:size], indices[:size].copy(), pointers


def _cut(sizes: Array) -> list[slice]:
    """Return ranges that hold about a block's worth each, or a single larger item."""
    cuts = 1 + np.flatnonzero(np.diff(np.cumsum(sizes) // BLOCK_CONTEXTS))
    return list(starmap(slice, pairwise([0, *cuts.tolist(), len(sizes)])))


class CooccurrenceCounts:
    """The counts of rows by contexts, which are handed out in blocks of rows."""

    def __init__(self, store: SpillStore, shape: tuple[int, int], runner: Runner) -> None:
        self._store, self._runner = store, runner
        self.sizes, self.column_sums = np.zeros(shape[0], np.int64), np.zeros(shape[1])
        self._context_of = np.arange(shape[1] + 1, dtype=np.uint32)
        for starts, _, sums in map(store.get, range(len(store))):
            self.sizes += np.diff(starts)
            self.column_sums += sums[1:]

    def keep(self, columns: Array) -> None:
        """Count only these columns, in this order."""
        self._context_of[:] = 0
        self._context_of[columns + 1] = np.arange(1, len(columns) + 1)
        self.column_sums = self.column_sums[columns]

    def _stretches(self, rows: slice) -> Iterator[list[tuple[Array, Array]]]:
        """Yield the rows' parts of all buckets, in batches: one row alone may be larger than
        memory.
        """
        batch, size = [], 0
        for starts, buckets, _ in map(self._store.get, range(len(self._store))):
            cuts = starts[rows.start : rows.stop + 1]
            batch.append((cuts - cuts[0] + size, buckets[cuts[0] : cuts[-1]].copy()))
            size = batch[-1][0][-1]
            if size > 2 * BLOCK_CONTEXTS:
                yield batch
                batch, size = [], 0
        yield from [batch] if batch else []

    def _counted(self, batch: list[tuple[Array, Array]]) -> sparse.csr_array:
        (starts, contexts), columns = zip(*batch, strict=True), len(self.column_sums)
        arrays = _add_up(np.concatenate(contexts), np.array(starts), self._context_of, columns)
        return sparse.csr_array(arrays, shape=(len(starts[0]) - 1, columns))

    def blocks(self, consume: Callable[[sparse.csr_array], Result]) -> Iterator[Result]:
        """Hand the blocks to `consume`, from the first row to the last."""
        return self._runner.map(
            lambda rows: consume(reduce(add, map(self._counted, self._stretches(rows)))),
            _cut(self.sizes),
        )


@contextmanager
def count_contexts(
    finder: ContextFinder, label: str, runner: Runner
) -> Iterator[CooccurrenceCounts]:
    with SpillStore(runner) as store:
        fill = partial(store.fill, partial(_bucketed, finder))
        deque(finder.stream.in_groups(fill, label, runner), maxlen=0)
        yield CooccurrenceCounts(store, finder.shape, runner)
