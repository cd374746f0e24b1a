"""Tell function words without a list: they lean on what follows, so they seldom end a phrase."""

from functools import partial, reduce
from operator import add

import numpy as np

from spembed.arrays import Array
from spembed.numeric.jit import kernel
from spembed.patterns.files import CLAUSE_MARKS
from spembed.runner import Runner
from spembed.text.multiword import Text
from spembed.text.stream import TokenStream

LEAST_FREQUENCY, LEAST_USES, COMPARED_WORDS = 5e-4, 100, 1000
# A function word ends phrases at less than this share of the usual rate.
CLOSING_SHARE = 0.1
# Few content words make up this share of a text.
VERY_COMMON = 0.004


@kernel
def _count_closings(tokens: Array, start: int, stop: int) -> Array:
    """Return (rows, 2) counts for tokens: (n,), each twice a row plus 1 if it ends a phrase."""
    seen = np.zeros(2 * COMPARED_WORDS + 2, np.int64)
    for at in range(np.uint64(start), np.uint64(stop)):
        seen[np.uint32(tokens[at] & ~1 | tokens[at + np.uint64(1)] & 1)] += 1
    return seen.reshape(-1, 2)


def _closings(stream: TokenStream, codes: Array, shard: int) -> Array:
    span = stream.read(shard, codes)
    return _count_closings(span.tokens, span.start, span.stop)


def function_words(text: Text, row_of: Array, conjunction: str | None, runner: Runner) -> Array:
    """Return their rows. A phrase ends at a mark, a line end or the plain conjunction.

    A verb that needs an object seldom ends one either, but it has several common forms.
    """
    closers = text.vocabulary.find([*CLAUSE_MARKS, *filter(None, [conjunction])])
    codes = 2 * np.where((row_of >= 0) & (row_of < COMPARED_WORDS), row_of, COMPARED_WORDS)
    codes[closers[closers >= 0]] |= 1
    stream = text.stream.without_terms
    seen = reduce(
        add, runner.distribute(partial(_closings, stream, codes.astype(np.int32)), stream.shards)
    )
    uses = seen[:-1].sum(axis=1)
    rates = seen[:-1, 1] / np.maximum(uses, 1)
    is_common = uses >= max(LEAST_FREQUENCY * text.counts[1:].sum(), LEAST_USES)
    ids, usual_form = np.flatnonzero(codes < 2 * COMPARED_WORDS), np.zeros(len(uses), np.int64)
    np.maximum.at(usual_form, row_of[ids], text.counts[ids])
    is_common &= (usual_form >= 0.8 * uses) | (uses > VERY_COMMON * text.vocabulary.totals[0])
    return np.flatnonzero(is_common & (rates < CLOSING_SHARE * np.median(rates)))
