"""The questions that are put to a judge, and its cached answers."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from spembed.arrays import Array, inverse
from spembed.embedding.judge.entailment import LABELS, SEPARATOR, EntailmentModel, questions
from spembed.embedding.judge.features import log_odds
from spembed.model.hub import Checkpoint
from spembed.numeric.svd import whitened
from spembed.patterns.languages import Language
from spembed.runner import Runner
from spembed.storage.answers import AnswerCache

JUDGE_FIX = (
    "Give --judge the hub name or folder of an entailment model for the text's language, such as "
    "cross-encoder/nli-deberta-v3-xsmall for English."
)
_WHITENING = 0.3
# What stands before a use of a word, and after it.
Snippet = tuple[str, str]


def entailment_odds(answers: Array) -> Array:
    return log_odds(answers[..., 0], answers[..., 1:].sum(axis=-1))


class CachedNliScorer:
    """Answers from a workspace's cache. The model is loaded only for new questions."""

    def __init__(
        self,
        source: str,
        language: Language,
        workspace: Path | None,
        runner: Runner,
        *,
        offline: bool = False,
    ) -> None:
        self._checkpoint = Checkpoint(source, "judge", "prior", JUDGE_FIX, offline, runner.device)
        self._language, self._runner = language, runner
        self.identity, key = self._checkpoint.identity, self._checkpoint.answers_key
        self._verdicts = AnswerCache(workspace, [*key, language.code])
        self._rows = AnswerCache(workspace, key)

    @cached_property
    def _model(self) -> EntailmentModel:
        self._runner.require(self._checkpoint.memory, f"the judge {self._checkpoint.source}")
        return EntailmentModel(self._checkpoint, self._language)

    def check(self) -> None:
        """Try the model, unless it has served this workspace in this language."""
        if not self._verdicts:
            _ = self._model

    def _answers(self, asked: list[str]) -> Array:
        def ask(new: list[str]) -> Iterator[tuple[Array, Array]]:
            return self._model.answer(new, self._runner)

        if not asked:
            return np.empty((0, len(LABELS)), np.float32)
        return self._verdicts.answers(asked, ask).astype(np.float32)

    def read(self, pairs: Array, *, again: bool = False) -> Array:
        """Return each label's probability for pairs: (2, n) of words, the premise first."""
        return self._answers(questions(zip(*pairs, strict=True), self._language, again=again))

    def substitution(self, trials: Sequence[tuple[str, str, Sequence[Snippet]]]) -> Array:
        """Return how well a second word stands in a first one's snippets, as log odds.

        They are those of entailment in the less sure order, averaged over the snippets.
        """
        owners, asked = [], []
        for number, (word, other, snippets) in enumerate(trials):
            for before, after in snippets:
                texts = [" ".join(f"{before}{one}{after}".split()) for one in (word, other)]
                asked += [SEPARATOR.join(texts), SEPARATOR.join(texts[::-1])]
                owners.append(number)
        odds = entailment_odds(self._answers(asked)).reshape(-1, 2).min(axis=1)
        sums, sizes = (np.bincount(np.array(owners, int), w, len(trials)) for w in (odds, None))
        return sums * inverse(sizes)

    def word_rows(self, words: Sequence[str]) -> tuple[Array, Array]:
        """Return the judge's own vector for each word, whitened, and its number of pieces."""
        rows = self._rows.answers(words, lambda new: self._model.word_rows(new))
        vectors, pieces = rows[:, :-1].astype(np.float32), rows[:, -1].astype(np.float32)
        return whitened(vectors, _WHITENING, self._runner), pieces
