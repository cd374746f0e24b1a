"""Which pairs a judge reads, and how its verdicts change what is known of them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import sparse, special

from spembed.arrays import Array, best_first, inverse
from spembed.components import Component
from spembed.counting.stages import CountStages
from spembed.embedding.judge.entailment import LABELS, EntailmentModel, questions
from spembed.embedding.judge.features import add_word_cosines, judged_pairs, log_odds
from spembed.embedding.relations.candidates import Candidates, NliLogits
from spembed.embedding.relations.relation import Relation
from spembed.embedding.relations.synonyms import compound_and_part
from spembed.model.hub import Checkpoint
from spembed.numeric.ranker import shipped_ranker
from spembed.numeric.svd import whitened
from spembed.storage.answers import AnswerCache
from spembed.text.derivation import Morphology

JUDGE_FIX = (
    "Give --judge the hub name or folder of an entailment model for the text's language, such as "
    "cross-encoder/nli-deberta-v3-xsmall for English."
)
_LEAST_STORED, _WHITENING = 1e-4, 0.3


class CachedNliScorer:
    """Answers from the workspace's cache. The model is loaded only for new questions."""

    def __init__(self, source: str, counts: CountStages) -> None:
        self._checkpoint = Checkpoint(
            source, "judge", "prior", JUDGE_FIX, device=counts.runner.device
        )
        self._counts, self.identity, key = (
            counts,
            self._checkpoint.identity,
            self._checkpoint.answers_key,
        )
        caches = [*key, counts.language.code], key
        self._verdicts, self._rows = (AnswerCache(counts.reading.held.path, one) for one in caches)

    @cached_property
    def _model(self) -> EntailmentModel:
        self._counts.runner.require(self._checkpoint.memory, f"the judge {self._checkpoint.source}")
        return EntailmentModel(self._checkpoint, self._counts.language)

    def check(self) -> None:
        """Try the model, unless it has served this workspace in this language."""
        if not self._verdicts:
            _ = self._model

    def read(self, pairs: Array, *, again: bool = False) -> Array:
        """Return the (2 orders, pairs, labels) probabilities for pairs: (2, n) of rows."""
        if not pairs.size:
            return np.empty((2, 0, len(LABELS)), np.float32)
        first, second = np.array(self._counts.spellings, object)[pairs]
        both = [*zip(first, second, strict=True), *zip(second, first, strict=True)]

        def ask(new: list[str]) -> Iterator[tuple[Array, Array]]:
            return self._model.answer(new, self._counts.runner)

        asked = questions(both, self._counts.language, again=again)
        return (
            self._verdicts.answers(asked, ask)
            .astype(np.float32)
            .reshape(2, len(first), len(LABELS))
        )

    @cached_property
    def word_rows(self) -> tuple[Array, Array]:
        """The judge's own vector for each word, whitened, and the number of the word's pieces."""
        rows = self._rows.answers(self._counts.spellings, lambda new: self._model.word_rows(new))
        vectors, pieces = rows[:, :-1].astype(np.float32), rows[:, -1].astype(np.float32)
        return whitened(vectors, _WHITENING, self._counts.runner), pieces


class Judge(Component):
    """The entailment model `source` reads so many of the candidate pairs, in both orders."""

    name = "judge"
    source: str = ""
    pairs: int = 40_000
    # A pair's priority falls with the square of its words' rank plus this.
    rank_offset: int = 500
    # What a full contrast and a negating affix add to a pair's interest. A first neighbour adds 1.
    contrast_interest: float = 4.0
    affix_interest: float = 20.0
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
        return np.sort(chosen[interest[chosen] > 0])

    def described(
        self, found: Candidates, counts: CountStages, scorer: CachedNliScorer
    ) -> tuple[Array, Array, Candidates]:
        """Return the chosen candidates' indices, the answers, and their features."""
        answers = scorer.read(found.pairs[:, (chosen := self.choose(found, counts))])
        judged = judged_pairs(found, chosen, answers, counts.runner)
        add_word_cosines(judged, *scorer.word_rows, counts.runner)
        return chosen, answers, judged

    def _confirmed(
        self, judged: Candidates, probabilities: Array, scorer: CachedNliScorer
    ) -> Array:
        """Return which judged pairs are confirmed as synonyms.

        The ranker only helps, since WordNet lacks many of a field's synonyms.
        """
        seen = judged.features
        is_likely = (seen["entails_least"] > self.least_odds) & (
            seen["entails_mean"] > self.mean_odds
        )
        is_likely &= (
            probabilities + self.nearest_bonus * seen["closeness_least"] >= self.least_support
        )
        is_likely &= (seen["negated"] == 0) & (seen["unjudged_opposites"] < 0.15)
        # The judge passes `cyclist` for `bicycle`, which the text puts in other places.
        usage = (seen["window_cosine"] + seen["dependency_cosine"]) / 2
        is_likely &= (usage >= self.least_usage) | (probabilities >= self.sure_synonym)
        is_likely &= seen["cosine"] >= self.least_cosine
        # It also passes `nmol` for `pmol`, and `perinatal` for `postnatal`.
        look_unlike = seen["shared_start"] + seen["shared_end"] < 0.5
        is_likely &= look_unlike | (seen["entails_least"] > self.look_alike_odds)
        again = scorer.read(judged.pairs[:, is_likely], again=True)
        is_likely[is_likely] = log_odds(again[..., 0], again[..., 1:].sum(axis=2)).mean(axis=0) > 0
        return is_likely

    def judge(self, found: Candidates, counts: CountStages) -> Candidates:
        """Return the candidates with verdicts, and with the rankers' probabilities revised."""
        scorer = counts.opened.pop(self.source, None) or CachedNliScorer(self.source, counts)
        chosen, answers, judged = self.described(found, counts, scorer)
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
        confirmed = np.zeros(found.pairs.shape[1], bool)
        confirmed[chosen] = self._confirmed(judged, ranked["synonyms"][chosen], scorer)
        rows, pieces = scorer.word_rows
        # The pieces of a word that the judge lacks say little of it.
        rows = rows * inverse(pieces[:, None]) ** 0.5
        return replace(
            found, ranked=ranked, nli_logits=NliLogits(odds[0], odds[1], confirmed, rows)
        )


class Confirmed(Relation):
    """The synonyms that the judge confirms."""

    name = "confirmed"

    def score(self, found: Candidates, counts: CountStages) -> sparse.csr_array:
        assert found.nli_logits
        return found.table(found.nli_logits.confirmed.astype(np.float32))


class Entails(Relation):
    """The judge's probability for each pair that it read, with the premise as the row."""

    name = "entails"

    def score(self, found: Candidates, counts: CountStages) -> sparse.csr_array:
        odds = getattr(found.nli_logits, self.name)
        pairs, odds = (array[:, np.isfinite(odds[0])] for array in (found.pairs, odds))
        values = np.maximum(special.expit(odds), _LEAST_STORED).ravel()
        return sparse.csr_array((values, (pairs.ravel(), pairs[::-1].ravel())), (found.words,) * 2)


class Contradicts(Entails):
    name = "contradicts"
