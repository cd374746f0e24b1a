"""Each word's opposites, with the probability of each. Most words have none."""

from itertools import compress

import numpy as np
from scipy import sparse

from spembed.arrays import Array
from spembed.counting.distances import BANDS
from spembed.counting.stages import VERY_COMMON, CountStages
from spembed.embedding.relations.candidates import Candidates
from spembed.embedding.relations.negation import family_of
from spembed.embedding.relations.relation import Relation


def _best_of_each(table: sparse.csr_array) -> tuple[Array, Array]:
    return table.argmax(axis=1), table.max(axis=1).toarray()


class Opposites(Relation):
    name = "opposites"
    # `antonyms` lists pairs from this probability on. WordNet lacks many true opposites.
    sure: float = 0.15
    # How much it counts against a pair that both its words are set against a third.
    set_penalty: float = 7.0
    # Two words that are each other's best, and are contrasted in two ways, are listed from this on.
    mutual: float = 0.05

    def _has_only_affix(self, found: Candidates, chances: Array, counts: CountStages) -> Array:
        """Pairs like `display` and `play`, for which nothing speaks but a doubtful prefix."""
        seen, is_affixed = found.features, found.features["negated"] > 0
        in_contrast = seen["contrast"] + seen["symmetric"] > 0
        families = family_of(found.pairs[:, is_affixed], np.array(counts.evidence.words, object))
        contrasted = set(compress(families, in_contrast[is_affixed]))
        in_contrast[is_affixed] = [family in contrasted for family in families]
        meetings = seen["met"] * np.minimum(seen["count_least"], 1000)
        excess = np.max([seen[f"excess_{reach}"] for reach in BANDS[1:]], axis=0)
        meet = (meetings > 1.5) & (excess > 1) & (chances > 0.7) & (seen["cosine"] > 0.1)
        is_borne_out = in_contrast | (seen["plain"] > 0) | meet | (seen["plainly_negated"] > 0)
        is_borne_out &= (seen["cosine"] > 0.02) & (chances > 2 * self.sure) | (seen["contrast"] > 1)
        if found.verdicts:
            is_judged = np.isfinite(found.verdicts.contradicts[0])
            is_denied = found.verdicts.chances("contradicts") > 0.5
            is_borne_out[is_judged] = (is_denied & (seen["cosine"] > 0.1) | (seen["contrast"] > 1))[
                is_judged
            ]
        return is_affixed & ~is_borne_out

    def score(self, found: Candidates, counts: CountStages) -> sparse.csr_array:
        seen = found.features
        if found.words < self.ranked_from:  # One contrast, or a prefix alone, is mostly noise.
            return found.table(seen["strength"] ** 2 * (seen["contrast"] + seen["negated"] > 1))
        chances = found.probabilities(self.name, counts.runner)
        chances = chances * (seen["frequency_most"] < VERY_COMMON)
        # They stay as doubtful opposites, which a thesaurus avoids.
        is_doubtful = self._has_only_affix(found, chances, counts)
        chances = np.where(is_doubtful, np.minimum(chances, self.mutual), chances)
        # Opposites come in twos. Three, four and five make a triangle, as the members of a set do.
        table = found.table(chances, self.least)
        chances = chances * np.exp(-self.set_penalty * found.at(table @ table))
        is_mutual = (chances > self.mutual) & (chances >= found.highest(chances) - 1e-6).all(axis=0)
        is_mutual &= (seen["variety"] > 1) & (seen["name_most"] == 0) & ~is_doubtful
        table = found.table(np.maximum(chances, is_mutual * (self.sure + 1e-3)), self.least)
        alike = found.probabilities("synonyms", counts.runner)
        return table.maximum(self._inherited(table, found, alike))

    def _inherited(
        self, table: sparse.csr_array, found: Candidates, alike: Array
    ) -> sparse.csr_array:
        """A word with no sure opposite takes a synonym's: cheap, inexpensive, expensive."""
        opposite, chance = _best_of_each(table)
        synonyms = found.table(alike, self.least)
        synonym, through = _best_of_each(
            synonyms @ sparse.diags_array(chance * (chance > self.sure))
        )
        rows = np.flatnonzero((chance < self.sure) & (through > self.least))
        inherited = sparse.csr_array((through[rows], (rows, opposite[synonym[rows]])), table.shape)
        inherited.setdiag(0)
        return (inherited - inherited.multiply(synonyms > self.sure)).astype(np.float32)
