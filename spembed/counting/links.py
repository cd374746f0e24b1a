"""Links between content words: what a parser would give as contexts, without a parser.

A word's context is the nearest content word on each side, with the first function word between
them as the link's label. Function words are simply the commonest rows, in any language.
"""

from dataclasses import dataclass

import numpy as np

from spembed.arrays import Array
from spembed.counting.sampling import Sampler
from spembed.numeric.jit import kernel
from spembed.text.stream import TokenStream, with_line_ends

MAX_GAP = 4


@kernel
def _links(
    rows: Array, drawn: Array, start: int, stop: int, labels: Array, partners: int
) -> tuple[Array, Array]:
    """Return the drawn word (links,) and the context (links, 1) of each link that ends in the span.

    rows, drawn: (tokens,). labels: (words,) is 0 for a content word. Only the first `partners` rows
    are contexts.
    """
    room = np.sum(drawn) * 2 + 1
    owners, contexts, size = np.empty(room, np.int32), np.empty(room, np.uint32), np.uint64(0)
    last, last_at, label = -1, 0, 0
    for at in range(start - MAX_GAP - 1, stop):
        row = rows[np.uint64(at)]
        own = labels[np.uint32(max(row, 0))] * (row >= 0)
        is_content = own == 0
        links = is_content & (min(row, last) >= 0) & (at - last_at <= MAX_GAP + 1) & (at >= start)
        owners[size], contexts[size] = last, (label * partners + row) * 2 + 2
        size += np.uint64(links & (row < partners) & drawn[np.uint64(last_at)])
        owners[size], contexts[size] = row, (label * partners + last) * 2 + 1
        size += np.uint64(links & (last < partners) & drawn[np.uint64(at)])
        last, last_at = (row, at) if is_content else (last, last_at)
        label = 0 if is_content else label or own
    return owners[:size], contexts[:size].reshape(-1, 1)


@dataclass(frozen=True)
class LinkFinder:
    stream: TokenStream
    row_of: Array
    sampler: Sampler
    labels: Array
    partners: int

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.labels), 2 * self.partners * (int(self.labels.max()) + 1)

    def uses(self, shard: int) -> tuple[Array, Array]:
        span = self.stream.read(shard, with_line_ends(self.row_of))
        drawn = self.sampler.is_drawn(span)
        return _links(span.tokens, drawn, span.start, span.stop, self.labels, self.partners)
