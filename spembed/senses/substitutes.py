"""Each use's substitutes, from the language model or from a cache on disk."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np
from scipy import special

from spembed import progress
from spembed.arrays import Array, best_first, slices
from spembed.counting.lemmas.dictionary import lemmatizer
from spembed.senses.language_model import (
    CONTEXT_PIECES,
    MaskedModel,
    Query,
    check_precision,
    masked_checkpoint,
)
from spembed.senses.methods import SenseRecipe
from spembed.senses.uses import Use
from spembed.storage.answers import AnswerCache

# Words and their probabilities.
Substitutes: TypeAlias = dict[str, float]

_SUBSTITUTE = np.dtype([("word", "S60"), ("probability", "f4")])
# Uses asked between two saves, which is the most that an interrupted run loses.
_SAVE_EVERY = 100


@cache
def _lemma_function(language: str) -> Callable[[str], str]:
    lemmatize = lemmatizer(language)
    return cache(lambda word: lemmatize(word).lower()) if lemmatize else str.lower


class SubstituteSource:
    """Loads the model only when the cache lacks an answer."""

    def __init__(
        self,
        model: str,
        precision: str,
        folder: Path | None,
        *,
        offline: bool = False,
        device: str | None = None,
    ) -> None:
        check_precision(precision)
        self._checkpoint = masked_checkpoint(model, offline, device)
        self._lemmatised: dict[str, tuple[Array, Array]] = {}
        self.name, self.precision, self._folder = model, precision, folder

    @cached_property
    def _identity(self) -> list[object]:
        chosen = self._checkpoint.placement[1] if self.precision == "auto" else ""
        return [self._checkpoint.identity, self.precision, chosen, CONTEXT_PIECES]

    @cached_property
    def _model(self) -> MaskedModel:
        offline, device = self._checkpoint.offline, self._checkpoint.device
        return MaskedModel(self.name, self.precision, offline=offline, device=device)

    def _lemmas(self, language: str) -> tuple[Array, Array]:
        """Return the lemma and the small letters of each of the model's words."""
        if language not in self._lemmatised:
            words = self._model.words
            self._lemmatised[language] = (
                np.array(list(map(_lemma_function(language), words))),
                np.char.lower(words),
            )
        return self._lemmatised[language]

    def _ask(
        self, word: str, uses: Sequence[Use], view: Sequence[Query], top: int, language: str
    ) -> Array:
        """Return each use's best words and their probabilities, filled up with zeros."""
        model, (lemmas, spellings) = self._model, self._lemmas(language)
        logits, answers = model.logits(uses, view), np.zeros((len(uses), top), _SUBSTITUTE)
        logits[:, (lemmas == word) | (spellings == word)] = -np.inf
        for use, row, answer in zip(uses, logits, answers, strict=True):
            row[spellings == use.target.lower()] = -np.inf
            best = best_first(row, top)
            best = best[np.isfinite(row[best])]
            answer["word"][: len(best)] = [model.words[at].encode() for at in best]
            answer["probability"][: len(best)] = special.softmax(row[best])
        return answers

    def _view(
        self, word: str, uses: Sequence[Use], view: Sequence[Query], top: int, language: str
    ) -> list[Substitutes]:
        questions = [json.dumps([use.before, use.target, use.after]) for use in uses]

        def ask(new: list[str]) -> Iterator[tuple[Array, Array]]:
            # Sentences of like length share a batch, and waste little on padding.
            order = np.argsort(list(map(len, new)), kind="stable")
            batches = [order[part] for part in slices(len(new), _SAVE_EVERY)]
            sizes = list(map(len, batches))
            for batch in progress.track(batches, f"Asking {self.name}", sizes, "uses"):
                some = [Use(*json.loads(new[at])) for at in batch]
                yield batch, self._ask(word, some, view, top, language)

        known = AnswerCache(self._folder, [self._identity, word, view, top, language], _SUBSTITUTE)
        return [
            {name.decode("utf-8", "ignore"): probability for name, probability in answer if name}
            for answer in known.answers(questions, ask).tolist()
        ]

    def substitutes(
        self, word: str, uses: Sequence[Use], recipe: SenseRecipe, language: str
    ) -> list[list[Substitutes]]:
        """Return, for each of the recipe's views, each use's substitutes, lemmatised if it says
        so.
        """
        lemma = _lemma_function(language) if recipe.lemmas else str
        views = [self._view(word, uses, view, recipe.top, language) for view in recipe.views]
        return [[_pooled(answer, lemma) for answer in answers] for answers in views]


def _pooled(answer: Substitutes, lemma: Callable[[str], str]) -> Substitutes:
    pooled: Substitutes = {}
    for word, probability in answer.items():
        pooled[lemma(word)] = pooled.get(lemma(word), 0.0) + probability
    return pooled
