"""Merge common word pairs as word2phrase does. A second pass finds triples."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from spembed.arrays import Array
from spembed.numeric.jit import kernel
from spembed.numeric.runs import COUNT, KEY, count_keys
from spembed.runner import Runner
from spembed.text.stream import Span, TokenStream

# word2phrase's own discount, and the thresholds of its two passes.
DISCOUNT = 5
THRESHOLDS = (200.0, 100.0)


@kernel
def _adjacent_pairs(tokens: Array, start: int, stop: int, mergeable: Array) -> Array:
    """Return a key for each two neighbours in tokens: (n,) that are mergeable: (types,)."""
    keys = np.empty(stop - start + 1, np.int64)
    size = 0
    for at in range(start, stop):
        keys[size] = np.int64(tokens[at]) << 32 | tokens[at + 1]
        size += mergeable[tokens[at]] & mergeable[tokens[at + 1]]
    return keys[:size]


@kernel
def _find_phrases(tokens: Array, first_of: Array, seconds: Array) -> tuple[Array, Array]:
    """Take phrases from tokens: (n,), left to right. first_of: (types + 1,) cuts seconds."""
    starts, found = np.empty(len(tokens) // 2, np.int64), np.empty(len(tokens) // 2, np.int64)
    at = size = 0
    while at + 1 < len(tokens):
        low, end = first_of[tokens[at]], first_of[tokens[at] + 1]
        high = end
        while low < high:
            middle = (low + high) // 2
            if seconds[middle] < tokens[at + 1]:
                low = middle + 1
            else:
                high = middle
        if low < end and seconds[low] == tokens[at + 1]:
            starts[size], found[size] = at, low
            size += 1
            at += 1
        at += 1
    return starts[:size], found[:size]


@dataclass(frozen=True)
class PhraseMerger:
    """Gives `pairs[i]` the id `first_id + i`. The pairs are sorted."""

    pairs: Array
    first_id: int

    def __call__(self, span: Span) -> Span:
        first_of = np.searchsorted(self.pairs[:, 0], np.arange(self.first_id + 1))
        starts, found = _find_phrases(span.tokens, first_of, self.pairs[:, 1].copy())
        return span.merged(starts, np.full(len(starts), 2), found + self.first_id)


def _count_adjacent(stream: TokenStream, mergeable: Array, shards: slice) -> Array:
    spans = map(stream.read, stream.shards[shards])
    return count_keys(
        np.concatenate([_adjacent_pairs(s.tokens, s.start, s.stop, mergeable) for s in spans])
    )


def find_phrases(
    stream: TokenStream, counts: Array, mergeable: Array, threshold: float, runner: Runner
) -> Array:
    """Return the pairs of mergeable ids whose word2phrase score passes the threshold."""
    count = partial(_count_adjacent, stream, mergeable & (counts > DISCOUNT))
    counter = stream.tally(count, "Finding phrases", runner)
    total = float(counts.sum())

    def passing(run: Array) -> Array:
        pairs = np.column_stack(np.divmod(run[:, KEY], 1 << 32))
        scores = (run[:, COUNT] - DISCOUNT) * total / counts[pairs[:, 0]] / counts[pairs[:, 1]]
        return pairs[(scores > threshold) & (pairs[:, 0] != pairs[:, 1])]

    return np.concatenate(list(counter.pieces(passing)))
