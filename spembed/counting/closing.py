"""Tell function words without a list: they lean on what follows, so they seldom end a phrase."""

from collections.abc import Iterator

import numpy as np

from spembed.arrays import Array
from spembed.corpus.multiword import Text
from spembed.corpus.stream import TokenStream
from spembed.patterns import CLAUSE_MARKS

LEAST_FREQUENCY, LEAST_USES, COMPARED_WORDS = 5e-4, 100, 1000
# Three stretches of so many tokens are read. They go by place, so shards make no difference.
STRETCH = 2_000_000
# A function word ends phrases at less than this share of the usual rate.
CLOSING_SHARE = 0.1


def _stretches(stream: TokenStream) -> Iterator[Array]:
    """Runs of tokens, each with the token that follows it."""
    edges = np.cumsum([0, *stream.sizes])
    for first in range(0, edges[-1], max(STRETCH, -(-edges[-1] // 3))):
        last = first + STRETCH
        for shard in np.flatnonzero((edges[:-1] < last) & (edges[1:] > first)):
            span = stream.read(int(shard))
            places = span.positions(np.arange(span.start, span.stop))
            start, stop = span.start + np.searchsorted(places, [first, last])
            yield span.tokens[start : stop + 1]


def function_words(text: Text, row_of: Array, conjunction: str | None) -> Array:
    """Their rows. A phrase ends at a mark, at the line's end or before the plain conjunction."""
    closers = text.vocabulary.find([*CLAUSE_MARKS, *filter(None, [conjunction])])
    is_closer = np.isin(np.arange(len(row_of)), closers)
    slots = np.where((row_of >= 0) & (row_of < COMPARED_WORDS), row_of, COMPARED_WORDS)
    seen = np.zeros(2 * COMPARED_WORDS + 2)
    for tokens in _stretches(text.stream):
        seen += np.bincount(2 * slots[tokens[:-1]] + is_closer[tokens[1:]], minlength=len(seen))
    uses = (seen[::2] + seen[1::2])[:-1]
    rates = seen[1:-2:2] / np.maximum(uses, 1)
    is_common = uses >= max(LEAST_FREQUENCY * seen.sum(), LEAST_USES)
    return np.flatnonzero(is_common & (rates < CLOSING_SHARE * np.median(rates)))
