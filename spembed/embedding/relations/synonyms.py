"""Synonyms, told from siblings and opposites, and the pairs that only keep company."""

import re

import numpy as np
from rapidfuzz import distance, process
from scipy import sparse

from spembed.arrays import Array
from spembed.counting.stages import CountStages
from spembed.embedding.relations.features import CandidateSearch
from spembed.embedding.relations.ranker import shipped_ranker
from spembed.embedding.relations.relation import Relation
from spembed.embedding.steps.step import BuildContext
from spembed.parts import TELLING_WORDS


class RankedRelation(Relation):
    search: CandidateSearch = CandidateSearch()
    # Pairs less likely than this are not kept.
    least: float = 0.02
    # The rankers never saw a model with fewer words, and are not asked about one.
    ranked_from: int = 2000

    def chances(self, relation: str, context: BuildContext, counts: CountStages) -> Array:
        """The probability, for each candidate, that WordNet would list it."""
        found, ranker = self.search.of(context, counts), shipped_ranker(relation)
        return context.once(
            (relation, self.search), lambda: ranker.probabilities(found.features, context.runner)
        )


class Synonyms(RankedRelation):
    """WordNet has no `lsm510` and `lsm710`, no `sale` and `sales`, and few like `shock-wave`.

    So the ranker never learnt that codes are siblings, or that neither an ending nor a
    compound makes a synonym of its word. Nor did it see a text too small to part opposites.
    """

    name = "synonyms"
    unlearnt_share: float = 0.4
    longest_ending: int = 3

    def _differ_by_ending(self, words: Array, pairs: Array) -> Array:
        lengths = np.sort(np.array(list(map(len, words)))[pairs], axis=0)
        shared = process.cpdist(*words[pairs], scorer=distance.Prefix.similarity).astype(int)
        added = lengths[1] - lengths[0]
        return (
            (shared >= np.maximum(lengths[0] - 1, 3)) & (added > 0) & (added <= self.longest_ending)
        )

    @staticmethod
    def _compound_and_part(words: Array, pairs: Array) -> Array:
        row_of = {word: row for row, word in enumerate(words)}
        ends = np.full((len(words), 2), -1)
        for row in (row for row, word in enumerate(words) if "-" in word or " " in word):
            pieces = re.split("[- ]", words[row])
            ends[row] = row_of.get(pieces[0], -1), row_of.get(pieces[-1], -1)
        return (ends[pairs] == pairs[::-1, :, None]).any(axis=(0, 2))

    def unlearnt(self, words: Array, pairs: Array) -> Array:
        is_code = np.array([not word.isalpha() and any(map(str.isdigit, word)) for word in words])
        spelt_alike = self._differ_by_ending(words, pairs) | self._compound_and_part(words, pairs)
        return is_code[pairs].any(axis=0) | spelt_alike

    def find(self, context: BuildContext, counts: CountStages) -> sparse.csr_array:
        found, words = self.search.of(context, counts), np.array(context.evidence.words, object)
        unlearnt = self.unlearnt(words, found.pairs) | (counts.size < TELLING_WORDS)
        chances = self.chances(self.name, context, counts) * np.where(
            unlearnt, self.unlearnt_share, 1
        )
        return found.table(chances * (found.words >= self.ranked_from), self.least)


class Companions(RankedRelation):
    """Words that seem alike because they stand in one phrase, as `coffee` and `cup` do."""

    name = "companions"
    # The logarithm of how many times more often than by chance they must meet.
    least_excess: float = 1.0
    sure_synonym: float = 0.33

    def find(self, context: BuildContext, counts: CountStages) -> sparse.csr_array:
        found = self.search.of(context, counts)
        seen = found.features
        excess = np.maximum(seen["excess_1"], seen["excess_4"]) - self.least_excess
        doubt = 1 - self.chances(Synonyms.name, context, counts) / self.sure_synonym
        return found.table(np.maximum([excess, seen["cosine"], doubt], 0).prod(axis=0), self.least)
