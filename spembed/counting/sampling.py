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


@kernel
def _mix(running: np.uint32, token: int) -> np.uint32:
    mixed = np.uint32(np.uint32(running + np.uint32(token)) * _ODD)
    return np.uint32(mixed ^ mixed >> _SHIFT)


@kernel
def _drawn(tokens: Array, line_end: int, probabilities: Array, salts: Array) -> Array:
    """Return (n,) flags for tokens: (n,), which index chances: (types,) unless negative.

    salts: (types + 1,) has the hash of each type, and last that of any other token.
    """
    draws, end = np.full(len(tokens), _CERTAIN, np.int32), np.int32(line_end)
    salted, other = np.empty(len(tokens), np.uint32), np.uint32(len(salts) - 1)
    for at in range(len(tokens)):
        salted[at] = salts[min(np.uint32(tokens[at]), other)]
    for at in range(len(tokens) - 2 * REACH):
        here = np.uint64(at + REACH)
        running, left, right = _mix(_ODD, salted[here]), True, True
        for step in range(1, REACH + 1):
            before, after = here - np.uint64(step), here + np.uint64(step)
            left, right = left & (tokens[before] != end), right & (tokens[after] != end)
            running = _mix(_mix(running, salted[before] * left), salted[after] * right)
        draws[here] = np.uint32(running * _ODD) >> np.uint32(8)
    drawn = np.empty(len(tokens), np.bool_)
    for at in range(len(tokens)):
        drawn[at] = (draws[at] < probabilities[np.uint32(max(tokens[at], 0))]) & (tokens[at] >= 0)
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
    def _salts(self) -> Array:
        return np.append(self.hashes.astype(np.uint32), np.uint32(1))

    def is_drawn(self, span: Span) -> Array:
        """Return a flag for each token, margins included."""
        drawn = _drawn(span.tokens, span.line_end, self.probabilities, self._salts)
        return drawn if span.is_new is None else drawn & span.is_new

    def places(self, span: Span) -> Array:
        """Return the indices of the shard's own tokens that are drawn."""
        drawn = self.is_drawn(span)
        places = np.empty(np.count_nonzero(drawn) + 1, np.int32)
        return places[: _listed(drawn, span.start, span.stop, places)]
