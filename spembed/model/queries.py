"""The questions that users can put to any model, a joint one too."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np

from spembed.errors import SpembedError
from spembed.model.interpolation import Scorer
from spembed.model.listing import similar_words
from spembed.model.model import Model

Words: TypeAlias = str | Iterable[str]


def word_list(words: Words | None) -> list[str]:
    return [words] if isinstance(words, str) else [] if words is None else list(words)


def _weighed(given: Any, weight: float) -> list[tuple[Any, float]]:
    if isinstance(given, np.ndarray) and given.ndim == 1 and given.dtype.kind == "f":
        return [(given, weight)]
    terms: list[Any] = word_list(given)
    return [term if isinstance(term, tuple) else (term, weight) for term in terms]


class Similarities(ABC):
    def __init__(self, model: Model) -> None:
        self._model, self.index_to_key = model, model.words

    @abstractmethod
    def _scorer(self, words: Iterable[str], *, infer: bool | None) -> Scorer:
        """Return what answers for some words. With `infer`, unknown ones have vectors there."""

    def _sense(self, word: str, sense: Any) -> Any:
        raise SpembedError("A joint model has no senses. Ask one of its two models.")

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __iter__(self) -> Iterator[str]:
        return iter(self.index_to_key)

    def __contains__(self, word: object) -> bool:
        return self._scorer((), infer=False).has(word)

    def similarity(self, first: str, second: str, *, infer: bool | None = None) -> float:
        """Return the cosine between two words.

        Parameters
        ----------
        first, second
            The words, in any of their forms.
        infer
            Whether to guess a vector for a word that has none. By default, a prior's knowledge
            of the word serves.

        Returns
        -------
        float
            From -1 to 1. Higher is more alike.

        Examples
        --------
        >>> vectors.similarity("freedom", "liberty") > vectors.similarity("freedom", "wheat")
        True
        """
        scorer = self._scorer([first, second], infer=infer)
        return float(np.clip(scorer.cosines([(first, second)])[0], -1, 1))

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        *,
        infer: bool | None = None,
        unfiltered: bool = False,
        sense: Any = None,
    ) -> Any:
        """Return the words nearest to the sum of the positive words less the negative ones.

        One word's list has only words that could stand in its place.

        Parameters
        ----------
        positive, negative
            A word or a list of them. As in gensim, each may also be a vector, or a pair of a word
            and its weight.
        topn
            How many words at most, or None for the cosine of every word.
        infer
            Whether to guess a vector for a word that has none. By default, a prior's knowledge
            of the word serves.
        unfiltered
            Whether to list other parts of speech, derivations and function words too.
        sense
            One sense of a single word, as for `Vectors.uses`.

        Returns
        -------
        list of (str, float), or numpy.ndarray
            The words and their cosines, nearest first. With `topn=None`, an array in the order
            of `index_to_key`.

        Examples
        --------
        >>> "liberty" in dict(vectors.most_similar("freedom"))
        True
        """
        terms = _weighed(positive, 1.0) + _weighed(negative, -1.0)
        if not terms:
            raise SpembedError("most_similar got no word. Give a positive or a negative one.")
        words = [word for word, _ in terms if isinstance(word, str)]
        is_one_word = len(words) == len(terms) == 1 and terms[0][1] > 0
        if sense is not None:
            if not is_one_word or topn is None:
                raise SpembedError("A sense is that of one word. Give one word, and a topn.")
            return self._sense(words[0], sense).similar(words[0], topn)
        scores = self._scorer(words, infer=infer).scores([terms])[0]
        if topn is None:
            return scores
        return similar_words(
            self._model, scores, words, topn, is_one_word=is_one_word, unfiltered=unfiltered
        )

    def doesnt_match(self, words: Iterable[str]) -> str:
        """Return the word that is least like the others.

        Parameters
        ----------
        words
            Two words or more.

        Returns
        -------
        str
            The word with the lowest sum of cosines.

        Examples
        --------
        >>> vectors.doesnt_match(["france", "spain", "wheat"])
        'wheat'
        """
        listed = word_list(words)
        if len(listed) < 2:
            raise SpembedError(f"doesnt_match needs two words or more, and got {listed}.")
        pairs = [(first, second) for first in listed for second in listed]
        cosines = self._scorer(listed, infer=None).cosines(pairs)
        return listed[int(cosines.reshape(len(listed), -1).sum(axis=1).argmin())]


def model_of(public: Similarities) -> Model:
    """Return the internal model behind a `Vectors`, or the first one of a `JointModel`."""
    return public._model  # noqa: SLF001


def scorer_of(
    public: Similarities, words: Iterable[str] = (), *, infer: bool | None = None
) -> Scorer:
    """Return what answers for some words behind a `Vectors` or a `JointModel`."""
    return public._scorer(words, infer=infer)  # noqa: SLF001
