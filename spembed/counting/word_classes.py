"""Word classes from the text alone: words of one part of speech stand beside the same tokens.

A class is a short unit vector and no label, so a word may be part noun and part verb.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from spembed.arrays import Array
from spembed.counting.cooccurrence import count_contexts
from spembed.counting.lemmas.lexicon import Lexicon
from spembed.counting.sampling import Sampler, sampling_probabilities
from spembed.numeric.svd import principal_components
from spembed.runner import Runner
from spembed.text.multiword import Text
from spembed.text.stream import TokenStream

COMMON_TOKENS, SAMPLED_USES, AXES = 150, 300, 8
# A word borrows so many uses from the words that end in the same three letters.
BORROWED_USES = 15


@dataclass(frozen=True)
class _NeighbourFinder:
    stream: TokenStream
    row_of: Array
    sampler: Sampler
    shape: tuple[int, int]

    def uses(self, shard: int) -> tuple[Array, Array]:
        span = self.stream.read(shard)
        places = self.sampler.places(span)
        beside = np.minimum(span.tokens[places[:, None] + np.array([-1, 1])], COMMON_TOKENS)
        contexts = beside + np.array([1, COMMON_TOKENS + 2])
        return self.row_of[span.tokens[places]], contexts.astype(np.uint16)


def word_classes(text: Text, lexicon: Lexicon, runner: Runner) -> Array:
    """Return a class vector for each word of a lexicon."""
    row_of, size = np.array(lexicon.row_of_type), len(lexicon.words)
    rates = np.append(sampling_probabilities(SAMPLED_USES, lexicon.counts), np.int32(0))[row_of]
    sampler, shape = Sampler(rates, text.vocabulary.common_hashes), (size, 2 * COMMON_TOKENS + 2)
    finder = _NeighbourFinder(text.stream, row_of, sampler, shape)
    with count_contexts(finder, "Counting word classes", runner) as counted:
        counts = np.vstack(list(counted.blocks(lambda b: b.astype(np.float32).toarray())))
    uses = counts.sum(axis=1, keepdims=True) / 2
    groups = np.unique([word[-3:] for word in lexicon.words], return_inverse=True)[1]
    members = sparse.csr_array((np.ones(size, np.float32), (groups, np.arange(size))))
    shares, trust = counts / np.maximum(uses, 1), np.minimum(uses, BORROWED_USES)
    usual = members @ (trust * shares) / np.maximum(members @ trust, 1)
    roots = np.sqrt((counts + BORROWED_USES * usual[groups]) / (uses + BORROWED_USES))
    return principal_components(roots - roots[:10_000].mean(axis=0), AXES, runner)
