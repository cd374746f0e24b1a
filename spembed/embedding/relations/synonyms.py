"""Synonyms, told from siblings and opposites."""

import re
from collections.abc import Sequence

import numpy as np
from rapidfuzz import distance, process
from scipy import sparse

from spembed.arrays import Array
from spembed.components import LEAST_CORPUS_SIZE
from spembed.counting.stages import CountStages
from spembed.embedding.relations.candidates import Candidates
from spembed.embedding.relations.relation import Relation


def compound_and_part(words: Sequence[str] | Array, pairs: Array) -> Array:
    """Return which pairs are a compound or a term, and its first or last word."""
    row_of = {word: row for row, word in enumerate(words)}
    ends = np.full((len(words), 2), -1)
    for row in (row for row, word in enumerate(words) if "-" in word or " " in word):
        pieces = re.split("[- ]", words[row])
        ends[row] = row_of.get(pieces[0], -1), row_of.get(pieces[-1], -1)
    return (ends[pairs] == pairs[::-1, :, None]).any(axis=(0, 2))


class Synonyms(Relation):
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

    def unlearnt(self, words: Array, pairs: Array) -> Array:
        is_code = np.array([not word.isalpha() and any(map(str.isdigit, word)) for word in words])
        spelt_alike = self._differ_by_ending(words, pairs) | compound_and_part(words, pairs)
        return is_code[pairs].any(axis=0) | spelt_alike

    def score(self, found: Candidates, counts: CountStages) -> sparse.csr_array:
        words = np.array(counts.pattern_counts.words, object)
        probabilities = found.probabilities(self.name, counts.runner) * (
            found.words >= self.ranked_from
        )
        kept = np.flatnonzero(probabilities > self.least)
        unlearnt = self.unlearnt(words, found.pairs[:, kept]) | (counts.size < LEAST_CORPUS_SIZE)
        probabilities[kept[unlearnt]] *= self.unlearnt_share
        if found.nli_logits:
            probabilities = np.maximum(
                probabilities, (found.nli_logits.confirmed > 0) * 2 * self.least
            )
        return found.table(probabilities, self.least)
