"""The common runs of two to five words, as a trie that grows by one word in each pass."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spembed.arrays import Array
from spembed.numeric.jit import kernel
from spembed.numeric.runs import COUNT, KEY, count_keys
from spembed.runner import Runner
from spembed.text.stream import Span, TokenStream

LONGEST = 5
_ODD, _EMPTY = np.uint64(0x9E3779B97F4A7C15), -1


@kernel
def _slots(keys: Array, table: Array, known: Array, enter: bool) -> Array:
    """Return where each of keys: (n,) is in an open hash table of indices into `known`.

    For a key that is not there it is the free slot, which it takes with `enter`.
    """
    slots, mask = np.empty(len(keys), np.int64), np.uint64(len(table) - 1)
    for at in range(len(keys)):
        slot = np.uint64(keys[at]) * _ODD >> np.uint64(32) & mask
        while table[slot] != _EMPTY and known[table[slot]] != keys[at]:
            slot = slot + np.uint64(1) & mask
        slots[at] = slot
        if enter:
            table[slot] = at
    return slots


@dataclass(frozen=True)
class Level:
    """The n-grams of one length. A key is the index of its first n - 1 words, and its last word."""

    keys: Array
    counts: Array

    @cached_property
    def _table(self) -> Array:
        table = np.full(4 << len(self.keys).bit_length(), _EMPTY, np.int32)
        _slots(self.keys, table, self.keys, True)
        return table

    def find(self, starts: Array, lasts: Array) -> Array:
        """Return the index of each n-gram, or -1."""
        return self._table[
            _slots(starts.astype(np.int64) << 32 | lasts, self._table, self.keys, False)
        ]


@dataclass(frozen=True)
class NgramTrie:
    """`word_of` has each type's word, or -1 for a mark or a number, which no n-gram holds."""

    stream: TokenStream
    word_of: Array
    levels: tuple[Level, ...] = ()

    def occurrences(self, span: Span) -> list[tuple[Array, Array]]:
        """Return the places and indices of single words, and then of each level's n-grams."""
        words = self.word_of[span.tokens]
        places = span.start + np.flatnonzero(words[span.start : span.stop] >= 0)
        found = [(places, words[places])]
        for length, level in enumerate(self.levels, 1):
            places, indices = found[-1]
            indices = level.find(indices, words[places + length])
            found.append((places[indices >= 0], indices[indices >= 0]))
        return found

    def _count_longer(self, shards: slice) -> Array:
        keys = []
        for span in map(self.stream.read, self.stream.shards[shards]):
            places, indices = self.occurrences(span)[-1]
            lasts = self.word_of[span.tokens[places + len(self.levels) + 1]]
            keys.append((indices.astype(np.int64) << 32 | lasts)[lasts >= 0])
        return count_keys(np.concatenate(keys))

    def grown(self, least: int, runner: Runner) -> "NgramTrie":
        """Return the trie with the n-grams that are one word longer and occur `least` times."""
        tally = self.stream.tally(self._count_longer, "Counting n-grams", runner)
        run = np.concatenate(list(tally.pieces(lambda run: run[run[:, COUNT] >= least])))
        level = Level(run[:, KEY].copy(), run[:, COUNT].copy())
        return NgramTrie(self.stream, self.word_of, (*self.levels, level))

    def words(self, length: int) -> Array:
        """Return the (n-grams, length) words of one level."""
        starts, lasts = np.divmod(self.levels[length - 2].keys, 1 << 32)
        return np.column_stack([starts if length == 2 else self.words(length - 1)[starts], lasts])

    def find(self, words: Array) -> Array:
        """Return the index of each row of words in its level, or -1. A single word is its own."""
        indices = words[:, 0]
        for level, lasts in zip(self.levels, words.T[1:], strict=False):
            indices = level.find(indices, lasts)
        return indices


def count_ngrams(stream: TokenStream, word_of: Array, least: int, runner: Runner) -> NgramTrie:
    trie = NgramTrie(stream, word_of)
    while len(trie.levels) < LONGEST - 1:
        trie = trie.grown(least, runner)
    return trie
