"""How forms are used: the topics around them, and the common tokens right beside them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from spembed.arrays import Array, slices, unit_rows
from spembed.counting.cooccurrence import count_contexts
from spembed.counting.sampling import Sampler, sampling_probabilities
from spembed.numeric.hashing import word_hashes
from spembed.numeric.jit import kernel
from spembed.numeric.nearest import nearest
from spembed.numeric.products import RowBlocks
from spembed.numeric.soft_ppmi import soft_ppmi
from spembed.numeric.spaces import space_of
from spembed.numeric.spill import SpillStore
from spembed.numeric.svd import SvdSettings, truncated_svd
from spembed.runner import Runner
from spembed.text.multiword import Text
from spembed.text.stream import TokenStream, looked_up
from spembed.text.vocabulary import BOUNDARY

SAMPLED_USES, TOPIC_REACH, TOPIC_DIMENSIONS = 400, 6, 86
COMMON_TOKENS, FUNCTION_LEMMAS, TOPIC_LEMMAS = 150, 50, 3000
KNOWN_FORMS, NEAREST_FORMS, RIVALS = 5000, 15, 2000
_SIDE = COMMON_TOKENS + 1
_COLUMNS = 2 * _SIDE + TOPIC_LEMMAS


@kernel
def _contexts(tokens: Array, places: Array, topic_of: Array) -> Array:
    """Return (places, contexts) for tokens: (n,). topic_of: (types,) is a column, or 0."""
    found = np.empty((len(places), 2 * TOPIC_REACH + 2), np.uint16)
    for use, at in enumerate(places):
        found[use, 0] = 1 + min(tokens[at - 1], COMMON_TOKENS)
        found[use, 1] = 1 + _SIDE + min(tokens[at + 1], COMMON_TOKENS)
        left = right = True  # Whether the line goes on.
        for step in range(1, TOPIC_REACH + 1):
            before, after = tokens[np.uint64(at - step)], tokens[np.uint64(at + step)]
            left, right = left & (before != BOUNDARY), right & (after != BOUNDARY)
            found[use, 2 * step] = topic_of[np.uint32(before)] * left
            found[use, 2 * step + 1] = topic_of[np.uint32(after)] * right
    return found


@dataclass(frozen=True)
class _UsageFinder:
    stream: TokenStream
    shape: tuple[int, int]
    sampler: Sampler
    row_of: Array
    topic_of: Array

    def uses(self, shard: int) -> tuple[Array, Array]:
        span = self.stream.read(shard)
        places = self.sampler.places(span)
        owners = looked_up(self.row_of, looked_up(span.tokens, places))
        return owners, _contexts(span.tokens, places, self.topic_of)


def _parted(block: sparse.csr_array) -> tuple[Array, sparse.csr_array]:
    return block[:, : 2 * _SIDE].astype(np.float32).toarray(), block[:, 2 * _SIDE :]


class Usage:
    """How the commonest `rows` of some word types are used. `groups` gives each its lemma."""

    def __init__(self, text: Text, ids: Array, groups: Array, rows: int, runner: Runner) -> None:
        vocabulary = text.vocabulary
        self._vocabulary, self._runner = vocabulary, runner
        self._groups, self._counts = groups[:rows], vocabulary.counts[ids[:rows]]
        by_count = np.argsort(-np.bincount(groups, vocabulary.counts[ids]), kind="stable")
        self._topical = by_count[FUNCTION_LEMMAS:][:TOPIC_LEMMAS]
        context = np.zeros(len(by_count), np.uint16)
        context[self._topical] = 1 + 2 * _SIDE + np.arange(len(self._topical))
        probabilities, row_of = np.zeros((2, len(vocabulary.counts)), np.int32)
        probabilities[ids[:rows]] = sampling_probabilities(SAMPLED_USES, self._counts)
        topic_of = np.zeros(len(vocabulary.counts), np.uint16)
        row_of[ids[:rows]], topic_of[ids] = np.arange(rows), context[groups]
        sampler = Sampler(probabilities, vocabulary.common_hashes)
        self._hashes = word_hashes(vocabulary.names(ids[:KNOWN_FORMS]))
        finder = _UsageFinder(text.stream, (rows, _COLUMNS), sampler, row_of, topic_of)
        with count_contexts(finder, "Comparing forms", runner) as counted:
            beside, self._around = zip(*counted.blocks(_parted), strict=True)
            self._topic_sums = counted.column_sums[2 * _SIDE :]
        self._beside = np.concatenate(beside)

    @cached_property
    def opens_sentences(self) -> Array:
        """The share of each form's uses at which any word would have a capital."""
        marks = self._vocabulary.find(["\n", ".", "!", "?", '"', "...", ":"])
        before = self._beside[:, marks[(marks >= 0) & (marks < COMMON_TOKENS)]].sum(axis=1)
        return before / np.maximum(self._beside[:, :_SIDE].sum(axis=1), 1)

    @cached_property
    def grammar(self) -> Array:
        """Unit rows that are alike for forms that fill the same places."""
        rows = unit_rows(np.sqrt(self._beside))
        return unit_rows(rows - rows[:KNOWN_FORMS].sum(axis=0) / max(1, len(rows[:KNOWN_FORMS])))

    def share_among_nearest(self, forms: Array, marked: Array) -> Array:
        """Return how many of the forms that fill the same places as each of these are marked."""
        similar_words = nearest(
            space_of(self.grammar), forms, NEAREST_FORMS, self._runner, KNOWN_FORMS
        )[0]
        return marked[similar_words].mean(axis=1)

    def topic_gap(self, forms: Array) -> Array:
        """Return the share of common groups whose topics are nearer to a form's than its own
        group's.
        """
        runner, svd = self._runner, SvdSettings(fit_rows=KNOWN_FORMS)
        weighed = runner.map(lambda block: soft_ppmi(block, self._topic_sums + 1), self._around)
        with SpillStore(runner) as store:
            matrix = RowBlocks.from_blocks(weighed, store, rough=True)
            topics = truncated_svd(matrix, TOPIC_DIMENSIONS, runner, svd, self._hashes, power=0.5)[
                0
            ]
        topics = unit_rows(topics[:, 1:].copy())
        weights = np.sqrt(np.minimum(self._counts, SAMPLED_USES), dtype=np.float32)
        size = max(self._groups.max(), self._topical.max(initial=0)) + 1
        places = self._groups, np.arange(len(weights))
        sums = sparse.csr_array((weights, places), shape=(size, len(weights))) @ topics
        rivals = unit_rows(sums[self._topical[:RIVALS]])

        def outdone(part: slice) -> Array:
            own = topics[forms[part]]
            others = unit_rows(sums[self._groups[forms[part]]] - own * weights[forms[part], None])
            return (own @ rivals.T > np.einsum("ij,ij->i", own, others)[:, None]).mean(axis=1)

        return np.concatenate([np.empty(0), *self._runner.map(outdone, slices(len(forms), 1024))])
