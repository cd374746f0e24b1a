"""Tokens that point to a person, an account or a place, and so are no words of a model."""

import re

_ADDRESS = re.compile(
    r"[^\s@]@\w|://|^www\.|^@\w"
    r"|\w\.(com|org|edu|gov)(\.[a-z]{2})?(/|$)|\w\.[\w-]+\.(net|io|local|internal)(/|$)",
    re.IGNORECASE,
)
_LONG_CODE, _MANY_DIGITS, _LONG_RUN = 10, 6, 12
_RUN = re.compile(rf"[A-Za-z0-9]{{{_LONG_RUN},}}")
_INNER_DIGIT = re.compile(r"[A-Za-z][0-9]+[A-Za-z]")


def is_identifier(word: str) -> bool:
    """Return whether a word or phrase holds an e-mail address, a handle, a URL or a long code.

    A code has ten characters of which six are digits, or twelve letters and digits in a row with
    digits among the letters. `covid-19`, `h1n1` and `3-methylglutaryl` are words.
    """
    if word.isalpha():
        return False
    return any(
        _ADDRESS.search(token)
        or (len(token) >= _LONG_CODE and sum(map(str.isdigit, token)) >= _MANY_DIGITS)
        or any(map(_INNER_DIGIT.search, _RUN.findall(token)))
        for token in word.split()
    )
