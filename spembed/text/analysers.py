"""What search engines' analysers do to a language's words."""

from functools import cache
from importlib import resources
from threading import get_ident
from typing import Any

_OTHER_CODES = {"nb": "no", "nn": "no", "hbs": "sr"}


@cache
def common_words(language: str) -> frozenset[str]:
    """Return the words that any of many published stop lists has for a language."""
    import stopwordsiso

    codes = [_OTHER_CODES.get(language, language), *["hr"] * (language == "hbs")]
    return frozenset(stopwordsiso.stopwords(codes))


@cache
def stop_words(language: str) -> frozenset[str]:
    """Return the words that Lucene removes in a language. One that it lacks has English's."""
    lines = (resources.files("spembed.text") / "stop_words.txt").read_text("utf-8").splitlines()
    lists = dict(line.split(" ", 1) for line in lines)
    return frozenset(lists.get(_OTHER_CODES.get(language, language), lists["en"]).split())


@cache
def _stemmer(language: str, thread: int) -> Any:
    """Return a stemmer for one thread, since it keeps state, or None if the language has none."""
    import Stemmer

    try:
        return Stemmer.Stemmer((_OTHER_CODES | {"en": "porter"}).get(language, language))
    except KeyError:
        return None


def stems_of(words: list[str], language: str) -> list[str]:
    stemmer = _stemmer(language, get_ident())
    return stemmer.stemWords(words) if stemmer else words
