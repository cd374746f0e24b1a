"""Counts of word pairs, kept per pattern and order, with the places of two examples."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np
from scipy import sparse

from spembed.arrays import Array, slices
from spembed.numeric.counter import ExternalCounter
from spembed.numeric.jit import kernel
from spembed.numeric.runs import COUNT, KEY, count_keys, count_placed_keys
from spembed.patterns.matcher import PATTERN_BITS, ROW_BITS, Matcher
from spembed.runner import Runner
from spembed.storage.folders import Folder

Result = TypeVar("Result")

_READ_ROWS = 1 << 20


def _count_shard(matcher: Matcher, placed: bool, shard: int) -> Array:
    keys, positions = matcher.instances(shard)
    return count_placed_keys(keys, positions) if placed else count_keys(keys)


def count_pairs(
    matcher: Matcher, runner: Runner, consume: Callable[[Array], Result], *, placed: bool
) -> Iterator[Result]:
    """Hand the run of all instances to `consume`, in pieces."""
    counter = ExternalCounter(runner, width=4 if placed else 2)
    counting = counter.count(partial(_count_shard, matcher, placed), matcher.stream.shards)
    deque(matcher.stream.track(counting, "Counting pairs"), maxlen=0)
    return counter.pieces(consume)


def save_pairs(matcher: Matcher, folder: Folder, runner: Runner) -> None:
    """Save each key and count as `pairs`, and its first and last position as `places`."""
    with (
        folder.appending("pairs", np.int64, (2,)) as add_pairs,
        folder.appending("places", np.int64, (2,)) as add_places,
    ):
        for run in count_pairs(matcher, runner, np.asarray, placed=True):
            add_pairs(run[:, :2])
            add_places(run[:, 2:])


@kernel
def _sum_patterns(run: Array, chosen: Array) -> tuple[Array, Array, Array]:
    """Return X, Y and the count of each ordered pair of run: (n, 2), over chosen patterns."""
    xs, ys = np.empty(len(run), np.int32), np.empty(len(run), np.int32)
    counts = np.empty(len(run), np.float64)
    size, last = 0, -1
    for row in range(len(run)):
        if chosen[run[row, KEY] & (1 << PATTERN_BITS) - 1]:
            pair = run[row, KEY] >> PATTERN_BITS
            if pair != last:
                xs[size], ys[size] = pair >> ROW_BITS, pair & (1 << ROW_BITS) - 1
                counts[size] = 0
                size, last = size + 1, pair
            counts[size - 1] += run[row, COUNT]
    return xs[:size].copy(), ys[:size].copy(), counts[:size].copy()


@dataclass(frozen=True)
class PairCounts:
    """The array `pairs` of a folder. Its keys number these patterns and `size` counted rows.

    Row i of the matrices is the counted row `rows[i]`.
    """

    folder: Folder
    patterns: Sequence[str]
    size: int
    rows: Array

    def __len__(self) -> int:
        return len(self.folder.array("pairs", (np.int64,), (None, 2)))

    def ordered(self, patterns: Sequence[str]) -> sparse.csr_array:
        """Return M, where M[x, y] counts the instances of some patterns.

        float64 is exact up to 2**53.
        """
        chosen = np.zeros(1 << PATTERN_BITS, bool)
        chosen[: len(self.patterns)] = [pattern in patterns for pattern in self.patterns]
        parts = [
            _sum_patterns(self.folder.load("pairs")[part], chosen)
            for part in slices(len(self), _READ_ROWS) or [slice(0)]
        ]
        xs, ys, counts = map(np.concatenate, zip(*parts, strict=True))
        renumbered = np.full(self.size, -1, np.int32)
        renumbered[self.rows] = np.arange(len(self.rows))
        xs, ys = renumbered[xs], renumbered[ys]
        kept = (xs >= 0) & (ys >= 0)
        return sparse.csr_array((counts[kept], (xs[kept], ys[kept])), shape=(len(self.rows),) * 2)

    def matrix(self, patterns: Sequence[str]) -> sparse.csr_array:
        """Return M, where M[i, j] = M[j, i] counts the instances in both orders."""
        ordered = self.ordered(patterns)
        return ordered + ordered.T.tocsr()

    def among_joined_rows(self, patterns: Sequence[str]) -> "PairCounts":
        """Return the counts without the rows that none of these patterns joins to another."""
        ordered = self.ordered(patterns)
        joined = np.diff(ordered.indptr) > 0
        joined[ordered.indices] = True
        return replace(self, rows=self.rows[joined])

    def between(self, x: Array, y: Array) -> tuple[Array, Array]:
        """Return where each pair's entries start and stop in `pairs`, with x as X and y as Y."""
        keys = self.folder.array("pairs", (np.int64,), (None, 2))[:, KEY]
        lows = (self.rows[x].astype(np.int64) << ROW_BITS | self.rows[y]) << PATTERN_BITS
        return np.searchsorted(keys, lows), np.searchsorted(keys, lows + (1 << PATTERN_BITS))
