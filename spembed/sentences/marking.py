"""Spell a text as units, and mark those that are negated.

`Not very good, but OK` becomes `!~<very>~<good>.<but><ok>`. A unit is a run of letters and digits,
or one character of a script without spaces. `sentences.portable` says the same in regular
expressions, and the two must change together.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from spembed.arrays import Array
from spembed.numeric.jit import kernel
from spembed.patterns.languages import Language
from spembed.sentences.trie import Trie, as_codes, as_text
from spembed.text.formats.layout import UNSPACED

OPEN, CLOSE, BREAK, NEGATOR, NEGATED = "<", ">", ".", "!", "~"
DIRECTIVES = "negators", "negation-ends", "not-negating"
# The characters that are units by themselves, and those that end a clause, as in a regex's class.
ALONE = UNSPACED + "\u2600-\u27bf\U0001f000-\U0001faff"
BREAKS = r".,;:!?()\[\]\n—–。、،؛؟।"
# A negator reaches over so many units.
REACH = 3
_GAP, _LETTER, _ALONE, _BREAK, _END = range(5)
_OPEN, _CLOSE, _STOP, _NEGATOR, _NEGATED = map(ord, (OPEN, CLOSE, BREAK, NEGATOR, NEGATED))


@cache
def _character_classes() -> Array:
    known = "".join(map(chr, range(0x32400)))
    classes = np.zeros(0x110000, np.uint8)
    classes[: len(known)] = [kind[0] in "LNM" for kind in map(unicodedata.category, known)]
    for characters, kind in ((ALONE, _ALONE), (BREAKS, _BREAK), ("\0", _END)):
        classes[as_codes("".join(re.findall(f"[{characters}]+", known)))] = kind
    return classes


@kernel
def _spell(codes: Array, classes: Array) -> Array:
    """Return the units and breaks of codes: (n,), which ends with 0."""
    out, size, is_open = np.empty(3 * len(codes), np.uint32), 0, False
    for code in codes:
        kind = classes[code]
        if is_open and kind != _LETTER:
            out[size], size, is_open = _CLOSE, size + 1, False
        if not is_open and (kind == _LETTER or kind == _ALONE):  # noqa: SIM109
            out[size], size, is_open = _OPEN, size + 1, kind == _LETTER
        if kind != _GAP:
            out[size], size = _STOP if kind == _BREAK else code, size + 1
        if kind == _ALONE:
            out[size], size = _CLOSE, size + 1
    return out[:size]


@kernel
def _mark(codes: Array, starts: Array, negators: Array, idioms: Array, enders: Array) -> Array:
    """Return the codes with their negators and negated units marked.

    starts: (m,) has the start of each unit, break and text's end. The other three have the length
    of the longest phrase of their kind at each.
    """
    kinds = codes[starts]
    idiom_end = negator_end = 0
    for item, start in enumerate(starts):
        idiom_end = max(idiom_end, start + idioms[item])
        if start < negator_end:
            kinds[item] = _CLOSE  # The rest of a negator of several units.
        elif negators[item] and start >= idiom_end:
            kinds[item], negator_end = _NEGATOR, start + negators[item]
    for item in range(len(starts)):
        if kinds[item] == _NEGATOR:
            after = item + 1
            while kinds[after] == _CLOSE:
                after += 1
            ends_clause = kinds[after] == _STOP or kinds[after] == 0
            at, step = (item - 1, -1) if ends_clause else (after, 1)
            for _ in range(REACH):
                if at < 0 or (kinds[at] != _OPEN and kinds[at] != _NEGATED) or enders[at]:
                    break
                kinds[at], at = _NEGATED, at + step
    out, size = np.empty(len(codes) + len(starts), np.uint32), 0
    for item, start in enumerate(starts):
        if kinds[item] == _NEGATOR or kinds[item] == _NEGATED:
            out[size], size = kinds[item], size + 1
        if kinds[item] != _NEGATOR and kinds[item] != _CLOSE:
            for at in range(start, starts[item + 1] if item + 1 < len(starts) else len(codes)):
                out[size], size = codes[at], size + 1
    return out[:size]


@dataclass(frozen=True)
class Marker:
    """A language's `negators`, the `enders` of their reach, and `idioms` that negate nothing.

    Each is spelt as units. `same` pairs the letters that are not told apart.
    """

    same: tuple[tuple[str, str], ...] = ()
    negators: tuple[str, ...] = ()
    enders: tuple[str, ...] = ()
    idioms: tuple[str, ...] = ()

    @classmethod
    def of(cls, language: Language) -> "Marker":
        plain = cls((("ς", "σ"), ("\u0307", ""), *language.pairs("same")))
        negators, enders, idioms = (plain.spelt(language.listed(name)) for name in DIRECTIVES)
        return cls(plain.same, *(_distinct(some) for some in (negators, enders, idioms + enders)))

    def with_idioms(self, spelt: Iterable[str]) -> "Marker":
        """Return a marker that also leaves whole those phrases that hold a negator."""
        holds = re.compile("|".join(map(re.escape, self.negators)) or "$^").search
        more = (one for one in spelt if one.count(OPEN) > 1 and holds(one))
        idioms = [*self.idioms, *(one for one in more if not one.endswith(self.negators))]
        return replace(self, idioms=_distinct(idioms))

    @cached_property
    def _tries(self) -> list[Trie]:
        return [Trie.of(phrases) for phrases in (self.negators, self.idioms, self.enders)]

    def _units(self, texts: Sequence[str]) -> Array:
        joined = "\0".join([*texts, ""])
        if joined.count("\0") > len(texts):
            joined = "".join(text.replace("\0", " ") + "\0" for text in texts)
        joined = unicodedata.normalize("NFKC", joined).lower()
        for letter, usual in self.same:
            joined = joined.replace(letter, usual)
        return _spell(as_codes(joined), _character_classes())

    def spelt(self, texts: Sequence[str]) -> list[str]:
        """Return each text as units, with no regard to negation."""
        return as_text(self._units(texts)).split("\0")[:-1]

    def marked(self, texts: Sequence[str]) -> Array:
        """Return the code points of some texts as marked units, with 0 after each text."""
        codes = self._units(texts)
        starts = np.flatnonzero((codes == _OPEN) | (codes == _STOP) | (codes == 0))
        negators, idioms, enders = (trie.longest(codes, starts) for trie in self._tries)
        return _mark(codes, starts, negators, idioms, enders)


def _distinct(phrases: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(one for one in phrases if one and BREAK not in one))


def negated(spelt: str, units: int = -1) -> str:
    """Return some spelt units with the first few negated, or all."""
    return spelt.replace(OPEN, NEGATED + OPEN, units)
