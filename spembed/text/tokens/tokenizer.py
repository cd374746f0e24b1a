"""Find the tokens of UTF-8 text.

A word is a run of letters and digits, with their marks and any inner hyphen or apostrophe. Each
line end and each punctuation mark is a token; `--` and `...` are one mark each. `compounds` then
joins and splits these pieces.
"""

import unicodedata
from functools import cache
from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from spembed.arrays import Array, Integer, read_only
from spembed.numeric.jit import kernel, lean_kernel
from spembed.text.tokens import compounds
from spembed.text.tokens.normaliser import (
    GERESH,
    INVISIBLES,
    JOINERS,
    LINE_ENDS,
    PLAIN_TOKENIZATION,
    Tokenization,
)
from spembed.text.tokens.segmenters import segment

MAX_TOKEN_BYTES = 1000

SPACE, PUNCTUATION, DIGIT, LETTER, MARK, JOINER, DOT = range(7)
_WORD, _CONTINUED, _UNDECIDED = 2, 3, 4
_EACH_BYTE, _GATHER_BITS = 0x0101010101010101, 0x0102040810204080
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


@cache
def _piece_classes(version: int) -> Array:
    classes = character_classes().copy()
    classes[ord(GERESH)] = JOINER if version > 3 else PUNCTUATION
    return classes


@cache
def _word_classes() -> Array:
    """Return each character's class, with emoji as letters, since each is a word."""
    classes = character_classes().copy()
    for emoji in compounds.EMOJI_RANGES:
        classes[emoji][classes[emoji] == PUNCTUATION] = LETTER
    return classes


@cache
def _compound_classes(version: int) -> Array:
    classes = character_classes()[: compounds.CHARACTERS]
    return compounds.classes_of(
        classes == LETTER, classes == DIGIT, classes == PUNCTUATION, version
    )


@lean_kernel
def _character_at(text: Array, at: Integer, classes: Array) -> tuple[Integer, Any]:
    """Return the class and the width in bytes of a character."""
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


@lean_kernel
def _resolve(text: Array, at: Integer, in_word: bool, classes: Array) -> tuple[Integer, int]:
    """Return what a character is in its context: SPACE, PUNCTUATION or part of a word."""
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


@lean_kernel
def _classify(text: Array, classes: Array, kinds: Array) -> None:
    """Set kinds[at + 1] to SPACE, _WORD, PUNCTUATION or _CONTINUED for text: (bytes,)."""
    after = kinds[1:]
    for at in range(len(text)):  # Plain arithmetic, so that the loop is vectorised.
        byte = text[at]
        is_word = (np.uint8((byte | 0x20) - 0x61) < 26) | (np.uint8(byte - 0x30) < 10)
        is_mark = (np.uint8(byte - 0x21) < 0x5E) | (np.uint8(byte - 0x0A) < 4)
        is_hard = (byte >= 0x80) | (byte == 0x27) | (np.uint8(byte - 0x2D) < 2)
        after[at] = (
            _UNDECIDED if is_hard else _WORD if is_word else PUNCTUATION if is_mark else SPACE
        )
    octets, undecided = kinds.view(np.uint64), np.uint64(_UNDECIDED * _EACH_BYTE)
    for group in range(len(octets)):
        while octets[group] & undecided:
            place = 8 * group + np.int64(trailing_zeros(octets[group] & undecided)) // 8
            kind, width = _resolve(text, place - 1, kinds[place - 1] == _WORD, classes)
            kinds[place] = min(kind, _WORD)
            for rest in range(place + 1, place + width):
                kinds[rest] = _CONTINUED if kind == PUNCTUATION else kinds[place]


@kernel
def _edges(kinds: Array, edges: Array) -> int:
    """Set bit 0 of edges: (bytes,) where a token starts, and 1 where one ends. Returns how many."""
    count, after = 0, kinds[1:]
    for at in range(len(after)):
        before, here = kinds[at], after[at]
        breaks = (here != _CONTINUED) & ((here != _WORD) | (before != _WORD))
        starts = breaks & (here != SPACE)
        edges[at] = np.uint8(starts) | np.uint8(breaks & (before != SPACE)) << 1
        count += starts
    return count


@kernel
def _places(octets: Array, bit: int, places: Array) -> None:
    """List in `places` the bytes of octets: (bytes / 8,) that have a bit set."""
    size = np.uint64(0)
    for block in range(0, len(octets), 8):
        mask = np.uint64(0)
        for group in range(8):
            flags = octets[np.uint64(block + group)] >> np.uint64(bit) & np.uint64(_EACH_BYTE)
            mask |= flags * np.uint64(_GATHER_BITS) >> np.uint64(56) << np.uint64(8 * group)
        while mask:
            places[size] = np.uint64(8 * block) + trailing_zeros(mask)
            size += np.uint64(1)
            mask &= mask - np.uint64(1)


@kernel
def _token_kinds(text: Array, starts: Array, ends: Array, classes: Array) -> Array:
    """Return the kind of each token starts, ends: (n,) of text: (bytes,)."""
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


def find_tokens(
    text: Array, tokenization: Tokenization = PLAIN_TOKENIZATION
) -> tuple[Array, Array]:
    """Return the byte offsets at which tokens start and end."""
    padded = (len(text) + 2 + 63) // 64 * 64
    kinds, edges = np.zeros(padded, np.uint8), np.zeros(padded, np.uint8)
    _classify(read_only(text), _piece_classes(tokenization.version), kinds)
    count = _edges(kinds, edges)
    starts, ends = np.empty(count, np.uint32), np.empty(count, np.uint32)
    _places(edges.view(np.uint64), 0, starts)
    _places(edges.view(np.uint64), 1, ends)
    if tokenization.version == 1:
        return starts, ends
    classes = _compound_classes(tokenization.version)
    starts, ends = compounds.regroup(read_only(text), starts, ends, classes, tokenization)
    return segment(text, starts, ends, tokenization) if tokenization.segmenter else (starts, ends)


def token_kinds(text: Array, starts: Array, ends: Array) -> Array:
    """Return LETTER for a word, DIGIT for a number and PUNCTUATION for the rest."""
    return _token_kinds(read_only(text), starts, ends, _word_classes())


def tokenize(
    text: str, tokenization: Tokenization = PLAIN_TOKENIZATION, *, keep_case: bool = False
) -> list[str]:
    """Return the folded tokens of a short text: a pattern, a term or a document."""
    raw = text.encode("utf-8", "replace")
    starts, ends = find_tokens(np.frombuffer(raw, np.uint8), tokenization)
    joined = b" ".join(map(raw.__getitem__, map(slice, starts.tolist(), ends.tolist())))
    return tokenization.fold(joined.decode(), keep_case=keep_case).split(" ") if joined else []
