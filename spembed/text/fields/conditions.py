"""Conditions such as `year>=1946 and (party=Whig or party=Federalist)`. They are never run."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from spembed import spelling
from spembed.arrays import Array
from spembed.errors import SpembedError, shown

MAX_CONDITION_CHARACTERS, MAX_DEPTH = 2000, 50
_SIGN = r"\s*(<=|>=|!=|==|<|>|=)\s*"
_JOINER = r"\s*,\s*|(?:\s+|(?<=[)\"']))(?:and|or)(?:\s+|(?=\())"
_QUOTED = re.compile(r"""("[^"]*"|'[^']*')""")


@dataclass(frozen=True)
class Comparison:
    """`is_quoted` says that the value was written in quotes, and so is meant whole."""

    field: str
    sign: str
    value: str
    is_quoted: bool


class ConditionReader:
    """Reads one condition. `meeting` gives the documents that meet a comparison.

    A comma is an `and`, and `and` binds more tightly than `or`. Each of them belongs to the value,
    as in `title=War and Peace`, unless another comparison follows.
    """

    def __init__(
        self, text: str, fields: Sequence[str], meeting: Callable[[Comparison], Array]
    ) -> None:
        self._text, self._fields, self._meeting, self._at = text.strip(), fields, meeting, 0
        known = "".join(f"{re.escape(name)}(?::[\\w-]+)*|" for name in sorted(fields, reverse=True))
        field = rf"""({known}"[^"]+"|'[^']+'|(?:(?!{_JOINER})[^<>=!()])+?){_SIGN}"""
        self._start = re.compile(field, re.IGNORECASE)
        self._next = re.compile(rf"(?:{_JOINER})[(\s]*{field}", re.IGNORECASE)

    def chosen(self) -> Array:
        """Return whether each document meets the whole condition."""
        chosen = self._any_of(0)
        if self._at < len(self._text):
            raise self._refusal()
        return chosen

    def _refusal(self) -> SpembedError:
        rest = self._text[self._at :].strip()
        place = (f" from {shown(rest)} on" if rest else " as it ends") * bool(self._at)
        shell = " A shell needs quotes around it." * spelling.uses_flags
        return SpembedError(
            f"{shown(self._text)} is no condition{place}. Write it like party=Whig, or "
            f"year>=1790,year<=1900 where the comma means `and`.{shell} "
            f"The fields are: {', '.join(self._fields[:60])}."
        )

    def _take(self, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        compiled = re.compile(pattern, re.IGNORECASE) if isinstance(pattern, str) else pattern
        if found := compiled.match(self._text, self._at):
            self._at = found.end()
        return found

    def _any_of(self, depth: int) -> Array:
        parts = [self._all_of(depth)]
        while self._take(r"\s*or\b\s*"):
            parts.append(self._all_of(depth))
        return np.logical_or.reduce(parts)

    def _all_of(self, depth: int) -> Array:
        parts = [self._one(depth)]
        while self._take(r"\s*(,|and\b)\s*"):
            parts.append(self._one(depth))
        return np.logical_and.reduce(parts)

    def _one(self, depth: int) -> Array:
        if depth < MAX_DEPTH and self._take(r"\(\s*"):
            inner = self._any_of(depth + 1)
            if not self._take(r"\s*\)"):
                raise self._refusal()
            return inner
        if not (start := self._take(self._start)):
            raise self._refusal()
        quoted = self._take(_QUOTED)
        if not (value := quoted[0][1:-1] if quoted else self._bare_value()):
            raise self._refusal()
        field, sign = start[1].strip(" \"'"), start[2].replace("==", "=")
        return self._meeting(Comparison(field, sign, value, bool(quoted)))

    def _bare_value(self) -> str:
        """Return the text up to the next comparison, or to a bracket that it did not open."""
        start, opened = self._at, 0
        while self._at < len(self._text):
            opened += {"(": 1, ")": -1}.get(self._text[self._at], 0)
            if opened < 0 or self._next.match(self._text, self._at):
                break
            self._at += 1
        return self._text[start : self._at].strip()
