"""Abbreviations that the text defines, as in `polymerase chain reaction (PCR)`.

The letters are matched from the right, after Schwartz and Hearst (2003).
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from spembed.text.formats.layout import as_written
from spembed.text.quotes import Quoter

LOOKED_BACK, LONGEST = 160, 12
# Of a meaning's definitions, beside the commonest meaning's, for the short form to be ambiguous.
RIVAL_SHARE = 0.15
_BRACKET = re.compile(
    rb"\((?<=[ \x1d\x1f\xa0]\()(?![0-9][0-9a-z .%-]{0,90}+[),;])"  # Most hold a year or a measure.
    rb"[ \x1d]{0,3}([^()\n\r,;]{2,90}?)[ \x1d]{0,3}(?:\)|[,;] )"
)
_PLAIN_WORD = re.compile(rb"[!-~][!-@\[-~]* ")
_SHORT = re.compile(rf"(?=.*[^\W\d_].*[^\W\d_]|[^\W\d_]\w)\w[\w&/+.-]{{1,{LONGEST - 1}}}")
_CLAUSE_END = re.compile(r"[\n\r;:!?()\[\]\"“”]|[.,] ")
_WORD_START = re.compile(r"(?<![^\W_])[^\W_]")


@dataclass(frozen=True)
class Definition:
    short: str
    long: str
    count: int
    # Where one of them stands: its shard and its bytes.
    place: tuple[int, int, int]
    # Whether it has a capital, and all its definitions are copies of one sentence.
    may_be_private: bool


def _is_short(text: str) -> bool:
    return (bool(_SHORT.fullmatch(text)) and not text.removesuffix("s")[1:].islower()) or _is_named(
        text
    )


def _is_named(text: str) -> bool:
    """Return whether a short form is like `Shh` or `dpf`, which must be made of initials or nearly
    so.
    """
    return 2 < len(text) < 6 and text.isalnum()


def _initials(letters: str, words: str) -> int | None:
    """Return where the words start whose initials are the letters, if such words end the text."""
    starts = [found.start() for found in _WORD_START.finditer(words)][-len(letters) :]
    return starts[0] if "".join(words[at] for at in starts) == letters else None


def _inner_letters(letters: str, words: str) -> int | None:
    at = len(words)
    for letter in reversed(letters[1:]):
        if (at := words.rfind(letter, 0, at)) < 0:
            return None
    starts = (found.start() for found in _WORD_START.finditer(words, 0, at))
    return max((start for start in starts if words[start] == letters[0]), default=None)


def long_form(short: str, before: str) -> str | None:
    """Return the end of the text before a bracket that the short form stands for."""
    letters = "".join(filter(str.isalnum, short.lower()))
    most = min(len(letters) + 5, 2 * len(letters))
    words = " ".join(_CLAUSE_END.split(before)[-1].lower().split()[-most:])
    start = _initials(letters.removesuffix("s") if short[-1] == "s" else letters, words)
    if start is None and (start := _inner_letters(letters, words)) is None:
        return None
    long = words[words.rfind(" ", 0, start) + 1 :].strip("'‘’,.")
    is_plain_word = (
        short.islower() and short.isalpha() and long.count(" ") + long.count("-") < len(short) - 2
    )
    # `Send parcel to 9 Mill Row (SPM)` has the letters, but runs on past the last of them.
    runs_on = not set(letters[-2:]) & set(long.rpartition(" ")[2]) or any(
        word.isdigit() and word not in letters for word in long.split()
    )
    repeats = letters in re.split(r"\W+", long) or short.lower() in long.split()
    return None if is_plain_word or runs_on or repeats or len(long) < len(short) + 3 else long


def _is_spelt_out(short: str, bracket: str) -> bool:
    """Return whether a bracket spells out the word before it: `PCR (polymerase chain reaction)`."""
    is_short = short[1:2].isupper() and _SHORT.fullmatch(short)
    return bool(is_short) and long_form(short, bracket) == bracket.lower()


def _defined(quoter: Quoter, shard: int) -> Iterator[tuple[str, str, tuple[int, int, int]]]:
    text = quoter.text(shard).tobytes()
    for found in _BRACKET.finditer(text):
        raw = text[max(0, found.start() - LOOKED_BACK) : found.start()]
        if b" " in found[1].strip() and _PLAIN_WORD.fullmatch(raw, raw.rfind(b" ", 0, -1) + 1):
            continue
        inside = as_written(found[1].decode("utf-8", "ignore")).strip()
        if inside[:1].isdigit() and not any(map(str.isupper, inside)):
            continue
        before, place = as_written(raw.decode("utf-8", "ignore")), (shard, *found.span())
        if " " not in inside:
            if _is_short(inside) and (long := long_form(inside, before)):
                yield inside, long, place
        elif _is_spelt_out(short := "".join(before.split()[-1:]), inside):
            yield short, inside.lower(), place


def _skeleton(long: str) -> str:
    return re.sub(r"[\W_]", "", long).removesuffix("s")


def _names_someone(long: str, sentences: Iterator[str]) -> bool:
    first = " ".join(next(sentences).split())
    return long not in first and all(" ".join(other.split()) == first for other in sentences)


def find_definitions(quoter: Quoter) -> dict[str, list[Definition]]:
    """Return each short form's meanings, commonest first.

    Spellings of one meaning count together.
    """
    wordings: defaultdict[tuple[str, str], Counter[tuple[str, str]]] = defaultdict(Counter)
    places = defaultdict(list)
    for shard in range(len(quoter.first_tokens) - 1):
        for short, long, place in _defined(quoter, shard):
            wordings[short.lower(), _skeleton(long)][short, long] += 1
            places[short, long].append(place)
    meanings = defaultdict(list)
    for (key, _), seen in sorted(wordings.items(), key=lambda item: -item[1].total()):
        usual = seen.most_common(1)[0][0]
        everywhere = (place for wording in seen for place in places[wording])
        is_private = _names_someone(usual[1], ("".join(quoter.around(*at)) for at in everywhere))
        meanings[key].append(Definition(*usual, seen.total(), places[usual][-1], is_private))
    return meanings
