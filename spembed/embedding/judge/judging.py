"""Which pairs a judge reads, and what it says of them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from spembed.arrays import Array, best_first
from spembed.counting.stages import CountStages
from spembed.embedding.judge.entailment import LABELS, EntailmentModel, questions
from spembed.embedding.relations.candidates import Candidates
from spembed.model.hub import Checkpoint
from spembed.parts import Part
from spembed.storage.answers import AnswerCache
from spembed.text.derivation import Morphology

JUDGE_FIX = (
    "Give --judge the hub name or folder of an entailment model for the text's language, such as "
    "cross-encoder/nli-deberta-v3-xsmall for English."
)
_LEAST_STORED = 1e-4


@dataclass(frozen=True)
class Verdicts:
    """`chosen` indexes the candidates. The others are (2, n): for each pair, both its orders."""

    chosen: Array
    entails: Array
    contradicts: Array
    neutral: Array

    def tables(self, found: Candidates) -> dict[str, sparse.csr_array]:
        """Return the probabilities as a model saves them, with the premise as the row."""
        pairs = found.pairs[:, self.chosen]
        places = pairs.ravel(), pairs[::-1].ravel()
        values = {"entails": self.entails, "contradicts": [self.contradicts.mean(axis=0)] * 2}
        return {
            name: sparse.csr_array(
                (np.maximum(both, _LEAST_STORED).ravel(), places), (found.words,) * 2
            )
            for name, both in values.items()
        }


class Judge(Part):
    """The entailment model `source` reads so many of the candidate pairs, in both orders."""

    name = "judge"
    source: str = ""
    pairs: int = 40_000
    # A pair's priority falls with the square of its words' rank plus this.
    rank_offset: int = 500

    def choose(self, found: Candidates, counts: CountStages) -> Array:
        """Return the nearest and the most contrasted pairs of common words, by the text alone."""
        words, seen = counts.evidence.words, found.features
        is_word = np.array([len(w) > 1 and not any(map(str.isdigit, w)) for w in words])
        is_word[counts.function_rows] = False
        is_plain = is_word & ~counts.names()
        ranks = np.sqrt(np.cumsum(is_plain)[found.pairs].prod(axis=0))
        interest = seen["closeness_least"] + seen["closeness_most"] + 2 * seen["strength"]
        interest *= is_word[found.pairs].all(axis=0) & is_plain[found.pairs].any(axis=0)
        # A judge takes a word and its derivation for synonyms.
        interest *= ~Morphology(words).are_derivations(found.pairs) | (seen["contrast"] > 0)
        chosen = best_first(interest / (ranks + self.rank_offset) ** 2, self.pairs)
        return np.sort(chosen[interest[chosen] > 0])

    def verdicts(self, found: Candidates, counts: CountStages) -> Verdicts:
        chosen = self.choose(found, counts)
        first, second = np.array(counts.spellings, object)[found.pairs[:, chosen]]
        pairs = [*zip(first, second, strict=True), *zip(second, first, strict=True)]
        answers = self.answers(questions(pairs, counts.language), counts).reshape(
            2, -1, len(LABELS)
        )
        return Verdicts(chosen, answers[..., 0], answers[..., 2], answers[..., 1])

    def answers(self, asked: list[str], counts: CountStages) -> Array:
        """The model is loaded only for new questions."""
        checkpoint = Checkpoint(self.source, "judge", "prior", JUDGE_FIX)

        def ask(new: list[str]) -> Iterator[tuple[Array, Array]]:
            counts.runner.require(checkpoint.memory, f"the judge {self.source}")
            return EntailmentModel(checkpoint, counts.language).answer(new, counts.runner)

        known = AnswerCache(counts.reading.held.path, checkpoint.identity)
        return known.answers(asked, ask).astype(np.float32)
