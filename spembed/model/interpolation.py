"""A model whose cosines are a weighted mean of two others'."""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np

from spembed.arrays import Array
from spembed.errors import SpembedError
from spembed.model.model import Model, WordSum


class InterpolatedModel:
    """It scores gamma * cos(ours) + (1 - gamma) * cos(other), and lists our words."""

    def __init__(self, ours: Model, other: Model, gamma: float) -> None:
        self.ours, self.other, self.gamma = ours, other, gamma

    def has(self, word: object) -> bool:
        return self.ours.has(word) or self.other.has(word)

    def cosines(self, pairs: Sequence[tuple[str, str]]) -> Array:
        """Return each pair's similarity. A word that neither model has is refused."""
        self.ours.rows(word for pair in pairs for word in pair if not self.has(word))
        ours, other = (model.cosines_or_zero(pairs) for model in (self.ours, self.other))
        return self.gamma * ours + (1 - self.gamma) * other

    @cached_property
    def _other_rows(self) -> Array:
        rows = map(self.other.lookup.find, self.ours.words)
        return np.array([-1 if row is None else row for row in rows])

    def scores(self, sums: Sequence[WordSum]) -> Array:
        """Return the similarity of each sum to each of our words."""
        if any(isinstance(word, np.ndarray) for terms in sums for word, _ in terms):
            raise SpembedError("A joint model has two spaces, so it takes no vector. Give words.")
        self.ours.rows(str(word) for terms in sums for word, _ in terms if not self.has(word))
        ours, other = (
            model.scores([[term for term in terms if model.has(term[0])] for terms in sums])
            for model in (self.ours, self.other)
        )
        other = other[:, self._other_rows] * (self._other_rows >= 0)
        return self.gamma * ours + (1 - self.gamma) * other


Scorer: TypeAlias = Model | InterpolatedModel


def listed_model(scorer: Scorer) -> Model:
    """Return the model whose words a scorer lists."""
    return scorer.ours if isinstance(scorer, InterpolatedModel) else scorer
