"""Find the tokens of UTF-8 text.

A word is a run of letters and digits, with their marks and any inner hyphen or apostrophe. Each
line end and each punctuation mark is a token; `--` and `...` are one mark each.
"""

import unicodedata
from functools import cache

import numpy as np

from spembed.arrays import Array
from spembed.compute.jit import kernel
from spembed.corpus.spelling import INVISIBLES, JOINERS, LINE_ENDS, fold

MAX_TOKEN_BYTES = 1000

SPACE, PUNCTUATION, DIGIT, LETTER, MARK, JOINER, DOT = range(7)
_MULTIBYTE = 7
_BY_CATEGORY = {"L": LETTER, "N": DIGIT, "M": MARK, "Z": SPACE, "P": PUNCTUATION, "S": PUNCTUATION}


@cache
def character_classes() -> Array:
    classes = np.full(0x200000, PUNCTUATION, np.uint8)  # All that four bytes can spell.
    for assigned in (range(0x34000), range(0xE0000, 0xE01F0)):
        categories = map(unicodedata.category, map(chr, assigned))
        classes[assigned] = [_BY_CATEGORY.get(category[0], SPACE) for category in categories]
    for characters, kind in ((LINE_ENDS, PUNCTUATION), (JOINERS, JOINER), (INVISIBLES, MARK)):
        classes[[ord(character) for character in characters]] = kind
    classes[ord(".")] = DOT
    return classes


@kernel
def _character_at(text: Array, at: int, classes: Array) -> tuple[int, int]:
    """The class and the width in bytes of a character."""
    lead = np.int64(text[at])
    if lead < 0x80:
        return np.int64(classes[lead]), 1
    width = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    if lead < 0xC0 or at + width > len(text):
        return SPACE, 1
    code = lead & (0xFF >> (width + 1))
    for offset in range(1, width):
        code = code << 6 | (text[at + offset] & 0x3F)
    return np.int64(classes[code]), width


@kernel
def _resolve(text: Array, at: int, in_word: bool, classes: Array) -> tuple[int, int]:
    """What a character is in its context: SPACE, PUNCTUATION or part of a word."""
    kind, width = _character_at(text, at, classes)
    if kind == MARK:
        return (LETTER if in_word else SPACE), width
    if kind == JOINER and in_word and at + width < len(text):
        following = _character_at(text, at + width, classes)[0]
        if following == LETTER or following == DIGIT:  # noqa: SIM109
            return LETTER, width
    if kind == DOT or text[at] == 0x2D:
        while at + width < len(text) and text[at + width] == text[at]:
            width += 1
    return (PUNCTUATION if kind >= JOINER else kind), width


@kernel
def _find_tokens(text: Array, classes: Array, starts: Array, ends: Array) -> int:
    by_byte = np.full(256, _MULTIBYTE, np.uint8)
    by_byte[:128] = classes[:128]
    opened = closed = np.uint64(0)
    in_token = in_word = False
    at = 0
    while at < len(text):
        kind, width = np.int64(by_byte[text[np.uint64(at)]]), 1
        if kind > LETTER:
            kind, width = _resolve(text, at, in_word, classes)
        # Always write, and advance by a comparison: token ends are too irregular to branch on.
        is_word = kind >= DIGIT
        breaks = not (in_word & is_word)
        ends[closed] = at
        closed += np.uint64(in_token & breaks)
        in_token, in_word = kind != SPACE, is_word
        starts[opened] = at
        opened += np.uint64(in_token & breaks)
        at += width
    ends[closed] = at
    return np.int64(opened)


@kernel
def _token_kinds(text: Array, starts: Array, ends: Array, classes: Array) -> Array:
    kinds = np.full(len(starts), PUNCTUATION, np.uint8)
    for token in range(len(starts)):
        at = np.int64(starts[token])
        while at < ends[token] and kinds[token] != LETTER:
            kind, width = _character_at(text, at, classes)
            if kind == LETTER or kind == DIGIT:  # noqa: SIM109
                kinds[token] = kind
            at += width
    return kinds


def as_bytes(text: str) -> Array:
    return np.frombuffer(text.encode("utf-8", "replace"), np.uint8)


def find_tokens(text: Array) -> tuple[Array, Array]:
    """The byte offsets at which tokens start and end."""
    starts, ends = np.empty(len(text) + 1, np.uint32), np.empty(len(text) + 1, np.uint32)
    count = _find_tokens(read_only(text), character_classes(), starts, ends)
    return starts[:count], ends[:count]


def token_kinds(text: Array, starts: Array, ends: Array) -> Array:
    """LETTER for a word, DIGIT for a number and PUNCTUATION for the rest."""
    return _token_kinds(read_only(text), starts, ends, character_classes())


def read_only(array: Array) -> Array:
    """A view that numba types like a mapped file, so that one compiled kernel serves both."""
    view = array.view()
    view.flags.writeable = False
    return view


def tokenize(text: str, *, keep_case: bool = False) -> list[str]:
    """The folded tokens of a short text: a pattern, a term or a document."""
    raw = text.encode("utf-8", "replace")
    starts, ends = find_tokens(np.frombuffer(raw, np.uint8))
    joined = b" ".join(map(raw.__getitem__, map(slice, starts.tolist(), ends.tolist())))
    return fold(joined.decode(), keep_case=keep_case).split(" ") if joined else []
