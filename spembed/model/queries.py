"""The questions that users can put to any model, a joint one too."""

from collections.abc import Iterable, Iterator
from typing import Generic, TypeAlias, TypeVar

import numpy as np

from spembed.errors import SpembedError
from spembed.model.scorers import Scorer

Words: TypeAlias = str | Iterable[str]
Behind = TypeVar("Behind", bound=Scorer, covariant=True)


def word_list(words: Words | None) -> list[str]:
    return [words] if isinstance(words, str) else [] if words is None else list(words)


class Similarities(Generic[Behind]):
    def __init__(self, model: Behind) -> None:
        self._model, self.index_to_key = model, model.words

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __iter__(self) -> Iterator[str]:
        return iter(self.index_to_key)

    def __contains__(self, word: object) -> bool:
        return self._model.has(word)

    def similarity(self, first: str, second: str) -> float:
        """The cosine between two words."""
        return float(np.clip(self._model.cosines([(first, second)])[0], -1, 1))

    def most_similar(
        self, positive: Words | None = None, negative: Words | None = None, topn: int = 10
    ) -> list[tuple[str, float]]:
        """The words nearest to the sum of the positive words less the negative ones."""
        terms = [(w, 1.0) for w in word_list(positive)] + [(w, -1.0) for w in word_list(negative)]
        if not terms:
            raise SpembedError("most_similar got no word. Give a positive or a negative one.")
        scores = self._model.scores([terms])[0]
        scores[self._model.rows(word for word, _ in terms)] = -np.inf
        return self._model.best(scores, topn)

    def doesnt_match(self, words: Iterable[str]) -> str:
        """The word that is least like the others."""
        listed = word_list(words)
        if len(listed) < 2:
            raise SpembedError(f"doesnt_match needs two words or more, and got {listed}.")
        cosines = self._model.cosines([(first, second) for first in listed for second in listed])
        return listed[int(cosines.reshape(len(listed), -1).sum(axis=1).argmin())]


def behind(face: Similarities[Behind]) -> Behind:
    """The package's way past a public object, whose own surface stays small."""
    return face._model  # noqa: SLF001
