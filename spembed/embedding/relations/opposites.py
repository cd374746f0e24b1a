"""Each word's opposites, with the probability of each. Most words have none."""

import numpy as np
from scipy import sparse

from spembed.arrays import Array
from spembed.counting.stages import VERY_COMMON, CountStages
from spembed.embedding.relations.candidates import Candidates
from spembed.embedding.relations.relation import Relation


def _best_of_each(table: sparse.csr_array) -> tuple[Array, Array]:
    return table.argmax(axis=1), table.max(axis=1).toarray()


class Opposites(Relation):
    name = "opposites"
    # `antonyms` lists pairs from this probability on. WordNet lacks many true opposites.
    sure: float = 0.15
    # How much it counts against a pair that both its words are set against a third.
    set_penalty: float = 7.0

    def score(self, found: Candidates, counts: CountStages) -> sparse.csr_array:
        if found.words < self.ranked_from:
            seen = found.features  # One contrast, or a prefix alone, is mostly noise.
            return found.table(seen["strength"] ** 2 * (seen["contrast"] + seen["negated"] > 1))
        chances = found.probabilities(self.name, counts.runner)
        chances = chances * (found.features["frequency_most"] < VERY_COMMON)
        # Opposites come in twos. Three, four and five make a triangle, as the members of a set do.
        table = found.table(chances, self.least)
        table = found.table(
            chances * np.exp(-self.set_penalty * found.at(table @ table)), self.least
        )
        return table.maximum(
            self._inherited(table, found, found.probabilities("synonyms", counts.runner))
        )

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
