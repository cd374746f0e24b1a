"""The questions that users can put to any model, a joint one too."""

from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np

from spembed.errors import SpembedError
from spembed.model.scorers import Scorer

Words: TypeAlias = str | Iterable[str]
Wrapped = TypeVar("Wrapped", bound=Scorer, covariant=True)


def word_list(words: Words | None) -> list[str]:
    return [words] if isinstance(words, str) else [] if words is None else list(words)


def _weighed(given: Any, weight: float) -> list[tuple[Any, float]]:
    if isinstance(given, np.ndarray) and given.ndim == 1 and given.dtype.kind == "f":
        return [(given, weight)]
    terms: list[Any] = word_list(given)
    return [term if isinstance(term, tuple) else (term, weight) for term in terms]


def answering(model: Scorer, words: Iterable[str], *, infer: bool) -> Scorer:
    """With `infer`, the model with vectors for those of the words that it lacks."""
    if not infer:
        return model
    from spembed.model.oov.inferring import inferring

    return inferring(model, words)


class Similarities(Generic[Wrapped]):
    def __init__(self, model: Wrapped) -> None:
        self._model, self.index_to_key = model, model.words

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __iter__(self) -> Iterator[str]:
        return iter(self.index_to_key)

    def __contains__(self, word: object) -> bool:
        return self._model.has(word)

    def similarity(self, first: str, second: str, *, infer: bool = False) -> float:
        """The cosine between two words. With `infer`, a word without a vector gets one."""
        model = answering(self._model, [first, second], infer=infer)
        return float(np.clip(model.cosines([(first, second)])[0], -1, 1))

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        *,
        infer: bool = False,
    ) -> Any:
        """The words nearest to the sum of the positive words less the negative ones.

        As in gensim, a word may be a vector or a pair of a word and its weight, and with
        `topn=None` the answer is an array of every word's cosine.
        """
        terms = _weighed(positive, 1.0) + _weighed(negative, -1.0)
        if not terms:
            raise SpembedError("most_similar got no word. Give a positive or a negative one.")
        words = [word for word, _ in terms if isinstance(word, str)]
        model = answering(self._model, words, infer=infer)
        scores = model.scores([terms])[0]
        if topn is None:
            return scores
        scores[model.known_rows(words)] = -np.inf
        if words and len(terms) == 1 and terms[0][1] > 0:
            scores[model.unlisted(words[0])] = -np.inf
        return model.best(scores, topn)

    def doesnt_match(self, words: Iterable[str]) -> str:
        """The word that is least like the others."""
        listed = word_list(words)
        if len(listed) < 2:
            raise SpembedError(f"doesnt_match needs two words or more, and got {listed}.")
        cosines = self._model.cosines([(first, second) for first in listed for second in listed])
        return listed[int(cosines.reshape(len(listed), -1).sum(axis=1).argmin())]


def model_of(face: Similarities[Wrapped]) -> Wrapped:
    """The package's way past a public object, whose own surface stays small."""
    return face._model  # noqa: SLF001
