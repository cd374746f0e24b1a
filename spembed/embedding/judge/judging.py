"""Which pairs a judge reads, and how its verdicts change what is known of them."""

from dataclasses import replace

import numpy as np
from scipy import sparse, special

from spembed.arrays import Array, best_first, inverse
from spembed.components import Component
from spembed.counting.stages import CountStages
from spembed.embedding.judge.confirming import Confirmation
from spembed.embedding.judge.features import add_word_cosines, judged_pairs, log_odds
from spembed.embedding.judge.scorer import CachedNliScorer
from spembed.embedding.relations.candidates import Candidates, NliLogits
from spembed.embedding.relations.relation import Relation
from spembed.embedding.relations.synonyms import compound_and_part
from spembed.numeric.ranker import shipped_ranker
from spembed.text.derivation import Morphology

_LEAST_STORED = 1e-4
# A first reading settles a pair if entailment and contradiction are less likely than this.
_ENTAILED, _DENIED = 0.5, 0.2


class Judge(Component):
    """The entailment model `source` reads up to so many of the candidate pairs."""

    name = "judge"
    source: str = ""
    pairs: int = 40_000
    # A pair's priority falls with the square of its words' rank plus this.
    rank_offset: int = 500
    # What a full contrast and a negating affix add to a pair's interest. A first neighbour adds 1.
    contrast_interest: float = 4.0
    affix_interest: float = 20.0
    # A pair is read from these probabilities on. Higher ones for the second reading cost accuracy.
    unsure_synonym: float = 0.01
    unsure_opposite: float = 0.0025
    confirmation: Confirmation = Confirmation()
    # With a verdict behind it, a lower score is enough for `antonyms`.
    sure_opposite: float = 0.1

    def choose(self, found: Candidates, counts: CountStages) -> Array:
        """Return the nearest and the most contrasted pairs of common words, by the text alone."""
        words, seen = counts.pattern_counts.words, found.features
        is_word = np.array([not any(map(str.isdigit, w)) and len(w.encode()) > 1 for w in words])
        is_word[counts.function_rows] = False
        is_plain = is_word & ~counts.is_name
        ranks = np.sqrt(np.cumsum(is_plain)[found.pairs].prod(axis=0))
        interest = seen["closeness_least"] + seen["closeness_most"]
        interest += (
            self.contrast_interest * seen["strength"] ** 2 + self.affix_interest * seen["negated"]
        )
        interest *= is_word[found.pairs].all(axis=0) & is_plain[found.pairs].any(axis=0)
        # A judge takes a word's derivations and compounds for its synonyms.
        is_kin = Morphology(words).are_derivations(found.pairs) | compound_and_part(
            words, found.pairs
        )
        interest *= ~is_kin | (seen["contrast"] + seen["negated"] > 0)
        chosen = best_first(interest / (ranks + self.rank_offset) ** 2, self.pairs)
        return np.sort(
            chosen[(interest > 0)[chosen] & np.any(self._unsure(found, counts), 0)[chosen]]
        )

    def _unsure(self, found: Candidates, counts: CountStages) -> tuple[Array, Array]:
        """Return which pairs may be synonyms, and which opposites, enough to be read."""
        alike, opposed = (found.probabilities(n, counts.runner) for n in ("synonyms", "opposites"))
        are_nearest = found.features["closeness_least"] == 1
        return (
            (alike > self.unsure_synonym) | are_nearest,
            opposed > self.unsure_opposite,
        )

    def described(
        self, found: Candidates, counts: CountStages, rows: Array, pieces: Array
    ) -> tuple[Array, Array, Candidates]:
        """Return the chosen candidates' indices, the answers, and their features.

        The answers are (2 orders, pairs, labels). An order that was not read repeats the other.
        `rows` and `pieces` are what the judge itself has of each word.
        """
        scorer, chosen = self.scorer(counts), self.choose(found, counts)
        pairs = np.array(counts.spellings, object)[found.pairs[:, chosen]]
        answers = np.array([scorer.read(pairs)] * 2)
        alike, opposed = (is_unsure[chosen] for is_unsure in self._unsure(found, counts))
        twice = (alike & (answers[0, :, 0] > _ENTAILED)) | (opposed & (answers[0, :, 2] > _DENIED))
        answers[1, twice] = scorer.read(pairs[::-1, twice])
        judged = judged_pairs(found, chosen, answers, counts.runner)
        judged.add("read_twice", twice)
        add_word_cosines(judged, rows, pieces, counts.runner)
        return chosen, answers, judged

    def scorer(self, counts: CountStages) -> CachedNliScorer:
        """Return the judge's model, which one build opens once."""
        if self.source not in counts.opened:
            where = counts.language, counts.reading.held.path, counts.runner
            counts.opened[self.source] = CachedNliScorer(self.source, *where)
        return counts.opened[self.source]

    def judge(self, found: Candidates, counts: CountStages) -> Candidates:
        """Return the candidates with verdicts, and with the rankers' probabilities revised."""
        rows, pieces = self.scorer(counts).word_rows(counts.spellings)
        chosen, answers, judged = self.described(found, counts, rows, pieces)
        scorer = counts.opened.pop(self.source)
        ranked = {name: values.copy() for name, values in found.ranked.items()}
        for name, values in ranked.items():
            values[chosen] = shipped_ranker(__package__, name).probabilities(
                judged.features, counts.runner
            )
        odds = np.full((2, 2, found.pairs.shape[1]), np.nan, np.float32)
        for label, values in zip((0, 2), odds, strict=True):
            values[:, chosen] = log_odds(
                answers[..., label], np.delete(answers, label, 2).sum(axis=2)
            )
        twice = np.zeros(found.pairs.shape[1], bool)
        confirmed = np.zeros(len(twice), np.float32)
        twice[chosen] = judged.features["read_twice"] > 0
        confirmed[chosen] = self.confirmation.confirmed(
            judged, ranked["synonyms"][chosen], counts, scorer
        )
        # The pieces of a word that the judge lacks say little of it.
        rows = rows * inverse(pieces[:, None]) ** 0.5
        return replace(
            found, ranked=ranked, nli_logits=NliLogits(odds[0], odds[1], twice, confirmed, rows)
        )


class Confirmed(Relation):
    """The synonyms that the judge confirms, with how sure that is."""

    name = "confirmed"
    version = 2

    def score(self, found: Candidates, counts: CountStages) -> sparse.csr_array:
        assert found.nli_logits
        return found.table(found.nli_logits.confirmed)


class Entails(Relation):
    """The judge's probability for each pair that it read, with the premise as the row."""

    name = "entails"
    version = 2

    def score(self, found: Candidates, counts: CountStages) -> sparse.csr_array:
        assert found.nli_logits
        odds = getattr(found.nli_logits, self.name)
        was_read = np.array([np.isfinite(odds[0]), found.nli_logits.read_twice])
        values = np.maximum(special.expit(odds[was_read]), _LEAST_STORED)
        places = found.pairs[was_read], found.pairs[::-1][was_read]
        return sparse.csr_array((values, places), (found.words,) * 2)


class Contradicts(Entails):
    name = "contradicts"
