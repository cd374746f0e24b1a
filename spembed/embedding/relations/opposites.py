"""Each word's opposites, with the probability of each. Most words have none."""

import numpy as np
from scipy import sparse

from spembed.arrays import Array
from spembed.counting.stages import CountStages
from spembed.embedding.relations.candidates import Candidates
from spembed.embedding.relations.relation import Relation


class Opposites(Relation):
    """The ranker's probabilities, less what it cannot learn from WordNet's few opposites."""

    name = "opposites"
    version = 4
    # `antonyms --all` lists pairs from this probability on. WordNet lacks many true opposites.
    sure: float = 0.15
    # A doubtful pair is kept at this probability, for a thesaurus to avoid.
    doubtful: float = 0.05
    # How much it counts against a pair that both its words are set against a third.
    set_penalty: float = 7.0
    # An affixed word that is more than so many times as rare as its stem ranks lower.
    usual_rarity: float = 10.0

    def _has_only_affix(self, found: Candidates) -> Array:
        """Return the pairs like `display` and `play`, for which nothing speaks but a prefix."""
        seen = found.features
        is_borne_out = (seen["plainly_negated"] + seen["family_contrast"] > 0) | (
            seen["cosine"] > 0.3
        )
        if found.nli_logits:  # A judge is taken in by many a prefix, so it must be sure.
            is_borne_out |= (found.nli_logits.contradicts.min(axis=0) > 3) & (seen["cosine"] > 0.05)
        # The ranker also takes other prefixes for negations, as in `rewrite`.
        is_other = (seen["prefixed"] > 0) & (seen["contrast"] < 2)
        return np.where(seen["negated"] > 0, ~is_borne_out, is_other)

    def _compounded(self, found: Candidates) -> Array:
        """Return a score for the nearest of the partners that make up a word such as 大小."""
        seen = found.features
        usage = np.maximum(seen["window_cosine"] + seen["dependency_cosine"], 0) / 2
        usage *= np.minimum(seen["compounded"] / 3, 1)
        return np.minimum(2 * usage, 0.5) * (usage >= found.highest(usage) - 1e-6).all(axis=0)

    def score(self, found: Candidates, counts: CountStages) -> sparse.csr_array:
        seen = found.features
        if found.words < self.ranked_from:  # One contrast, or a prefix alone, is mostly noise.
            is_shown = (seen["contrast"] + seen["negated"] > 1) & (seen["only_compounded"] == 0)
            return found.table(seen["strength"] ** 2 * is_shown)
        scores = found.probabilities(self.name, counts.runner)
        scores = np.where(self._has_only_affix(found), np.minimum(scores, self.doubtful), scores)
        # Opposites come in twos. Three, four and five make a triangle, as the members of a set do.
        table = found.table(scores, self.least)
        is_unjudged = np.isnan(found.nli_logits.entails[0]) if found.nli_logits else True
        scores = scores * np.exp(-self.set_penalty * is_unjudged * found.at(table @ table))
        # `mental` comes before `nonphysical`, which is far rarer than its stem.
        rarity = np.maximum(seen["count_ratio"] / self.usual_rarity, 1) ** (0.5 * seen["negated"])
        scores = np.maximum(scores / rarity, np.minimum(scores, 2 * self.sure))
        scores = np.maximum(scores, self._compounded(found))
        # Synonyms make up one word too, as in 疼痛, so the text must also contrast the two.
        scores = np.where(seen["only_compounded"], np.minimum(scores, self.doubtful), scores)
        # Numbers are often set against each other, as in `between two and three`.
        numerals = set(counts.language.listed("numerals"))
        is_number = np.array([w in numerals or w[0].isdigit() for w in counts.pattern_counts.words])
        return found.table(scores * ~is_number[found.pairs].all(axis=0), self.least)
