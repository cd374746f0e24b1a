"""Tell function words without a list: they lean on what follows, so they seldom end a phrase."""

import numpy as np

from spembed.arrays import Array
from spembed.corpus.multiword import Text
from spembed.patterns import CLAUSE_MARKS

SAMPLED_SHARDS, LEAST_FREQUENCY, LEAST_USES, COMPARED_WORDS = 3, 5e-4, 100, 1000
# A function word ends phrases at less than this share of the usual rate.
CLOSING_SHARE = 0.1


def function_words(text: Text, row_of: Array, conjunction: str | None) -> Array:
    """Their rows. A phrase ends at a mark, at the line's end or before the plain conjunction."""
    closers = text.vocabulary.find([*CLAUSE_MARKS, *filter(None, [conjunction])])
    is_closer = np.isin(np.arange(len(row_of)), closers)
    slots = np.where((row_of >= 0) & (row_of < COMPARED_WORDS), row_of, COMPARED_WORDS)
    seen, shards = np.zeros(2 * COMPARED_WORDS + 2), text.stream.shards
    for span in map(text.stream.read, shards[:: -(-len(shards) // SAMPLED_SHARDS)]):
        tokens = span.tokens[span.start : span.stop + 1]
        seen += np.bincount(2 * slots[tokens[:-1]] + is_closer[tokens[1:]], minlength=len(seen))
    uses = (seen[::2] + seen[1::2])[:-1]
    rates = seen[1:-2:2] / np.maximum(uses, 1)
    is_common = uses >= max(LEAST_FREQUENCY * seen.sum(), LEAST_USES)
    return np.flatnonzero(is_common & (rates < CLOSING_SHARE * np.median(rates)))
