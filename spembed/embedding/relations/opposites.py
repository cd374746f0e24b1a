"""Each word's opposites, with the probability of each. Most words have none."""

from itertools import compress

import numpy as np
from scipy import sparse

from spembed.arrays import Array
from spembed.counting.distances import BANDS
from spembed.counting.stages import VERY_COMMON, CountStages
from spembed.embedding.relations.candidates import Candidates, CandidateSearch
from spembed.embedding.relations.negation import family_of
from spembed.embedding.relations.relation import Relation
from spembed.numeric.ranker import MISSING


class Opposites(Relation):
    name = "opposites"
    version = 2
    # `antonyms` lists pairs from this probability on. WordNet lacks many true opposites.
    sure: float = 0.15
    # How much it counts against a pair that both its words are set against a third.
    set_penalty: float = 7.0
    # Two words that are each other's best, and are contrasted in two ways, are listed from this on.
    mutual: float = 0.05
    # An affixed word that is more than so many times as rare as its stem ranks lower.
    usual_rarity: float = 10.0

    def _has_only_affix(self, found: Candidates, chances: Array, counts: CountStages) -> Array:
        """Pairs like `display` and `play`, for which nothing speaks but a doubtful prefix."""
        seen, is_affixed = found.features, found.features["negated"] > 0
        in_contrast = seen["contrast"] + seen["symmetric"] > 0
        words = np.array(counts.evidence.words, object)
        families = family_of(found.pairs[:, is_affixed], words)
        contrasted = set(compress(families, in_contrast[is_affixed]))
        in_contrast[is_affixed] = [family in contrasted for family in families]
        meetings = seen["met"] * np.minimum(seen["count_least"], CandidateSearch.sampled_uses)
        excess = np.max([seen[f"excess_{reach}"] for reach in BANDS[1:]], axis=0)
        meet = (meetings > 1.5) & (excess > 1) & (chances > 0.7) & (seen["cosine"] > 0.1)
        is_borne_out = in_contrast | (seen["plain"] > 0) | meet | (seen["plainly_negated"] > 0)
        if found.verdicts:  # A judge is taken in by many a prefix, so it must be sure.
            is_borne_out |= (found.verdicts.contradicts.min(axis=0) > 3) & (seen["cosine"] > 0.05)
        # Sparse rows are too thin to show that two words are unlike.
        are_alike = (seen["cosine"] > 0.02) | (seen["window_cosine"] == MISSING)
        is_borne_out &= are_alike & (chances > 0.3) | (seen["contrast"] > 1)
        # The ranker also takes other prefixes for negations, as in `rewrite`.
        is_other = ~is_affixed & (chances > self.mutual) & (seen["contrast"] < 2)
        pairs = words[found.pairs[:, is_other]].T
        is_other[is_other] = [a.endswith(b) or b.endswith(a) for a, b in pairs]
        return is_affixed & ~is_borne_out | is_other

    def _compounded(self, found: Candidates) -> Array:
        """The ranker never saw a word like 大小. Of two such partners, take the nearer."""
        seen = found.features
        usage = np.maximum(seen["window_cosine"] + seen["links_cosine"], 0) / 2
        usage *= np.minimum(seen["compounded"] / 3, 1)
        return np.minimum(2 * usage, 0.5) * (usage >= found.highest(usage) - 1e-6).all(axis=0)

    def score(self, found: Candidates, counts: CountStages) -> sparse.csr_array:
        seen = found.features
        if found.words < self.ranked_from:  # One contrast, or a prefix alone, is mostly noise.
            is_shown = (seen["contrast"] + seen["negated"] > 1) & (seen["only_compounded"] == 0)
            return found.table(seen["strength"] ** 2 * is_shown)
        chances = found.probabilities(self.name, counts.runner)
        chances = chances * (seen["frequency_most"] < VERY_COMMON)
        # They stay as doubtful opposites, which a thesaurus avoids.
        is_doubtful = self._has_only_affix(found, chances, counts)
        chances = np.where(is_doubtful, np.minimum(chances, self.mutual), chances)
        # Opposites come in twos. Three, four and five make a triangle, as the members of a set do.
        table = found.table(chances, self.least)
        is_unjudged = np.isnan(found.verdicts.entails[0]) if found.verdicts else True
        chances = chances * np.exp(-self.set_penalty * is_unjudged * found.at(table @ table))
        # `mental` comes before `nonphysical`, which is far rarer than its stem.
        rarity = np.maximum(seen["count_ratio"] / self.usual_rarity, 1) ** (0.5 * seen["negated"])
        chances = np.maximum(chances / rarity, np.minimum(chances, 2 * self.sure))
        chances = np.maximum(chances, self._compounded(found))
        # Synonyms make up one word too, as in 疼痛, so the text must also contrast the two.
        chances = np.where(seen["only_compounded"], np.minimum(chances, self.mutual), chances)
        is_mutual = (chances > self.mutual) & (chances >= found.highest(chances) - 1e-6).all(axis=0)
        is_mutual &= (seen["variety"] > 1) & (seen["name_most"] == 0) & ~is_doubtful
        return found.table(np.maximum(chances, is_mutual * (self.sure + 1e-3)), self.least)
