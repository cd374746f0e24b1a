"""A model that answers for any word."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import compress

import numpy as np
from scipy import sparse

from spembed.arrays import inverse, slices, unit_rows
from spembed.counting.lemmas.dictionary import is_known, lemmatizer
from spembed.errors import UnknownWordError, shown
from spembed.model.listing import best_words
from spembed.model.model import Model
from spembed.model.oov.correction import INFLECTION, MISSPELLING, SpellingCorrector
from spembed.model.oov.estimators import ContextEstimator, PriorEstimator, SpellingEstimator
from spembed.model.privacy import LOCAL
from spembed.numeric.spaces import Matrix, unit
from spembed.progress import log
from spembed.text.tokens.segmenters import HAN_RUN

MAX_CHARACTERS, _RUN = 200, 3
_SOURCES = {
    "prior": "the prior",
    "sentences": "its few sentences",
    "words": "its words",
    "spelling": "its spelling",
}
SENTENCE_WEIGHT, PRIOR_WEIGHT, PHRASE_WEIGHT = 1.0, 2.0, 1.0


@dataclass(frozen=True)
class Inference:
    """What an inferred vector rests on.

    `basis` is "misspelling" or "inflection", or some of "prior", "sentences", "words" and
    "spelling" with commas between them. `known` has the known words that it draws on. A `weak`
    guess is as often wrong as right, however high its cosines are.
    """

    word: str
    basis: str
    weak: bool
    known: list[str]

    def __str__(self) -> str:
        if self.basis in (MISSPELLING, INFLECTION):
            kind = "a misspelling" if self.basis == MISSPELLING else "a form"
            return f"{shown(self.word)} is taken for {kind} of {shown(self.known[0])}."
        sources = " and ".join(_SOURCES[source] for source in self.basis.split(", "))
        like = f" ({', '.join(self.known)})" * bool(self.known)
        verb = "is a weak guess" if self.weak else "is inferred"
        return f"The vector of {shown(self.word)} {verb} from {sources}{like}."


class Inferrer:
    """A model's estimators for unknown words, which are kept since fitting is slow."""

    def __init__(self, model: Model) -> None:
        self.model, saved = model, model.saved
        self._corrected = lru_cache(1 << 16)(SpellingCorrector(model).of)
        self._sentences = ContextEstimator(model) if saved and saved.files.has("uses") else None
        sources = saved.settings["prior"] if saved else []
        self._priors = [
            PriorEstimator(model, n, name) for n, name in enumerate(sources) if name != LOCAL
        ]
        if LOCAL in sources:
            log.info("Inferring without a prior that was a local file, whose path is not kept.")

    @cached_property
    def _spelling(self) -> SpellingEstimator:
        return SpellingEstimator(self.model)

    @cached_property
    def _runs(self) -> set[str]:
        return set(_runs_of(" ".join(self.model.words)))

    def _parts(self, word: str) -> list[str]:
        lookup, chunks = self.model.lookup, word.replace("_", " ").split()
        if lookup.normaliser.tokenization.segmenter:
            chunks = [token for chunk in chunks for token in lookup.tokens(chunk)]
        return chunks or [word]

    def _row_for(self, word: str) -> int:
        row = self.model.lookup.find(word)
        return (self._corrected(word) or ("", -1))[1] if row is None else row

    def similar_words(self, words: Sequence[str]) -> sparse.csr_array:
        """Return weights on known words: those that spell like a word, or that a phrase is made
        of.
        """
        parts = [(at, part) for at, word in enumerate(words) for part in self._parts(word)]
        owners, names = zip(*parts, strict=True)
        rows = np.array(list(map(self._row_for, names)))
        known, shape = np.flatnonzero(rows >= 0), (len(names), len(self.model.words))
        weights = sparse.csr_array(
            (np.full(len(known), PHRASE_WEIGHT), (known, rows[known])), shape
        )
        if len(known) < len(rows):
            weights += sparse.diags_array(rows < 0, dtype=np.float32) @ self._spelling.weights(
                names
            )
        shares = inverse(np.bincount(owners))[list(owners)]
        return (sparse.csr_array((shares, (owners, np.arange(len(names))))) @ weights).tocsr()

    def _guesses(self, typed: Sequence[str]) -> Matrix:
        """Return each word's summed guesses, which are zero if there is none."""
        words = list(map(self.model.lookup.fold, typed))
        vectors = self.model.space.combine(self.similar_words(words))
        is_open = np.array([self._corrected(word) is None for word in words])
        if self._sentences and is_open.any():
            vectors += SENTENCE_WEIGHT * self._sentences.guesses(words) * is_open[:, None]
        for prior in self._priors if is_open.any() else ():
            vectors += PRIOR_WEIGHT / len(self._priors) * prior.guesses(typed)[0] * is_open[:, None]
        return vectors

    def rows(self, words: Sequence[str]) -> Matrix:
        """Return unit rows for some unknown words, and zeros where nothing can be inferred."""
        usable = [word if can_infer(word) else "" for word in words]
        parts = [self._guesses(usable[part]) for part in slices(len(words), 4096)]
        is_sparse = self.model.space.axes_are_words
        rows = unit(sparse.vstack(parts, "csr")) if is_sparse else unit_rows(np.vstack(parts))
        return sparse.diags_array(list(map(bool, usable)), dtype=np.float32) @ rows

    def _inferred(self, words: Iterable[str]) -> Iterator[tuple[str, Matrix]]:
        if unknown := [w for w in dict.fromkeys(filter(can_infer, words)) if not self.model.has(w)]:
            rows = self.rows(unknown)
            yield from ((unknown[at], rows[[at]]) for at in np.flatnonzero(abs(rows).sum(1)))

    def extended(self, words: Iterable[str]) -> Model:
        """Return the model with vectors for those of the words that it lacks."""
        return self.model.with_inferred(dict(self._inferred(words)), _refuse)

    def known_to_prior(self, words: Sequence[str]) -> Model:
        """Return the model with vectors for the real words among these, if a prior can spell them.

        A word is real if a prior or the dictionary knows it, if the text uses it, or if each run
        of three letters in it is in some word of the model, as those of a field's rare terms are.
        No slip of the keys gives Chinese characters, so those always count.
        """
        listed = list(dict.fromkeys(filter(can_infer, words)))
        is_spelt, is_familiar = np.zeros((2, len(listed)), bool)
        for prior in self._priors if listed else ():
            guesses, knows = prior.guesses(listed)
            is_spelt, is_familiar = is_spelt | guesses.any(axis=1), is_familiar | knows
        is_real = is_familiar | np.array(list(map(self._is_attested, listed)), bool)
        return self.model.with_inferred(dict(self._inferred(compress(listed, is_spelt & is_real))))

    def _is_attested(self, typed: str) -> bool:
        word = self.model.lookup.fold(typed)
        is_used = self._sentences and self._sentences.uses_of(word)
        if is_used or self._corrected(word) or HAN_RUN.fullmatch(word):
            return True
        language = self.model.require_saved("Inferring").record.language
        has_dictionary = lemmatizer(language) is not None
        return all(
            self.model.has(part)
            or (has_dictionary and is_known(part, language))
            or (len(part) > _RUN and self._runs.issuperset(_runs_of(part)))
            for part in self._parts(word)
        )

    def is_sure(self, typed: str) -> bool:
        """Return whether a word is a known one in another shape, or one that a prior knows."""
        if not can_infer(typed):
            return False
        is_corrected = self._corrected(self.model.lookup.fold(typed)) is not None
        return is_corrected or any(prior.guesses([typed])[1][0] for prior in self._priors)

    def account(self, typed: str) -> Inference:
        """Return what an unknown word's vector rests on. One that can have none is refused."""
        self.extended([typed]).vectors([typed])
        model, word = self.model, self.model.lookup.fold(typed)
        if known := self._corrected(word):
            return Inference(typed, known[0], False, [model.words[known[1]]])
        alike = [
            other
            for other, _ in best_words(model.words, self.similar_words([word]).toarray()[0], 3)
        ]
        is_phrase = all(map(model.has, self._parts(word)))
        sources = {
            "prior": any(prior.guesses([typed])[0].any() for prior in self._priors),
            "sentences": self._sentences and self._sentences.uses_of(word),
            "words" if is_phrase else "spelling": alike,
        }
        basis = ", ".join(name for name, is_used in sources.items() if is_used)
        return Inference(typed, basis, not self.is_sure(typed), alike)


def _runs_of(text: str) -> Iterator[str]:
    return (text[at : at + _RUN] for at in range(len(text) - _RUN + 1))


def can_infer(word: object) -> bool:
    return isinstance(word, str) and len(word) <= MAX_CHARACTERS and any(map(str.isalnum, word))


def _refuse(word: str) -> None:
    cause = "it is spelt like no known word, and the text has no use of it. Check the spelling"
    if not can_infer(word):
        cause = f"give a word or phrase of up to {MAX_CHARACTERS} letters and digits"
    raise UnknownWordError(f"No vector can be inferred for {shown(word)}: {cause}.")
