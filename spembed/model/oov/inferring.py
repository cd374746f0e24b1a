"""A model that answers for any word."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from spembed.arrays import Array, inverse, slices, unit_rows
from spembed.errors import UnknownWordError, shown
from spembed.model.oov.estimators import ContextEstimator, PriorEstimator, SpellingEstimator
from spembed.model.privacy import LOCAL
from spembed.model.scorers import Mixture, Model, Scorer, WordModel
from spembed.numeric.spaces import Matrix, as_dense, unit
from spembed.progress import log

MAX_CHARACTERS = 200
SENTENCE_WEIGHT, PRIOR_WEIGHT, PHRASE_WEIGHT = 1.0, 2.0, 1.0


class OovEstimators:
    """A model's estimators for unknown words, which are kept since fitting is slow."""

    def __init__(self, model: Model) -> None:
        self._model, saved = model, model.saved
        self._sentences = ContextEstimator(model) if saved and saved.files.has("uses") else None
        sources = saved.settings["prior"] if saved else []
        self._priors = [
            PriorEstimator(model, n, name) for n, name in enumerate(sources) if name != LOCAL
        ]
        if LOCAL in sources:
            log.info("Inferring without a prior that was a local file, whose path is not kept.")

    @cached_property
    def _spelling(self) -> SpellingEstimator:
        return SpellingEstimator(self._model)

    def similar_words(self, words: Sequence[str]) -> sparse.csr_array:
        """Weights on known words: those that spell like a word, or that a phrase is made of."""
        parts = [
            (at, part)
            for at, word in enumerate(words)
            for part in word.replace("_", " ").split() or [word]
        ]
        owners, names = zip(*parts, strict=True)
        rows = np.array([-1 if row is None else row for row in map(self._model.lookup.find, names)])
        known, shape = np.flatnonzero(rows >= 0), (len(names), len(self._model.words))
        weights = sparse.diags_array(rows < 0, dtype=np.float32) @ self._spelling.weights(names)
        weights += sparse.csr_array(
            (np.full(len(known), PHRASE_WEIGHT), (known, rows[known])), shape
        )
        shares = inverse(np.bincount(owners))[list(owners)]
        return (sparse.csr_array((shares, (owners, np.arange(len(names))))) @ weights).tocsr()

    def vectors(self, typed: Sequence[str]) -> Matrix:
        """Return each word's summed guesses, which are zero if there is none."""
        words = list(map(self._model.lookup.fold, typed))
        vectors = self._model.space.combine(self.similar_words(words))
        if self._sentences:
            vectors += SENTENCE_WEIGHT * self._sentences.guesses(words)
        for prior in self._priors:
            vectors += PRIOR_WEIGHT / len(self._priors) * prior.guesses(typed)
        return vectors


def estimators_of(model: Model) -> OovEstimators:
    if OovEstimators not in model.helpers:
        model.helpers[OovEstimators] = OovEstimators(model)
    return model.helpers[OovEstimators]


def can_infer(word: object) -> bool:
    return isinstance(word, str) and len(word) <= MAX_CHARACTERS and any(map(str.isalnum, word))


def inferred_rows(model: Model, words: Sequence[str]) -> Matrix:
    """Unit rows for some unknown words, and zeros where nothing can be inferred."""
    usable = [word if can_infer(word) else "" for word in words]
    parts = [estimators_of(model).vectors(usable[part]) for part in slices(len(words), 4096)]
    rows = (
        unit(sparse.vstack(parts, "csr"))
        if model.space.axes_are_words
        else unit_rows(np.vstack(parts))
    )
    return sparse.diags_array(list(map(bool, usable)), dtype=np.float32) @ rows


class InferringModel(WordModel):
    """Holds what it has inferred, so each request makes its own."""

    def __init__(self, model: Model, expected: Iterable[str]) -> None:
        self.model, self.space = model, model.space
        self.words, self.lookup = model.words, model.lookup
        self.inferred: dict[str, Matrix] = {}
        if unknown := [w for w in dict.fromkeys(filter(can_infer, expected)) if not model.has(w)]:
            rows = inferred_rows(model, unknown)
            self.inferred = {
                unknown[at]: rows[[at]] for at in np.flatnonzero(abs(rows).sum(axis=1))
            }

    def has(self, word: object) -> bool:
        return self.model.has(word) or word in self.inferred

    def _vector(self, word: str) -> Array:
        if word in self.inferred:
            return as_dense(self.inferred[word])[0]
        if self.model.has(word):
            return self.model.vectors([word])[0]
        cause = "it is spelt like no known word, and the text has no use of it. Check the spelling"
        if not can_infer(word):
            cause = f"give a word or phrase of up to {MAX_CHARACTERS} letters and digits"
        raise UnknownWordError(f"No vector can be inferred for {shown(word)}: {cause}.")

    def vectors(self, words: Iterable[str]) -> Array:
        return np.array(list(map(self._vector, words)), np.float32).reshape(-1, self.space.shape[1])

    def cosines(self, pairs: Sequence[tuple[str, str]]) -> Array:
        return np.array([np.dot(*self.vectors(pair)) for pair in pairs], np.float32)

    def unlisted(self, word: str) -> Array:
        return self.model.unlisted(word)


def inferring(model: Scorer, words: Iterable[str]) -> Scorer:
    """The model, with vectors for those of the words that it lacks."""
    if isinstance(model, Mixture):
        listed = list(words)
        return Mixture(inferring(model.ours, listed), inferring(model.other, listed), model.gamma)
    assert isinstance(model, Model)
    return InferringModel(model, words)
