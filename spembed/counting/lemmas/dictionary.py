"""The lemmas that a dictionary proposes. The text has the last word on each: see `lemma_map`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spembed.patterns.languages import Language

_MOST_ADDED = 4
# A lemma this much rarer than its form may be the dictionary's slip, as `develope` is.
_UNATTESTED = 0.02


def lemmatizer(language: str | None) -> Callable[[str], str] | None:
    """Return simplemma for a language, or None if it lacks that language."""
    import simplemma

    if language is None:
        return None
    engine = simplemma.Lemmatizer(cache_max_size=0)
    try:
        engine.lemmatize("a", language)
    except ValueError:
        return None
    return lambda word: engine.lemmatize(word, language)


def is_known(form: str, language: str) -> bool:
    import simplemma

    return bool(form) and lemmatizer(language) is not None and simplemma.is_known(form, language)


def is_another_word(form: str, word: str, language: str) -> bool:
    """Return whether the dictionary has `form` under a lemma that is not `word`'s."""
    lemma = lemmatizer(language)
    return lemma is not None and is_known(form, language) and lemma(form) != lemma(word)


class Dictionary:
    """Proposes lemmas. `endings` pairs each regular ending with what the lemma has instead."""

    def __init__(
        self, language: str, corrections: Mapping[str, str], endings: Sequence[tuple[str, str]]
    ) -> None:
        self.language, self.corrections, self.endings = language, corrections, endings

    @cached_property
    def lemmatize(self) -> Callable[[str], str] | None:
        found = lemmatizer(self.language)
        return cache(found) if found else None

    @classmethod
    def of(cls, language: "Language") -> "Dictionary":
        return cls(language.code, dict(language.pairs("lemmas")), language.pairs("endings"))

    def form_test(self, lemma: str) -> Callable[[str], bool]:
        """Return a test of whether a spelling is a form of a lemma, where no text can decide."""

        def is_form(spelling: str) -> bool:
            form, proposed = spelling.lower(), self.propose(spelling, len, is_name=False)
            is_unlisted = self.lemmatize and ("'" in form or not is_known(form, self.language))
            return lemma in (form, proposed, *(self.regular_lemmas(form) if is_unlisted else ()))

        return is_form

    def listed(self, spellings: Iterable[str]) -> list[bool]:
        """Return which words the dictionary has.

        Finding the lemma of another takes five times as long.
        """
        from simplemma.strategies import DictionaryLookupStrategy

        look_up = DictionaryLookupStrategy().get_lemma
        return [look_up(spelling, self.language) is not None for spelling in spellings]

    def regular_lemmas(self, form: str) -> Iterator[str]:
        assert self.lemmatize
        for ending, replacement in self.endings:
            stem = form.removesuffix(ending)
            if stem != form and len(stem) > 1:
                # `stared` is no form of `star`, which doubles its last letter.
                if replacement or self.lemmatize(stem + stem[-1] + ending) != stem:
                    yield stem + replacement
                if not replacement and stem[-1] == stem[-2]:
                    yield stem[:-1]

    def propose(self, spelling: str, count_of: Callable[[str], int], *, is_name: bool) -> str:
        """Return a form's lemma in small letters. `count_of` says how often the text has a word."""
        form = spelling.lower()
        if not self.lemmatize or (not form.isalpha() and any(map(str.isdigit, form))):
            return form
        lemma = self.corrections.get(form) or self.lemmatize(spelling).lower()
        if lemma == form != spelling and not is_name:
            lemma = self.lemmatize(form).lower()
        # A spelled-out abbreviation is no lemma.
        if lemma in ("", form) or " " in lemma or len(lemma) > len(form) + _MOST_ADDED:
            return form
        least = _UNATTESTED * count_of(form)
        if count_of(lemma) >= least:
            return lemma
        return next((word for word in self.regular_lemmas(form) if count_of(word) >= least), lemma)
