"""Which of the pairs that a judge has read are synonyms surely enough to ship unread."""

import numpy as np
from rapidfuzz import distance, process

from spembed.arrays import Array
from spembed.components import Component
from spembed.counting.lemmas.dictionary import is_known
from spembed.counting.stages import CountStages
from spembed.embedding.judge.scorer import CachedNliScorer, entailment_odds
from spembed.embedding.relations.candidates import Candidates
from spembed.model.verdicts import DOUBTED, SURE


class Confirmation(Component):
    """The judge reads likely pairs once more, and the text must not speak against them."""

    # Synonyms have these log odds of entailment: in the less sure order, and on average.
    least_odds: float = 1.0
    mean_odds: float = 2.5
    # The same in the less sure order, for words whose starts and ends are half alike or more.
    look_alike_odds: float = 4.0
    # Their ranker's probability plus a bonus for being each other's nearest reaches the support.
    nearest_bonus: float = 0.25
    least_support: float = 0.45
    # Their least cosine: in the rows R, and by the words next to them alone.
    least_cosine: float = 0.4
    least_usage: float = 0.17
    # Rare words have few such neighbours to share, so a ranker this sure stands in for them.
    sure_synonym: float = 0.6
    # A pair is doubted below these cosines, in the rows R and by class, or if so much of the rarer
    # word's uses stand in a list with the other, as `cheek` does with `chin`.
    sure_cosine: float = 0.5
    same_class: float = 0.3
    listed_share: float = 0.02
    # So is one of two dictionary words that share this much of their spelling.
    spelt_alike: float = 0.5

    def _likely(self, judged: Candidates, probabilities: Array) -> Array:
        """Return the pairs that the first readings and the text speak for.

        The ranker only helps, since WordNet lacks many of a field's synonyms.
        """
        seen = judged.features
        support = probabilities + self.nearest_bonus * seen["closeness_least"]
        is_likely = (seen["entails_least"] > self.least_odds) & (seen["read_twice"] > 0)
        is_likely &= (seen["entails_mean"] > self.mean_odds) & (support >= self.least_support)
        is_likely &= (seen["negated"] == 0) & (seen["unjudged_opposites"] < 0.15)
        # The judge passes `cyclist` for `bicycle`, which the text puts in other places.
        usage = (seen["window_cosine"] + seen["dependency_cosine"]) / 2
        is_likely &= (usage >= self.least_usage) | (probabilities >= self.sure_synonym)
        is_likely &= seen["cosine"] >= self.least_cosine
        # It also passes `nmol` for `pmol`, and `perinatal` for `postnatal`.
        look_unlike = seen["shared_start"] + seen["shared_end"] < 0.5
        return is_likely & (look_unlike | (seen["entails_least"] > self.look_alike_odds))

    def _doubted(self, judged: Candidates, counts: CountStages, chosen: Array) -> Array:
        """Return which of the chosen pairs the text casts doubt on."""
        seen = {name: values[chosen] for name, values in judged.features.items()}
        is_doubted = (seen["cosine"] < self.sure_cosine) | (seen["same_class"] < self.same_class)
        is_doubted |= seen["plain"] + seen["list"] > self.listed_share * seen["count_least"]
        # Writers mix up `complement` and `compliment`, and so does the judge.
        words = np.array(counts.pattern_counts.words, object)[judged.pairs[:, chosen]]
        slips = process.cpdist(*words, scorer=distance.OSA.normalized_similarity)
        for at in np.flatnonzero(slips >= self.spelt_alike):
            is_doubted[at] |= all(is_known(word, counts.language.code) for word in words[:, at])
        return is_doubted

    def confirmed(
        self, judged: Candidates, probabilities: Array, counts: CountStages, scorer: CachedNliScorer
    ) -> Array:
        """Return SURE or DOUBTED for each judged pair that is confirmed, and 0 for the others."""
        is_likely = self._likely(judged, probabilities)
        words = np.array(counts.spellings, object)[judged.pairs]
        likely = words[:, is_likely]
        again = np.array([scorer.read(order, again=True) for order in (likely, likely[::-1])])
        is_likely[is_likely] = entailment_odds(again).mean(axis=0) > 0
        scores, chosen = np.zeros(len(is_likely), np.float32), np.flatnonzero(is_likely)
        scores[chosen] = np.where(self._doubted(judged, counts, chosen), DOUBTED, SURE)
        return scores
