"""What search engines' analysers do to a language's words."""

from functools import cache

# Lucene's English analyser removes only these.
_ENGLISH = """a an and are as at be but by for if in into is it no not of on or such that the
their then there these they this to was will with"""
_OTHER_CODES = {"nb": "no", "nn": "no", "hbs": "sr"}


@cache
def common_words(language: str) -> frozenset[str]:
    """Return the words that any of many published stop lists has for a language."""
    import stopwordsiso

    codes = [_OTHER_CODES.get(language, language), *["hr"] * (language == "hbs")]
    return frozenset(stopwordsiso.stopwords(codes))


@cache
def stop_words(language: str) -> frozenset[str]:
    """Return the words that an analyser for a language may remove. An unknown one has English's."""
    return (language != "en" and common_words(language)) or frozenset(_ENGLISH.split())


def stems_of(words: list[str], language: str) -> list[str]:
    import Stemmer

    try:
        stemmer = Stemmer.Stemmer((_OTHER_CODES | {"en": "porter"}).get(language, language))
    except KeyError:
        return words
    return stemmer.stemWords(words)
