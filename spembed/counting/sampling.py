"""Draw some of each word's uses. They are drawn by place, so shards make no difference."""

import numpy as np

from spembed.arrays import Array
from spembed.compute.jit import kernel
from spembed.corpus.stream import Span

_CHANCES = 1 << 24


@kernel
def _drawn(tokens: Array, offset: int, origins: Array, chances: Array) -> Array:
    drawn = np.empty(len(tokens), np.bool_)
    for at in range(len(tokens)):
        place = offset + (origins[at] if len(origins) else at)
        draw = np.uint64(place) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)
        drawn[at] = (np.int64(draw) < chances[np.uint32(max(tokens[at], 0))]) & (tokens[at] >= 0)
    return drawn


@kernel
def _listed(drawn: Array, start: int, stop: int, places: Array) -> int:
    size = np.uint64(0)
    for at in range(start, stop):
        places[size] = at
        size += np.uint64(drawn[np.uint64(at)])
    return int(size)


def chances_for(uses: float, counts: Array) -> Array:
    """The chances that leave about so many uses of words with these counts."""
    return (_CHANCES * np.minimum(uses / np.maximum(counts, 1), 1)).astype(np.int32)


def is_drawn(span: Span, chances: Array) -> Array:
    """For each token, margins included. `chances` has an entry for each value from 0 up."""
    origins = np.empty(0, np.int64) if span.origins is None else span.origins
    return _drawn(span.tokens, span.offset, origins, chances)


def sampled_places(span: Span, chances: Array) -> Array:
    drawn = is_drawn(span, chances)
    places = np.empty(np.count_nonzero(drawn) + 1, np.int32)
    return places[: _listed(drawn, span.start, span.stop, places)]
