"""How forms are used: the topics around them, and the common tokens right beside them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from spembed.arrays import Array, slices, unit_rows
from spembed.compute.jit import kernel
from spembed.compute.runner import Runner
from spembed.compute.runs import COUNT, KEY, count_keys
from spembed.corpus.stream import TokenStream
from spembed.corpus.vocabulary import Vocabulary
from spembed.counting.sampling import chances_for, sampled_places
from spembed.linalg.nearest import nearest
from spembed.linalg.ppmi import soft_ppmi
from spembed.linalg.products import RowBlocks
from spembed.linalg.spaces import space_of, unit_sparse_rows
from spembed.linalg.svd import Fitting, truncated_svd

SAMPLED_USES, TOPIC_REACH, TOPIC_DIMENSIONS = 400, 6, 86
COMMON_TOKENS, FUNCTION_LEMMAS, TOPIC_LEMMAS = 150, 50, 3000
KNOWN_FORMS, KIN, RIVALS = 5000, 15, 2000
_SIDE = COMMON_TOKENS + 1
_COLUMNS = 2 * _SIDE + TOPIC_LEMMAS


@kernel
def _usage_keys(tokens: Array, places: Array, row_of: Array, topic_of: Array) -> Array:
    keys, size = np.empty(len(places) * (2 * TOPIC_REACH + 2) + 1, np.uint32), 0
    for at in places:
        base = row_of[tokens[at]] * _COLUMNS
        keys[size] = base + min(tokens[at - 1], COMMON_TOKENS)
        keys[size + 1] = base + _SIDE + min(tokens[at + 1], COMMON_TOKENS)
        size += 2
        for near in range(at - TOPIC_REACH, at + TOPIC_REACH + 1):
            topic = topic_of[tokens[near]]
            keys[size] = base + 2 * _SIDE + topic
            size += (topic >= 0) & (near != at)
    return keys[:size]


@dataclass(frozen=True)
class _UsageCounter:
    stream: TokenStream
    chances: Array
    row_of: Array
    topic_of: Array

    def __call__(self, shards: slice) -> Array:
        keys = []
        for span in map(self.stream.read, self.stream.shards[shards]):
            places = sampled_places(span, self.chances)
            keys.append(_usage_keys(span.tokens, places, self.row_of, self.topic_of))
        return count_keys(np.concatenate(keys))


class Usage:
    """Of the first `rows` of some word types, which are commonest first and each in a group."""

    def __init__(
        self, vocabulary: Vocabulary, ids: Array, groups: Array, rows: int, runner: Runner
    ) -> None:
        self._vocabulary, self._runner = vocabulary, runner
        self._groups, self._counts = groups[:rows], vocabulary.counts[ids[:rows]]
        by_count = np.argsort(-np.bincount(groups, vocabulary.counts[ids]), kind="stable")
        self._topical = by_count[FUNCTION_LEMMAS:][:TOPIC_LEMMAS]
        column = np.full(len(by_count), -1, np.int32)
        column[self._topical] = np.arange(len(self._topical))
        chances, row_of, topic_of = np.zeros((3, len(vocabulary.counts)), np.int32)
        chances[ids[:rows]] = chances_for(SAMPLED_USES, self._counts)
        row_of[ids[:rows]], topic_of[:] = np.arange(rows), -1
        topic_of[ids] = column[groups]
        stream = TokenStream.open(vocabulary)
        tally = stream.tally(
            _UsageCounter(stream, chances, row_of, topic_of), "Comparing forms", runner
        )
        run = np.concatenate(list(tally.pieces(np.asarray)))
        pointers = np.searchsorted(run[:, KEY], np.arange(rows + 1) * _COLUMNS).astype(np.int32)
        arrays = (
            run[:, COUNT].astype(np.float32),
            (run[:, KEY] % _COLUMNS).astype(np.int32),
            pointers,
        )
        seen = sparse.csr_array(arrays, shape=(rows, _COLUMNS))
        self._beside, self._around = seen[:, : 2 * _SIDE].toarray(), seen[:, 2 * _SIDE :]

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

    def share_among_kin(self, forms: Array, marked: Array) -> Array:
        """How many of the forms that fill the same places as each of these are marked."""
        kin = nearest(space_of(self.grammar), forms, KIN, self._runner, KNOWN_FORMS)[0]
        return marked[kin].mean(axis=1)

    def misfit(self, forms: Array) -> Array:
        """The share of common groups whose topics are nearer to a form's than its own group's."""
        weighed = unit_sparse_rows(soft_ppmi(self._around, self._around.sum(axis=0) + 1))
        fitting = Fitting(fit_rows=KNOWN_FORMS)
        topics, singular = truncated_svd(
            RowBlocks.of(weighed), TOPIC_DIMENSIONS, self._runner, fitting
        )
        topics = unit_rows((topics / np.sqrt(singular))[:, 1:])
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
