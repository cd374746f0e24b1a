"""Tell the field's own nouns and terms from the words that any text has, in any language."""

from functools import cache, cached_property

import numpy as np

from spembed.arrays import Array, unit_rows
from spembed.model.model import Model

_COMPARED_WORDS, _NEAREST, _TOPICAL_SHARE = slice(200, 4000), 10, 0.3
# The weight of a word that has no vector.
_USUAL = 0.1


class FieldWords:
    """A field's word has close company in its topic, and the class that such words favour."""

    def __init__(self, model: Model) -> None:
        self._model, self.weight = model, cache(self._weight)
        common = np.arange(len(model.words))[_COMPARED_WORDS]
        self._common = common[~model.is_name[common]]

    def _topicality(self, topics: Array, rows: Array) -> Array:
        cosines = topics[rows] @ topics[self._common].T * (rows[:, None] != self._common)
        return np.partition(cosines, -_NEAREST)[:, -_NEAREST:].mean(axis=1)

    @cached_property
    def _noun(self) -> Array:
        topics, classes = self._model.topics, self._model.classes
        assert topics is not None and classes is not None
        scores = self._topicality(topics, self._common)
        topical = self._common[scores >= np.quantile(scores, 1 - _TOPICAL_SHARE)]
        return unit_rows(
            (classes[topical].mean(axis=0) - classes[self._common].mean(axis=0))[None]
        )[0]

    def _weight(self, word: str) -> float:
        """Return how much a word is one of them, from 0 to 1."""
        model, row = self._model, self._model.lookup.find(word)
        if row is None or model.topics is None or model.classes is None:
            return _USUAL
        is_noun = np.clip(model.classes[row] @ self._noun, 0.1, 1)
        return float(is_noun * self._topicality(model.topics, np.array([row]))[0] ** 4)
