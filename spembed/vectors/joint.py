"""The joint model: a weighted mean of two models' cosines."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from spembed.arrays import Array
from spembed.settings import check_number
from spembed.vectors.model import Vectors
from spembed.vectors.queries import Query, Similarities

DEFAULT_GAMMA = 0.8


class JointModel(Similarities):
    """gamma * cos(ours) + (1 - gamma) * cos(other). A model that lacks a word adds 0."""

    def __init__(self, ours: Vectors, other: Vectors, gamma: float = DEFAULT_GAMMA) -> None:
        self.gamma = check_number("gamma", gamma, 0, 1)
        self._ours, self._other = ours, other
        self.index_to_key, self._lookup = ours.index_to_key, ours._lookup

    def __contains__(self, word: object) -> bool:
        return word in self._ours or word in self._other

    def _cosines(self, pairs: Sequence[tuple[str, str]]) -> Array:
        for word in (word for pair in pairs for word in pair if word not in self):
            self._lookup.row(word)  # Raises, with close spellings.
        ours, other = (model._cosines_or_zero(pairs) for model in (self._ours, self._other))
        return self.gamma * ours + (1 - self.gamma) * other

    @cached_property
    def _other_rows(self) -> Array:
        rows = map(self._other._lookup.find, self.index_to_key)
        return np.array([-1 if row is None else row for row in rows])

    def _scores(self, queries: Sequence[Query]) -> Array:
        known = [[entry for entry in query if entry[0] in self._other] for query in queries]
        other = self._other._scores(known)[:, self._other_rows] * (self._other_rows >= 0)
        return self.gamma * self._ours._scores(queries) + (1 - self.gamma) * other
