"""The questions that any model answers, a joint one too."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from spembed.arrays import Array, best_first
from spembed.errors import SpembedError
from spembed.settings import check_number
from spembed.vectors.lookup import Lookup

Words: TypeAlias = str | Iterable[str]
# Words to add up, each with its weight.
Query: TypeAlias = Sequence[tuple[str, float]]


def word_list(words: Words | None) -> list[str]:
    return [words] if isinstance(words, str) else list(words or ())


class Similarities(ABC):
    index_to_key: list[str]
    _lookup: Lookup

    @abstractmethod
    def _cosines(self, pairs: Sequence[tuple[str, str]]) -> Array:
        """The similarity of each pair of known words."""

    @abstractmethod
    def _scores(self, queries: Sequence[Query]) -> Array:
        """For each query, every row's similarity to it. Rows to leave out score -inf."""

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __iter__(self) -> Iterator[str]:
        return iter(self.index_to_key)

    def __contains__(self, word: object) -> bool:
        return self._lookup.find(word) is not None

    def similarity(self, first: str, second: str) -> float:
        """The cosine between two words."""
        return float(np.clip(self._cosines([(first, second)])[0], -1, 1))

    def most_similar(
        self, positive: Words | None = None, negative: Words | None = None, topn: int = 10
    ) -> list[tuple[str, float]]:
        """The words nearest to the sum of the positive words less the negative ones."""
        query = [(w, 1.0) for w in word_list(positive)] + [(w, -1.0) for w in word_list(negative)]
        if not query:
            raise SpembedError("most_similar got no word. Give a positive or a negative one.")
        scores = self._scores([query])[0]
        scores[[self._lookup.row(word) for word, _ in query]] = -np.inf
        return self._best(scores, topn)

    def _best(self, scores: Array, topn: int) -> list[tuple[str, float]]:
        best = best_first(scores, check_number("top", topn, 1, np.inf, whole=True))
        # A cosine of exactly 0 means that two sparse rows share nothing.
        best = best[np.isfinite(scores[best]) & (scores[best] != 0)]
        return [(self.index_to_key[row], min(1.0, float(scores[row]))) for row in best]

    def doesnt_match(self, words: Iterable[str]) -> str:
        """The word that is least like the others."""
        listed = word_list(words)
        if len(listed) < 2:
            raise SpembedError(f"doesnt_match needs two words or more, and got {listed}.")
        cosines = self._cosines([(first, second) for first in listed for second in listed])
        return listed[int(cosines.reshape(len(listed), -1).sum(axis=1).argmin())]
