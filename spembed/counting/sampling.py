"""Draw some of each word's uses. They are drawn by place, so shards make no difference."""

import numpy as np

from spembed.arrays import Array
from spembed.compute.jit import kernel
from spembed.corpus.stream import Span

_CHANCES = 1 << 24


@kernel
def _drawn(tokens: Array, start: int, stop: int, offset: int, chances: Array) -> Array:
    places, count = np.empty(stop - start + 1, np.int32), 0
    for at in range(start, stop):
        draw = np.uint64(at + offset) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)
        places[np.uint64(count)] = at
        count += np.int64(draw) < chances[np.uint32(tokens[np.uint64(at)])]
    return places[:count]


def chances_for(uses: int, counts: Array) -> Array:
    """The chances that leave about so many uses of words with these counts."""
    return (_CHANCES * np.minimum(uses / np.maximum(counts, 1), 1)).astype(np.int32)


def sampled_places(span: Span, chances: Array) -> Array:
    """`chances` has an entry for each value of the span's tokens."""
    return _drawn(span.tokens, span.start, span.stop, span.offset, chances)
