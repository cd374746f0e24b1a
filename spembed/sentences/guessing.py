"""A prior's knowledge of a text in which the table knows no word, such as one rare term."""

from functools import cached_property
from threading import Lock

import numpy as np

from spembed.arrays import Array, unit_rows
from spembed.model.model import Model
from spembed.model.oov.inferring import Inferrer
from spembed.numeric.regression import mapped, ridge_map
from spembed.runner import Runner

_FITTED_WORDS, _RIDGE = 8000, 0.02


class PriorGuesser:
    """Infers a text's vector as a word's, and carries it into a table's space by a regression."""

    def __init__(self, model: Model, table: Array) -> None:
        self._model, self._table, self._lock = model, table, Lock()

    @cached_property
    def _inferrer(self) -> Inferrer:
        return Inferrer(self._model)

    @cached_property
    def _map(self) -> Array:
        rows = np.arange(min(len(self._model.words), _FITTED_WORDS))
        words = unit_rows(self._table[rows])
        return ridge_map(self._model.space.rows(rows), words, _RIDGE, Runner.create())

    def __call__(self, texts: list[str]) -> Array:
        """Return a unit row for each text that the prior knows, and zeros for the others."""
        names = [" ".join(text.split()).strip(".?!") for text in texts]
        guesses = np.zeros((len(texts), self._table.shape[1]), np.float32)
        with self._lock:
            scorer = self._inferrer.known_to_prior(names)
            if known := [at for at, name in enumerate(names) if scorer.has(name)]:
                guesses[known] = mapped(scorer.vectors(names[at] for at in known), self._map)
        return unit_rows(guesses)
