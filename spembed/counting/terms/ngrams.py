"""The common runs of two to five words, as a trie that grows by one word in each pass."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spembed.arrays import Array
from spembed.numeric.jit import kernel, lean_kernel
from spembed.numeric.runs import COUNT, KEY, count_keys
from spembed.runner import Runner
from spembed.text.stream import Span, TokenStream, looked_up

LONGEST = 5
_ODD, _EMPTY = np.uint64(0x9E3779B97F4A7C15), -1


@lean_kernel
def _slot(key: int, table: Array, known: Array) -> np.uint64:
    """Return where a key is in an open hash table of indices into `known`, or its free slot."""
    mask = np.uint64(len(table) - 1)
    slot = np.uint64(key) * _ODD >> np.uint64(32) & mask
    while table[slot] != _EMPTY and known[np.uint32(table[slot])] != key:
        slot = slot + np.uint64(1) & mask
    return slot


@kernel
def _indices(keys: Array, table: Array, known: Array, enter: bool) -> Array:
    """Return the index in `known` of each of keys: (n,), or -1. With `enter`, each goes in."""
    indices = np.empty(len(keys), np.int32)
    for at in range(len(keys)):
        slot = _slot(keys[at], table, known)
        if enter:
            table[slot] = at
        indices[at] = table[slot]
    return indices


@kernel
def _extended(places: Array, indices: Array, lasts: Array, are_all: bool) -> tuple[Array, Array]:
    """Return the places and keys of some n-grams: (n,), each with its word in lasts: (tokens,).

    A longer n-gram is common only if both the shorter ones in it are, as shows if they `are_all`.
    """
    kept, keys, size = np.empty_like(places), np.empty(len(places), np.int64), np.uint64(0)
    for at in range(len(places) - are_all):
        last = lasts[np.uint32(places[at])]
        kept[size], keys[size] = places[at], np.int64(indices[at]) << 32 | last
        size += np.uint64(places[at + 1] == places[at] + 1 if are_all else last >= 0)
    return kept[:size], keys[:size]


@kernel
def _present(places: Array, indices: Array) -> tuple[Array, Array]:
    """Return those of places, indices: (n,) whose index is not negative, in the same arrays."""
    size = np.uint64(0)
    for at in range(len(places)):
        places[size], indices[size] = places[at], indices[at]
        size += np.uint64(indices[at] >= 0)
    return places[:size], indices[:size]


def _within(span: Span, places: Array, values: Array) -> tuple[Array, Array]:
    size = np.searchsorted(places, np.int32(span.stop))
    return places[:size], values[:size]


@dataclass(frozen=True)
class Level:
    """The n-grams of one length. A key is the index of its first n - 1 words, and its last word."""

    keys: Array
    counts: Array

    @cached_property
    def _table(self) -> Array:
        table = np.full(4 << len(self.keys).bit_length(), _EMPTY, np.int32)
        _indices(self.keys, table, self.keys, True)
        return table

    def find(self, keys: Array) -> Array:
        """Return the index of each n-gram, or -1."""
        return _indices(keys, self._table, self.keys, False)


@dataclass(frozen=True)
class NgramTrie:
    """`word_of` has each type's word, or -1 for a mark or a number, which no n-gram holds."""

    stream: TokenStream
    word_of: Array
    levels: tuple[Level, ...] = ()

    def _found(
        self, span: Span, words: Array, firsts: Array | None = None
    ) -> list[tuple[Array, Array]]:
        """Return what `occurrences` does, and those of the few tokens after the shard too."""
        own = slice(span.start, span.stop + LONGEST)
        starts = words[own].copy() if firsts is None else looked_up(firsts, span.tokens[own])
        found = [_present(np.arange(own.start, own.stop, dtype=np.int32), starts)]
        for length, level in enumerate(self.levels, 1):
            places, keys = _extended(*found[-1], words[length:], firsts is None)
            found.append(_present(places, level.find(keys)))
        return found

    def only(self, words: Array) -> Array:
        """Return `word_of` with -1 for all but some words."""
        return np.where(np.isin(self.word_of, words), self.word_of, -1)

    def occurrences(self, span: Span, firsts: Array | None = None) -> list[tuple[Array, Array]]:
        """Return the places and indices of single words, and then of each level's n-grams.

        `firsts`, which `only` makes, has the words that they may start with.
        """
        words = looked_up(self.word_of, span.tokens)
        return [_within(span, *one) for one in self._found(span, words, firsts)]

    def _count_longer(self, shards: slice) -> Array:
        keys = []
        for shard in self.stream.shards[shards]:
            span = self.stream.read(shard, self.word_of)
            longest, lasts = self._found(span, span.tokens)[-1], span.tokens[len(self.levels) + 1 :]
            keys.append(_within(span, *_extended(*longest, lasts, True))[1])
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
            indices = level.find(indices.astype(np.int64) << 32 | lasts)
        return indices


def count_ngrams(stream: TokenStream, word_of: Array, least: int, runner: Runner) -> NgramTrie:
    trie = NgramTrie(stream, word_of)
    while len(trie.levels) < LONGEST - 1:
        trie = trie.grown(least, runner)
    return trie
