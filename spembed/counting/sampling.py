"""Draw some of each word's uses, by a hash of the words around each use in its line.

So the order of the lines, the edges of the shards and the words' ranks change nothing, and more
text draws nearly the same uses again.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spembed.arrays import Array
from spembed.numeric.jit import kernel
from spembed.text.stream import Span

_CERTAIN = 1 << 24
_ODD, _SHIFT = np.uint32(0x9E3779B1), np.uint32(15)
REACH = 4
# So many tokens stay in the processor's cache.
_STRETCH = 2048


@kernel
def _mix(running: np.uint32, token: int) -> np.uint32:
    mixed = np.uint32(np.uint32(running + np.uint32(token)) * _ODD)
    return np.uint32(mixed ^ mixed >> _SHIFT)


@kernel
def _draw(tokens: Array, end: np.int32, types: Array, work: Array, drawn: Array) -> None:
    """Fill drawn: (n,) for the middle of tokens: (n + 2 * REACH,). work: (2, as many or more).

    types: (types + 1, 2) has the salt and the chance of each type, and last of any other token.
    """
    salts, chances, other = work[0], work[1], np.uint32(len(types) - 1)
    for at in range(len(tokens)):
        known = min(np.uint32(tokens[at]), other)
        salts[at], chances[at] = types[known, 0], types[known, 1]
    for at in range(len(drawn)):
        here = np.uint64(at + REACH)
        running, left, right = _mix(_ODD, salts[here]), True, True
        for step in range(1, REACH + 1):
            before, after = here - np.uint64(step), here + np.uint64(step)
            left, right = left & (tokens[before] != end), right & (tokens[after] != end)
            running = _mix(_mix(running, salts[before] * left), salts[after] * right)
        drawn[at] = np.uint32(running * _ODD) >> np.uint32(8) < chances[here]


@kernel
def _drawn(tokens: Array, line_end: int, types: Array, starts: Array, length: int) -> Array:
    """Return (n,) flags for tokens: (n,), drawn in stretches of a length from the starts."""
    drawn, work = np.zeros(len(tokens), np.bool_), np.empty((2, length + 2 * REACH), np.uint32)
    for start in starts:
        stop = min(start + length, len(tokens) - REACH)
        _draw(
            tokens[start - REACH : stop + REACH], np.int32(line_end), types, work, drawn[start:stop]
        )
    return drawn


@kernel
def _listed(drawn: Array, start: int, stop: int, places: Array) -> int:
    """Write the indices at which drawn[start:stop] is true to `places`, and return how many."""
    size = np.uint64(0)
    for at in range(start, stop):
        places[size] = at
        size += np.uint64(drawn[np.uint64(at)])
    return int(size)


def sampling_probabilities(uses: float, counts: Array) -> Array:
    """Return the chances, out of 2 ** 24, that leave about so many uses of each count."""
    return (_CERTAIN * np.minimum(uses / np.maximum(counts, 1), 1)).astype(np.int32)


@dataclass(frozen=True)
class Sampler:
    """Draws uses by their words' `probabilities`. Both arrays are indexed by a span's tokens.

    Tokens past the end of `hashes` all count as one word.
    """

    probabilities: Array
    hashes: Array

    @cached_property
    def _types(self) -> Array:
        used = max(len(self.hashes), np.flatnonzero(self.probabilities).max(initial=0) + 1)
        types = np.tile(np.array([1, 0], np.uint32), (used + 1, 1))
        types[: len(self.hashes), 0] = self.hashes.astype(np.uint32)
        types[: len(self.probabilities[:used]), 1] = self.probabilities[:used]
        return types

    def is_drawn(self, span: Span) -> Array:
        """Return a flag for each token, margins included."""
        if span.is_new is None:
            starts, length = np.arange(REACH, len(span.tokens) - REACH, _STRETCH), _STRETCH
        else:
            starts, length = np.flatnonzero(span.is_new[REACH:-REACH]) + REACH, 1
        return _drawn(span.tokens, span.line_end, self._types, starts, length)

    def places(self, span: Span) -> Array:
        """Return the indices of the shard's own tokens that are drawn."""
        drawn = self.is_drawn(span)
        places = np.empty(np.count_nonzero(drawn) + 1, np.int32)
        return places[: _listed(drawn, span.start, span.stop, places)]
