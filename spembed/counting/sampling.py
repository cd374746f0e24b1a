"""Draw some of each word's uses, by a hash of the tokens around each use in its line.

So neither the order of the lines nor the edges of the shards change what is drawn.
"""

import numpy as np

from spembed.arrays import Array
from spembed.numeric.jit import kernel
from spembed.text.stream import Span

_CHANCES = 1 << 24
_ODD, _OTHER_ODD = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)
# A token's share in a running hash is shifted out after 64 / _SHIFT tokens.
_SHIFT, _HALF = np.uint64(3), np.uint64(32)


@kernel
def _drawn(tokens: Array, line_end: int, chances: Array) -> Array:
    """tokens: (n,) int32, which index chances: (types,) unless negative. Returns (n,) bool."""
    before, drawn = np.empty(len(tokens), np.uint32), np.empty(len(tokens), np.bool_)
    running = np.uint64(0)
    for at in range(len(tokens)):
        running = (running << _SHIFT) + np.uint64(tokens[at] + 3) * _ODD
        running &= np.uint64(-np.int64(tokens[at] != line_end))
        before[at] = running >> _HALF
    running = np.uint64(0)
    for at in range(len(tokens) - 1, -1, -1):
        token = tokens[np.uint64(at)]
        running = (running << _SHIFT) + np.uint64(token + 3) * _OTHER_ODD
        running &= np.uint64(-np.int64(token != line_end))
        draw = (running >> _HALF << _HALF | before[np.uint64(at)]) * _ODD >> np.uint64(40)
        drawn[np.uint64(at)] = (np.int64(draw) < chances[np.uint32(max(token, 0))]) & (token >= 0)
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
    return _drawn(span.tokens, span.line_end, chances)


def sampled_places(span: Span, chances: Array) -> Array:
    """Return the indices of the shard's own tokens that are drawn."""
    drawn = is_drawn(span, chances)
    places = np.empty(np.count_nonzero(drawn) + 1, np.int32)
    return places[: _listed(drawn, span.start, span.stop, places)]
