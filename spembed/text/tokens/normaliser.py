"""One form for all the ways in which a token can be typed."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from msgspec import Struct

from spembed.text.formats.layout import BROKEN_WORD, INNER_SPACE, OWN_TOKEN

LINE_ENDS = "\n\r\x0b\x0c\x85\u2028\u2029"
JOINERS = "-'\u2010\u2011\u2019\u2018\u00b4"
INVISIBLES = "".join(
    map(chr, [0xAD, 0x61C, 0x180E, 0xFEFF, *range(0x200C, 0x2010), *range(0x202A, 0x202F)])
) + "".join(map(chr, [*range(0x2060, 0x2070), *range(0xFE00, 0xFE10)]))

_PLAIN = {
    **dict.fromkeys(INVISIBLES, ""),
    **dict.fromkeys(LINE_ENDS[1:], "\n"),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015", "-"),
    **dict.fromkeys("\u2018\u2019\u02bc\u00b4", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb", '"'),
    **{ligature: unicodedata.normalize("NFKC", ligature) for ligature in "ﬀﬁﬂﬃﬄ"},
    "\u2026": "...",
}
_VARIANT = re.compile(f"[{''.join(_PLAIN)}]")
_DASHES = re.compile("--+")


_EMOJI = "\u2600-\u27bf\u2b00-\u2b55\U0001f000-\U0001faff"
# Marks that only show how to read a word: Cyrillic stress, and Arabic and Hebrew vowel points.
_READING_AIDS = re.compile(
    "[\u0300\u0301](?<=[\u0410-\u045f].)|[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u0652\u0640]"
)
_EMOJI_LINK, _KEPT_LINK = re.compile(f"\u200d(?=[{_EMOJI}])"), "\x1c"
# The last is the micro sign, which looks just like a mu.
_SAME_LETTERS = {_KEPT_LINK: "\u200d", "ſ": "s", "ŀ": "l·", "\u00b5": "\u03bc"}
# Chinese and Japanese type Latin letters and digits in two widths.
_NARROW = {code + 0xFEE0: code for code in range(0x80) if chr(code).isalnum()}
GERESH = "\u05f3"
# Thai and Lao vowels that keyboards let one type as two other letters.
TYPED_AS_TWO = {"\u0e40\u0e40": "\u0e41", "\u0e4d\u0e32": "\u0e33", "\u0ec0\u0ec0": "\u0ec1"}
_USUAL = TYPED_AS_TWO | {GERESH: "'"}
_TYPED_ALIKE = re.compile("|".join([*_USUAL, "[\uff66-\uff9f]+"]))  # And half-width katakana.


def _as_usual(typed: re.Match[str]) -> str:
    return _USUAL.get(typed[0]) or unicodedata.normalize("NFKC", typed[0])


def _plain(text: str) -> str:
    plain = _VARIANT.sub(lambda found: _PLAIN[found[0]], text)
    return _DASHES.sub("-", plain) if "--" in plain else plain


class Tokenization(Struct, frozen=True):
    """How a text is cut into tokens and folded. A model keeps its own, for queries and quotes.

    Version 1 knew only letters, digits, hyphens and apostrophes. Version 2 cut Hebrew acronyms.
    Version 3 cut an address at a plus and a word at a geresh, and told `_TYPED_ALIKE` apart.
    """

    version: int = 4
    # Words that lean on the next one (l'), those that lean on the last (-il), and what only
    # looks like that (rendez-vous).
    elided: tuple[str, ...] = ()
    clitics: tuple[str, ...] = ()
    whole: tuple[str, ...] = ()
    dotless_i: bool = False
    # What cuts a script without spaces into words: "jieba", "icu", "jieba+icu" or none.
    segmenter: str = ""

    def fold(self, text: str, *, keep_case: bool = False) -> str:
        """Normalise a token, or several with spaces between them."""
        if self.version == 1:
            return unicodedata.normalize("NFC", _plain(text) if keep_case else _plain(text).lower())
        text = text.replace(OWN_TOKEN, "")
        if text.isascii() and not self.dotless_i:
            return _plain(text) if keep_case else _plain(text).lower()
        text = _plain(_EMOJI_LINK.sub(_KEPT_LINK, text.replace(BROKEN_WORD, "")))
        for typed, usual in _SAME_LETTERS.items():
            text = text.replace(typed, usual)
        text = text.translate(_NARROW) if self.segmenter else text
        text = text.replace("\u05f4", '"') if self.version > 2 else text
        text = _TYPED_ALIKE.sub(_as_usual, text) if self.version > 3 else text
        text = _READING_AIDS.sub(_unless_alone, unicodedata.normalize("NFC", text))
        if keep_case:
            return text
        text = text.replace("I", "ı") if self.dotless_i else text
        return unicodedata.normalize("NFC", text.replace("İ", "i").lower())

    def fold_entry(self, text: str, *, keep_case: bool = False) -> str:
        """Normalise a word or term that a user typed."""
        return " ".join(self.fold(text, keep_case=keep_case).split())


def _unless_alone(aid: re.Match[str]) -> str:
    return aid[0] if aid.string[aid.start() - 1 : aid.start()] in ("", " ") else ""


def unifier(same: Sequence[tuple[str, str]]) -> Callable[[str], str]:
    """Spell alike the letters that writers do not tell apart. They stay as written in the text."""
    table = {ord(letter[0]): usual for letter, usual in [("œ", "oe"), *same] if letter}
    return lambda word: word if word.isascii() else word.translate(table)


def headword(name: str) -> str:
    """Return a word type's name as people read it."""
    return name.replace(INNER_SPACE, " ")


PLAIN_TOKENIZATION = Tokenization()
fold, fold_entry = PLAIN_TOKENIZATION.fold, PLAIN_TOKENIZATION.fold_entry
