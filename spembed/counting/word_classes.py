"""Word classes from the text alone: words of one part of speech stand beside the same tokens.

A class is a short unit vector and no label, so a word may be part noun and part verb.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from spembed.arrays import Array, slices, unit_rows
from spembed.counting.cooccurrence import count_contexts
from spembed.counting.lemmas.lexicon import Lexicon
from spembed.counting.sampling import Sampler, sampling_probabilities
from spembed.numeric.svd import principal_components
from spembed.runner import Runner
from spembed.text.multiword import Text
from spembed.text.stream import TokenStream, looked_up
from spembed.text.tags import BY_TOKEN, NAMES
from spembed.text.vocabulary import Vocabulary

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
        contexts = np.empty((len(places), 2), np.uint16)
        for side, first in enumerate((1, COMMON_TOKENS + 2)):
            beside = looked_up(span.tokens, places + (2 * side - 1))
            contexts[:, side] = np.minimum(beside, COMMON_TOKENS) + first
        return looked_up(self.row_of, looked_up(span.tokens, places)), contexts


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
    trust = np.minimum(uses, BORROWED_USES)
    usual = members.multiply((trust / np.maximum(uses, 1)).T) @ counts
    usual *= BORROWED_USES / np.maximum(members @ trust, 1)
    for part in slices(size, 512):
        counts[part] = np.sqrt((counts[part] + usual[groups[part]]) / (uses[part] + BORROWED_USES))
    counts -= counts[:10_000].mean(axis=0)
    return principal_components(counts, AXES, runner)


def _part_of_speech(tag: str) -> str:
    """Return what a tag shares with its inflections: NN for NNS, but ADJ and ADV apart."""
    return tag.upper()[: 3 if tag.upper().startswith("AD") else 2]


def tagged_classes(vocabulary: Vocabulary, row_of: Array, learnt: Array) -> Array:
    """Return class vectors from a corpus's own tags, or those `learnt` if most words have none.

    A word without a tag, such as a term, gets the part of speech whose words it is most like.
    """
    if not vocabulary.corpus.has(BY_TOKEN):
        return learnt
    names = ["", *map(_part_of_speech, vocabulary.corpus.load_strings(NAMES))]
    parts, part_of = np.unique(names, return_inverse=True)
    stream, tags = TokenStream.open(vocabulary), vocabulary.corpus.load(BY_TOKEN)
    counts = np.zeros((len(learnt), len(parts)), np.float32)
    for span in (stream.read(shard, row_of) for shard in stream.shards):
        rows = span.tokens[span.start : span.stop]
        own = part_of[tags[span.offset + span.start : span.offset + span.stop]]
        np.add.at(counts, (rows[rows >= 0], own[rows >= 0]), 1)
    counts = counts[:, 1:]
    if (untagged := np.flatnonzero(~counts.any(axis=1))).size > len(counts) / 2:
        return learnt
    usual = unit_rows(unit_rows(counts.copy()).T @ learnt)
    counts[untagged, (learnt[untagged] @ usual.T).argmax(axis=1)] = 1
    return unit_rows(counts)
