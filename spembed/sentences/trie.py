"""A trie of strings in flat arrays, and the kernels that walk it.

Its edges lie in one hash table, whose key is a node's number and a character.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spembed.arrays import Array
from spembed.numeric.jit import kernel, lean_kernel

_ODD = np.uint64(0x9E3779B97F4A7C15)
# As in the library tokenizers, a character that no token spells costs this much more than any.
UNKNOWN_PENALTY = 10.0


def as_codes(text: str) -> Array:
    """Return a text's code points."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def as_text(codes: Array) -> str:
    return codes.tobytes().decode("utf-32-le", "surrogatepass")


@lean_kernel
def _slot(edges: Array, node: int, code: int) -> Any:
    """Return where an edge is, or would be put, in edges: (a power of two,). It is also a node."""
    key, mask = np.uint64(node + 1) << np.uint64(21) | np.uint64(code), np.uint64(len(edges) - 1)
    slot = (key * _ODD >> np.uint64(32)) & mask
    while edges[slot] != key and edges[slot]:
        slot = (slot + np.uint64(1)) & mask
    return np.int64(slot)


@kernel
def _insert(codes: Array, edges: Array, entries: Array) -> None:
    """Enter the strings of codes: (n,), each ended by 0. entries: (slots,) gets their numbers."""
    node, number = len(edges), 0
    for code in codes:
        if code:
            slot = _slot(edges, node, code)
            edges[slot] = np.uint64(node + 1) << np.uint64(21) | np.uint64(code)
            node = slot
        else:
            entries[node], node, number = number, len(edges), number + 1


@kernel
def _longest(codes: Array, starts: Array, edges: Array, entries: Array) -> Array:
    """Return the length of the longest entry at each of starts: (m,) in codes: (n,), or 0."""
    lengths = np.zeros(len(starts), np.int64)
    for number, start in enumerate(starts):
        node = len(edges)
        for at in range(start, len(codes)):
            node = _slot(edges, node, codes[at])
            if not edges[node]:
                break
            if entries[node] >= 0:
                lengths[number] = at + 1 - start
    return lengths


@kernel
def _segment(
    codes: Array, edges: Array, entries: Array, scores: Array, unknown: float
) -> tuple[Array, Array]:
    """Return the entries that spell each text with the highest sum of scores, and their ends.

    codes: (n,) holds texts that are each ended by 0. Each text's entries come in reverse.
    """
    best = np.full(len(codes) + 1, -np.inf)
    came_from, came_by = np.empty(len(best), np.int32), np.empty(len(best), np.int32)
    tokens, ends = np.empty(len(codes), np.int32), np.empty(np.sum(codes == 0), np.int64)
    first = size = texts = 0
    best[0] = 0
    for start in range(len(codes)):
        if not codes[start]:
            at = start
            while at > first:
                tokens[size] = came_by[at]
                size, at = size + (came_by[at] >= 0), came_from[at]
            ends[texts], texts, first, best[start + 1] = size, texts + 1, start + 1, 0
            continue
        if best[start] + unknown > best[start + 1]:
            best[start + 1], came_from[start + 1], came_by[start + 1] = (
                best[start] + unknown,
                start,
                -1,
            )
        node = len(edges)
        for at in range(start, len(codes)):
            node = _slot(edges, node, codes[at])
            if not edges[node]:
                break
            entry = entries[node]
            if entry >= 0 and best[start] + scores[entry] > best[at + 1]:
                best[at + 1], came_from[at + 1], came_by[at + 1] = (
                    best[start] + scores[entry],
                    start,
                    entry,
                )
    return tokens[:size], ends


@dataclass(frozen=True)
class Trie:
    edges: Array
    entries: Array

    @classmethod
    def of(cls, strings: Sequence[str]) -> "Trie":
        """Return the trie of some distinct strings, none of them empty."""
        codes = as_codes("".join(f"{string}\0" for string in strings))
        edges = np.zeros(1 << len(codes).bit_length(), np.uint64)  # Most edges are shared.
        entries = np.full(len(edges), -1, np.int32)
        _insert(codes, edges, entries)
        return cls(edges, entries)

    def longest(self, codes: Array, starts: Array) -> Array:
        """Return the length of the longest string that stands at each start, or 0."""
        return _longest(codes, starts, self.edges, self.entries)

    def segment(self, codes: Array, scores: Array, least: float) -> tuple[Array, Array]:
        """Return the numbers of the strings that best spell some texts, and each text's end.

        This is the Viterbi search of a unigram model. `least` is the lowest of the scores.
        """
        return _segment(codes, self.edges, self.entries, scores, least - UNKNOWN_PENALTY)
