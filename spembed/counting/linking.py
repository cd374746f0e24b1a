"""Links between content words: what a parser would give as contexts, without a parser.

A word's context is the nearest content word on each side, with the first function word between
them as the link's label. Function words are simply the commonest rows, in any language.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from spembed.arrays import Array, best_first
from spembed.compute.jit import kernel
from spembed.compute.runner import Runner
from spembed.compute.runs import count_keys
from spembed.corpus.stream import TokenStream
from spembed.counting.sampling import is_drawn
from spembed.counting.windows import save_rows
from spembed.files.storage import Folder

MAX_GAP = 4


@kernel
def _links(rows: Array, drawn: Array, start: int, stop: int, labels: Array, partners: int) -> Array:
    """For each link that ends in the span: its two words, each with the other as its context.

    `labels` is 0 for a content word. A context is -1 past the first `partners` rows, and for a
    use that is not drawn.
    """
    found, size = np.empty((stop - start + 1, 4), np.int32), 0
    last, last_at, label = -1, 0, 0
    for at in range(start - MAX_GAP - 1, stop):
        row = rows[np.uint64(at)]
        own = labels[np.uint32(max(row, 0))] * (row >= 0)
        is_content = own == 0
        out = found[np.uint64(size)]
        forward = (row < partners) & drawn[np.uint64(last_at)]
        back = (last < partners) & drawn[np.uint64(at)]
        out[0], out[1] = last, (label * partners + row) * 2 + 1 if forward else -1
        out[2], out[3] = row, (label * partners + last) * 2 if back else -1
        size += (
            is_content & (row >= 0) & (last >= 0) & (at - last_at <= MAX_GAP + 1) & (at >= start)
        )
        last, last_at = (row, at) if is_content else (last, last_at)
        label = 0 if is_content else label or own
    return found[:size].reshape(-1, 2)


@kernel
def _link_keys(links: Array, column_of: Array, columns: int, keys: Array, size: int) -> int:
    for link in range(len(links)):
        column = column_of[np.uint32(links[link, 1] + 1)]
        keys[np.uint64(size)] = np.int64(links[link, 0]) * columns + column
        size += column >= 0
    return size


@dataclass(frozen=True)
class LinkFinder:
    stream: TokenStream
    row_of: Array
    chances: Array
    labels: Array
    partners: int

    def links(self, shard: int) -> Array:
        span = self.stream.read(shard, self.row_of)
        drawn = is_drawn(span, self.chances)
        return _links(span.tokens, drawn, span.start, span.stop, self.labels, self.partners)

    def context_counts(self, shard: int) -> Array:
        """Shifted by one, to make room for -1."""
        size = 2 * self.partners * (self.labels.max() + 1) + 1
        return np.bincount(self.links(shard)[:, 1] + 1, minlength=size)

    def count(self, column_of: Array, columns: int, shards: slice) -> Array:
        key_type = np.uint32 if len(self.labels) * columns < 1 << 32 else np.int64
        keys, size = np.empty(2 * sum(self.stream.sizes[shards]) + 1, key_type), 0
        for shard in self.stream.shards[shards]:
            size = _link_keys(self.links(shard), column_of, columns, keys, size)
        return count_keys(keys[:size])


def count_links(finder: LinkFinder, contexts: int, folder: Folder, runner: Runner) -> None:
    """Count each word's links, keeping the commonest `contexts`."""
    seen = sum(finder.stream.scan(finder.context_counts, "Finding links", runner), np.zeros(1, int))
    kept = 1 + best_first(seen[1:], min(contexts, max(1, int(np.count_nonzero(seen[1:])))))
    column_of = np.full(len(seen), -1, np.int32)
    column_of[kept] = np.arange(len(kept))
    tally = finder.stream.tally(
        partial(finder.count, column_of, len(kept)), "Counting links", runner
    )
    save_rows(tally, len(finder.labels), len(kept), folder)
