"""Draw some of each word's uses, by a hash of the tokens around each use in its line.

So neither the order of the lines nor the edges of the shards change what is drawn.
"""

import numpy as np

from spembed.arrays import Array
from spembed.numeric.jit import kernel
from spembed.text.stream import Span

_CHANCES = 1 << 24
_ODD, _SHIFT = np.uint32(0x9E3779B1), np.uint32(15)
REACH = 4


@kernel
def _mix(running: np.uint32, token: int) -> np.uint32:
    mixed = np.uint32(np.uint32(running + np.uint32(token)) * _ODD)
    return np.uint32(mixed ^ mixed >> _SHIFT)


@kernel
def _drawn(tokens: Array, line_end: int, chances: Array) -> Array:
    """Return (n,) flags for tokens: (n,), which index chances: (types,) unless negative."""
    draws, end = np.full(len(tokens), _CHANCES, np.int32), np.int32(line_end)
    for at in range(len(tokens) - 2 * REACH):
        here = np.uint64(at + REACH)
        running, left, right = _mix(_ODD, tokens[here]), True, True
        for step in range(1, REACH + 1):
            before, after = tokens[here - np.uint64(step)], tokens[here + np.uint64(step)]
            left, right = left & (before != end), right & (after != end)
            running = _mix(_mix(running, before * left), after * right)
        draws[here] = np.uint32(running * _ODD) >> np.uint32(8)
    drawn = np.empty(len(tokens), np.bool_)
    for at in range(len(tokens)):
        drawn[at] = (draws[at] < chances[np.uint32(max(tokens[at], 0))]) & (tokens[at] >= 0)
    return drawn


@kernel
def _listed(drawn: Array, start: int, stop: int, places: Array) -> int:
    """Write the indices at which drawn[start:stop] is true to `places`, and return how many."""
    size = np.uint64(0)
    for at in range(start, stop):
        places[size] = at
        size += np.uint64(drawn[np.uint64(at)])
    return int(size)


def chances_for(uses: float, counts: Array) -> Array:
    """Return the chances that leave about so many uses of words with these counts."""
    return (_CHANCES * np.minimum(uses / np.maximum(counts, 1), 1)).astype(np.int32)


def is_drawn(span: Span, chances: Array) -> Array:
    """Return a flag for each token, margins included. `chances` is indexed by the tokens."""
    drawn = _drawn(span.tokens, span.line_end, chances)
    return drawn if span.is_new is None else drawn & span.is_new


def sampled_places(span: Span, chances: Array) -> Array:
    """Return the indices of the shard's own tokens that are drawn."""
    drawn = is_drawn(span, chances)
    places = np.empty(np.count_nonzero(drawn) + 1, np.int32)
    return places[: _listed(drawn, span.start, span.stop, places)]
