"""One form for all the ways in which a token can be typed."""

import re
import unicodedata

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


def fold(text: str, *, keep_case: bool = False) -> str:
    """Normalise a token, or several with spaces between them."""
    plain = _VARIANT.sub(lambda found: _PLAIN[found[0]], text)
    if "--" in plain:
        plain = _DASHES.sub("-", plain)
    return unicodedata.normalize("NFC", plain if keep_case else plain.lower())


def fold_entry(text: str, *, keep_case: bool = False) -> str:
    """Normalise a word or term that a user typed."""
    return " ".join(fold(text, keep_case=keep_case).split())
