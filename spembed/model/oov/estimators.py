"""Each estimator gives a guess at an unknown word's vector, which is longer the surer it is."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from spembed.arrays import Array, inverse, slices
from spembed.counting.surroundings import NO_ROW, OFFSETS, TAUGHT_ROWS
from spembed.errors import SpembedError
from spembed.model.model import Model
from spembed.model.priors.kinds import Prior, is_familiar, open_prior
from spembed.numeric.regression import mapped, ridge_map
from spembed.numeric.saving import load_numbers
from spembed.numeric.svd import principal_components
from spembed.progress import log
from spembed.runner import Runner

LETTERS, SPELT_ALIKE, SHARPNESS, LEAST_LIKENESS, COMPARED_WORDS = (3, 6), 8, 4, 0.1, 100_000
BESIDE_AXES, AROUND_AXES, USE_RIDGE, FIRST_TAUGHT = 48, 320, 0.3, 0.05


class SpellingEstimator:
    """The known words that share the most runs of letters."""

    def __init__(self, model: Model) -> None:
        self._size = len(model.words)
        self._runs = TfidfVectorizer(analyzer="char_wb", ngram_range=LETTERS, dtype=np.float32)
        self._known = self._runs.fit_transform(model.words[:COMPARED_WORDS]).T.tocsr()

    def weights(self, words: Sequence[str]) -> sparse.csr_array:
        """Return a row of weights on the known words for each word.

        They sum to the best likeness.
        """
        top, parts = min(SPELT_ALIKE, self._known.shape[1]), []
        for part in slices(len(words), 256):
            alike = (self._runs.transform(words[part]) @ self._known).toarray()
            rows = np.argpartition(-alike, top - 1)[:, :top]
            likeness = np.take_along_axis(alike, rows, 1)
            weights = (likeness * (likeness > LEAST_LIKENESS)) ** SHARPNESS
            weights *= (likeness.max(axis=1) * inverse(weights.sum(axis=1)))[:, None]
            arrays = weights.ravel(), rows.ravel(), top * np.arange(len(rows) + 1)
            parts.append(sparse.csr_array(arrays, shape=(len(rows), self._size)))
        return sparse.vstack(parts, format="csr")


class ContextEstimator:
    """A regression from the words around a few uses, as in Khodak and others (2018)."""

    def __init__(self, model: Model) -> None:
        files, self._model = model.require_saved("Inferring").files, model
        listed, size = files.load_strings("use_words"), len(model.words)
        self._owner_of = dict(zip(listed, range(size, size + len(listed)), strict=True))
        self._owners = files.indices("use_owners", (None,), 0, size + len(listed))
        self._uses = files.array("uses", (np.uint16,), (len(self._owners), len(OFFSETS)))

    @cached_property
    def _axes(self) -> Array:
        """With a last row of zeros, for the tokens that have none."""
        rows = principal_components(self._model.space.base[:NO_ROW], AROUND_AXES, Runner.create())
        return np.pad(rows - rows.mean(axis=0), [(0, 1), (0, 0)])

    def _described(self, owners: Array) -> Array:
        starts, stops = (np.searchsorted(self._owners, owners, side) for side in ("left", "right"))
        sizes = np.maximum(stops - starts, 0)
        words = np.repeat(np.arange(len(owners)), sizes)
        uses = self._uses[np.arange(len(words)) + (starts - np.cumsum(sizes) + sizes)[words]]
        uses, axes = np.minimum(uses, len(self._axes) - 1), self._axes

        def total(rows: Array, weights: Array) -> sparse.csr_array:
            places = np.repeat(words, rows.shape[1]), rows.ravel()
            shares = weights * inverse(sizes + 2)[words, None]
            return sparse.csr_array((shares.ravel(), places), (len(owners), len(axes)))

        beside = (uses[:, [OFFSETS.index(offset)]] for offset in (-1, 1))
        sides = [total(rows, np.ones_like(rows)) @ axes[:, :BESIDE_AXES] for rows in beside]
        # Common words say little of the topic.
        return np.hstack([*sides, total(uses, uses / (uses + np.float32(100))) @ axes])

    @cached_property
    def _map(self) -> Array:
        taught = min(TAUGHT_ROWS, len(self._model.words))
        rows = np.arange(int(FIRST_TAUGHT * taught), taught)
        return ridge_map(
            self._described(rows), self._model.space.rows(rows), USE_RIDGE, Runner.create()
        )

    def uses_of(self, word: str) -> int:
        """Return how many of a word's uses were kept."""
        return int(np.count_nonzero(self._owners == self._owner_of.get(word, -1)))

    def guesses(self, words: Sequence[str]) -> Array:
        owners = np.array([self._owner_of.get(word, -1) for word in words])
        guesses = np.zeros((len(words), self._model.space.shape[1]), np.float32)
        if (seen := owners >= 0).any():
            guesses[seen] = mapped(self._described(owners[seen]), self._map)
        return guesses


class PriorEstimator:
    """Nothing is downloaded here: a model's record may come from a stranger."""

    def __init__(self, model: Model, number: int, source: str) -> None:
        files, name = model.require_saved("Inferring").files, f"prior-{number}"
        self._map = load_numbers(files, name, (None, model.space.shape[1]))
        self._identity = files.load_record(name).get("identity") if files.has_record(name) else None
        self._prior: Prior | None = open_prior(
            source, Runner.create(), offline=True, known_as=self._identity
        )

    def guesses(self, words: Sequence[str]) -> tuple[Array, Array]:
        """Return the guesses, and whether the prior knows each word."""
        if prior := self._prior:
            try:
                rows = prior.rows(words).astype(np.float32)
                if rows.shape[1] != len(self._map) or self._identity not in (None, prior.identity):
                    raise SpembedError("It has changed since the build. Build again to use it.")
                guesses = mapped(rows[:, :-1], self._map) * (rows[:, -1:] > 0)
                return guesses, is_familiar(words, rows[:, -1])
            except SpembedError as error:
                log.warning("Inferring without the prior %s. %s", prior.source, error)
                self._prior = None
        return np.zeros((len(words), self._map.shape[1]), np.float32), np.zeros(len(words), bool)
