"""Each use's substitutes, from the language model or from a cache on disk."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from functools import cache, cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np

from spembed import progress
from spembed.arrays import Array, best_first, slices
from spembed.counting.lemmas.dictionary import lemmatizer
from spembed.errors import SpembedError
from spembed.senses.language_model import (
    CONTEXT_PIECES,
    MaskedModel,
    Query,
    check_precision,
    masked_checkpoint,
)
from spembed.senses.methods import SenseRecipe
from spembed.senses.uses import Use

# Words and their probabilities.
Substitutes: TypeAlias = dict[str, float]

CACHE_FILE = "spembed-substitutes.sqlite"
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

    @contextmanager
    def _cache(self) -> Iterator[sqlite3.Connection]:
        if self._folder:
            self._folder.mkdir(parents=True, exist_ok=True)
        location = self._folder / CACHE_FILE if self._folder else ":memory:"
        try:
            with closing(sqlite3.connect(location, timeout=60)) as database:
                database.execute(
                    "CREATE TABLE IF NOT EXISTS answers (question TEXT PRIMARY KEY, answer TEXT)"
                )
                yield database
        except (sqlite3.Error, json.JSONDecodeError) as error:
            raise SpembedError(
                f"The cache of substitutes, {location}, cannot be used ({error}). Free disk space "
                "if there is none, or else delete that file."
            ) from error

    def _lemmas(self, language: str) -> tuple[Array, Array]:
        """The lemma and the small letters of each of the model's words."""
        if language not in self._lemmatised:
            words = self._model.words
            self._lemmatised[language] = (
                np.array(list(map(_lemma_function(language), words))),
                np.char.lower(words),
            )
        return self._lemmatised[language]

    def _ask(
        self, word: str, uses: Sequence[Use], view: Sequence[Query], top: int, language: str
    ) -> list[Substitutes]:
        model, (lemmas, spellings) = self._model, self._lemmas(language)
        logits = model.logits(uses, view)
        logits[:, (lemmas == word) | (spellings == word)] = -np.inf
        answers = []
        for use, row in zip(uses, logits, strict=True):
            row[spellings == use.target.lower()] = -np.inf
            best = best_first(row, top)
            best = best[np.isfinite(row[best])]
            weights = np.exp(row[best] - row[best[0]])
            shares = (weights / weights.sum()).tolist()
            answers.append(
                {model.words[i]: float(f"{p:.5g}") for i, p in zip(best, shares, strict=True)}
            )
        return answers

    def _view(
        self, word: str, uses: Sequence[Use], view: Sequence[Query], top: int, language: str
    ) -> list[Substitutes]:
        asked = json.dumps([self._identity, word, [asdict(query) for query in view], top, language])
        questions = [
            hashlib.sha256(
                json.dumps([asked, use.before, use.target, use.after]).encode()
            ).hexdigest()
            for use in uses
        ]
        known: dict[str, Substitutes] = {}
        with self._cache() as database:
            for question in set(questions):
                for (answer,) in database.execute(
                    "SELECT answer FROM answers WHERE question = ?", [question]
                ):
                    known[question] = json.loads(answer)
            missing = {q: use for q, use in zip(questions, uses, strict=True) if q not in known}
            # Sentences of like length share a batch, and waste little on padding.
            order = sorted(missing, key=lambda question: len(missing[question].sentence))
            with progress.task(f"Asking {self.name}", len(order), "uses") as advance:
                for part in slices(len(order), _SAVE_EVERY):
                    answers = self._ask(
                        word, [missing[q] for q in order[part]], view, top, language
                    )
                    known.update(zip(order[part], answers, strict=True))
                    with database:
                        rows = [(question, json.dumps(known[question])) for question in order[part]]
                        database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?)", rows)
                    advance(len(answers))
        return [known[question] for question in questions]

    def substitutes(
        self, word: str, uses: Sequence[Use], recipe: SenseRecipe, language: str
    ) -> list[list[Substitutes]]:
        """For each of the recipe's views, each use's substitutes, lemmatised if it says so."""
        lemma = _lemma_function(language) if recipe.lemmas else str
        views = [self._view(word, uses, view, recipe.top, language) for view in recipe.views]
        return [[_pooled(answer, lemma) for answer in answers] for answers in views]


def _pooled(answer: Substitutes, lemma: Callable[[str], str]) -> Substitutes:
    pooled: Substitutes = {}
    for word, probability in answer.items():
        pooled[lemma(word)] = pooled.get(lemma(word), 0.0) + probability
    return pooled
