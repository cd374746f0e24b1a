"""Join pieces into the words that people write (C++, U.S., a URL), and split off clitics."""

from functools import cache

import numpy as np

from spembed.arrays import Array, Integer, read_only
from spembed.numeric.jit import lean_kernel
from spembed.text.tokens.normaliser import Tokenization

CHARACTERS = 0x20000
EMOJI_RANGES = slice(0x2600, 0x27C0), slice(0x2B1B, 0x2B56), slice(0x1F000, 0x1FB00)

_OTHER, _IN_ADDRESS, _GERSHAYIM, _EMOJI, _DIGIT, _LOWER, _UPPER = range(7)
_HEBREW_LEAD = 0xD7
_OWN_TOKEN, _INNER_SPACE = 0x1D, 0x1E
_DOT, _COMMA, _HYPHEN, _APOSTROPHE, _PLUS, _HASH, _AT, _SLASH = b".,-'+#@/"
_UNDERSCORE, _AMPERSAND, _COLON, _EQUALS, _OPEN, _CLOSE, _LESS, _MORE, _QUOTE = b'_&:=()<>"'
_MIDDLE_DOT, _EMOJI_LINK = 0xB7, 0x200D
_RADIX, _LONGEST_NAME = 1_000_003, 64
_WWW = ord("w") * (_RADIX**2 + _RADIX + 1)


def classes_of(is_letter: Array, is_digit: Array, is_mark: Array, version: int) -> Array:
    classes = np.select([is_letter, is_digit], [_LOWER, _DIGIT], _OTHER).astype(np.uint8)
    classes[[code for code in range(0x2200) if is_letter[code] and chr(code).isupper()]] = _UPPER
    for emoji in EMOJI_RANGES:
        classes[emoji][is_mark[emoji]] = _EMOJI
    classes[[_QUOTE, 0x5F4, 0x201D]] = _GERSHAYIM if version > 2 else _OTHER
    classes[list(b"+.%=")] = _IN_ADDRESS if version > 3 else _OTHER
    return classes


@lean_kernel
def _is_hebrew_acronym(text: Array, mark: Integer, start: Integer, end: Integer) -> bool:
    """Return whether a quotation mark is inside a Hebrew word, whose short end is
    text[start:end].
    """
    return bool(mark > 1 and text[mark - 2] == text[start] == _HEBREW_LEAD and end - start <= 4)


@lean_kernel
def _code(text: Array, at: Integer) -> tuple[Integer, Integer]:
    """Return a character and its width.

    Hyphens and apostrophes of all shapes read as the plain ones.
    """
    if at >= len(text):
        return 0, 1
    lead = np.int64(text[at])
    width = 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0)
    if width == 1 or at + width > len(text):
        return lead * (lead < 0x80), 1
    code = lead & (0xFF >> (width + 1))
    for offset in range(1, width):
        code = code << 6 | (text[at + offset] & 0x3F)
    if 0x2018 <= code <= 0x2019 or code == 0x2BC or code == 0xB4:
        return _APOSTROPHE, width
    return (_HYPHEN if 0x2010 <= code <= 0x2011 else code), width


@lean_kernel
def _class_at(text: Array, at: Integer, classes: Array) -> Integer:
    code = _code(text, at)[0]
    return np.int64(classes[code]) if code < len(classes) else _LOWER * (code < 0x34000)


@lean_kernel
def _class_before(text: Array, at: Integer, classes: Array) -> Integer:
    at -= 1
    while at > 0 and text[at] & 0xC0 == 0x80:
        at -= 1
    return _class_at(text, at, classes)


@lean_kernel
def _touches(starts: Array, ends: Array, last: Integer) -> bool:
    return bool(last + 1 < len(starts) and starts[last + 1] == ends[last])


@lean_kernel
def _key(text: Array, start: Integer, end: Integer) -> Integer:
    """Return a hash of some text that does not tell ASCII capitals from small letters."""
    key = np.int64(0)
    while start < end:
        code, width = _code(text, start)
        key = key * _RADIX + code + 32 * (0x41 <= code <= 0x5A)
        start += width
    return key


@lean_kernel
def _is_listed(keys: Array, text: Array, start: Integer, end: Integer) -> bool:
    key, matches = _key(text, np.int64(start), np.int64(end)), 0
    for at in range(len(keys)):
        matches += keys[at] == key
    return matches > 0


@lean_kernel
def _dot_binds(text: Array, after: Integer, classes: Array) -> bool:
    """Return whether the word after a dot is unlike the start of a sentence that lacks its
    space.
    """
    first, second = _class_at(text, after, classes), after + _code(text, after)[1]
    goes_on = _class_at(text, second, classes) == _UPPER or _code(text, second)[0] == _DOT
    return first == _LOWER or (first == _UPPER and goes_on)


@lean_kernel
def _own_token_end(text: Array, starts: Array, ends: Array, last: Integer) -> Integer:
    while last + 1 < len(starts) and text[starts[last + 1]] > 0x20:
        for at in range(ends[last], starts[last + 1]):
            if text[at] <= 0x20 and text[at] != _INNER_SPACE and text[at] != _OWN_TOKEN:
                return last
        last += 1
    return last


@lean_kernel
def _url_end(text: Array, starts: Array, ends: Array, last: Integer, classes: Array) -> Integer:
    """Return where a URL ends: at the next space, less the punctuation of the sentence."""
    kept, depth = last, np.int64(0)
    while _touches(starts, ends, last):
        last += 1
        code, is_word = text[starts[last]], _class_at(text, starts[last], classes) >= _DIGIT
        depth += np.int64(code == _OPEN) - np.int64(code == _CLOSE)
        if not is_word and (code <= _QUOTE or code >= 0x80 or code in (_LESS, _MORE) or depth < 0):
            break
        if is_word or code in (_SLASH, _EQUALS, _CLOSE):
            kept = last
    return kept


@lean_kernel
def _emoji_end(text: Array, starts: Array, ends: Array, last: Integer, classes: Array) -> Integer:
    """Return where an emoji ends, with its skin tone, those linked to it, or a flag's second
    letter.
    """
    is_flag = 0x1F1E6 <= _code(text, starts[last])[0] <= 0x1F1FF
    while last + 1 < len(starts) and _class_at(text, starts[last + 1], classes) == _EMOJI:
        code, gap = _code(text, starts[last + 1])[0], np.int64(starts[last + 1] - ends[last])
        if is_flag:
            return last + (gap == 0 and 0x1F1E6 <= code <= 0x1F1FF)
        is_linked = gap in (3, 6) and _code(text, starts[last + 1] - 3)[0] == _EMOJI_LINK
        if not (is_linked or (gap == 0 and 0x1F3FB <= code <= 0x1F3FF)):
            break
        last += 1
    return last


@lean_kernel
def _leads_to_at_sign(text: Array, at: Integer, classes: Array) -> bool:
    """Return whether the rest of an e-mail address's name starts here."""
    for place in range(at, min(at + _LONGEST_NAME, len(text) - 1)):
        byte = text[place]
        if byte == _AT:
            return bool(place > at and _class_at(text, place + 1, classes) >= _DIGIT)
        if byte >= 0x80 or (
            classes[byte] < _DIGIT
            and classes[byte] != _IN_ADDRESS
            and byte not in (_HYPHEN, _UNDERSCORE)
        ):
            break
    return False


@lean_kernel
def _word_end(text: Array, starts: Array, ends: Array, first: Integer, classes: Array) -> Integer:
    """Return the last piece of the word that starts with piece `first`."""
    last, dots, longest = first, 0, np.int64(ends[first] - starts[first])
    while _touches(starts, ends, last):
        mark, at = _code(text, ends[last])[0], np.int64(ends[last])
        before, end = _class_before(text, at, classes), last + 1
        while mark in (_UNDERSCORE, _PLUS) and _touches(starts, ends, end):
            if text[ends[end]] != mark:
                break
            end += 1
        after = _class_at(text, ends[end], classes) if _touches(starts, ends, end) else _OTHER
        is_single, is_inner = ends[end] - at == 1, after >= _DIGIT
        is_www = last == first and longest == 3 and _key(text, np.int64(starts[first]), at) == _WWW
        is_scheme = mark == _COLON and _code(text, at + 1)[0] == _code(text, at + 2)[0] == _SLASH
        if is_scheme or (is_www and mark == _DOT and is_single and is_inner):
            return _url_end(text, starts, ends, last, classes)
        has_letter = before != _DIGIT or _class_at(text, starts[first], classes) != _DIGIT
        is_in_address = is_inner and is_single and _class_at(text, at, classes) == _IN_ADDRESS
        if is_in_address and _leads_to_at_sign(text, at + 1, classes):
            pass
        elif mark == _DOT and is_single:
            is_number = before == _DIGIT and after == _DIGIT
            is_initial = before == _UPPER and after == _UPPER and at - starts[last] <= 2
            is_initial &= is_inner and ends[min(end + 1, len(ends) - 1)] - ends[end] == 1
            if is_number or is_initial or (is_inner and _dot_binds(text, at + 1, classes)):
                dots += 1
            elif dots and longest <= 2 and before > _DIGIT and not is_inner:
                last, dots = end, 0  # The dot that closes U.S.
                continue
            else:
                break
        elif has_letter and after < _LOWER and (mark == _PLUS or (mark == _HASH and longest == 1)):
            if after == _DIGIT and is_single:
                break
            last = end + is_inner
            continue
        elif is_inner and _class_at(text, at, classes) == _GERSHAYIM:
            if not _is_hebrew_acronym(text, at, np.int64(ends[end]), np.int64(ends[end + 1])):
                break
        elif not is_inner or not (
            mark in (_UNDERSCORE, _AMPERSAND, _AT, _MIDDLE_DOT)
            or (mark == _COMMA and before == _DIGIT and after == _DIGIT)
            or (mark in (_HYPHEN, _APOSTROPHE) and text[at - 1] in (_PLUS, _HASH, _DOT))
        ):
            break
        if mark == _HYPHEN and text[at + 1] == _HYPHEN:  # A dash.
            break
        last = end + 1
        longest = max(longest, np.int64(ends[last] - starts[last]))
    return last


@lean_kernel
def _last_piece(
    text: Array, starts: Array, ends: Array, first: Integer, classes: Array, elided: Array
) -> Integer:
    start = np.int64(starts[first])
    if start and text[start - 1] == _OWN_TOKEN and text[start] > 0x20:
        return _own_token_end(text, starts, ends, first)
    kind = _class_at(text, start, classes)
    if kind == _EMOJI:
        return _emoji_end(text, starts, ends, first, classes)
    if not _touches(starts, ends, first):
        return first
    if kind >= _DIGIT:
        is_elided = len(elided) > 0 and _is_listed(elided, text, start, ends[first + 1])
        return first + 1 if is_elided else _word_end(text, starts, ends, first, classes)
    mark, before = text[start], text[start - 1] if start else 0x20
    leads = ends[first] - start == 1 and _class_at(text, start + 1, classes) > _DIGIT
    if mark == _DOT:
        leads = (
            leads and (before <= 0x20 or before == _OPEN) and _dot_binds(text, start + 1, classes)
        )
    elif start and _class_before(text, start, classes) >= _DIGIT:
        leads = False
    if leads and mark in (_DOT, _HASH, _AT):
        return _word_end(text, starts, ends, first + 1, classes)
    return first


@lean_kernel
def _join(text: Array, starts: Array, ends: Array, classes: Array, elided: Array) -> int:
    """Join the pieces starts, ends: (n,) of text: (bytes,) in place. Returns how many remain."""
    size, piece = 0, np.int64(0)
    while piece < len(starts):
        start, end = starts[np.uint64(piece)], ends[np.uint64(piece)]
        # Most pieces are followed by a space, or by a comma or a full stop and then a space.
        following = text[end] if end < len(text) else 0x20
        beyond = text[end + 1] if end + 1 < len(text) else 0x20
        is_alone = (following <= 0x20) | ((following | 2 == _DOT) & (beyond <= 0x20))
        is_own = (following == _INNER_SPACE) | (text[start - (start > 0)] == _OWN_TOKEN)
        if is_own or not is_alone:
            piece = np.int64(_last_piece(text, starts, ends, piece, classes, elided))
        starts[np.uint64(size)], ends[np.uint64(size)] = start, ends[np.uint64(piece)]
        size, piece = size + 1, piece + 1
    return size


@lean_kernel
def _split(
    text: Array, starts: Array, ends: Array, lists: tuple[Array, Array, Array], out: Array
) -> int:
    """Write the tokens starts, ends: (n,) to `out`, with elided words and clitics apart."""
    (elided, clitics, whole), size = lists, 0
    for token in range(len(starts)):
        start, end = np.int64(starts[token]), np.int64(ends[token])
        at = end if start and text[start - 1] == _OWN_TOKEN else start
        while at < end:
            code, width = _code(text, at)
            if code in (_APOSTROPHE, _HYPHEN) and start < at < end - width:
                if _is_listed(whole, text, start, end):
                    break
                if _is_listed(elided, text, start, at + width):
                    out[0, size], out[1, size] = start, at + width
                    size, start = size + 1, at + width
                elif _is_listed(clitics, text, at, end):
                    out[0, size], out[1, size] = start, at
                    size, start = size + 1, at + width
            at += width
        out[0, size], out[1, size] = start, end
        size += 1
    return size


@cache
def _keys(words: tuple[str, ...]) -> Array:
    spellings = (case(word).encode() for word in words for case in (str, str.upper, str.capitalize))
    keys = [_key(read_only(np.frombuffer(raw, np.uint8)), 0, len(raw)) for raw in spellings]
    return np.unique(np.array(keys, np.int64))


def regroup(
    text: Array, starts: Array, ends: Array, classes: Array, tokenization: Tokenization
) -> tuple[Array, Array]:
    size = _join(text, starts, ends, classes, _keys(tokenization.elided))
    if not tokenization.elided and not tokenization.clitics:
        return starts[:size], ends[:size]
    lists = _keys(tokenization.elided), _keys(tokenization.clitics), _keys(tokenization.whole)
    out = np.empty((2, size + len(text) // 2 + 1), np.uint32)
    size = _split(text, starts[:size], ends[:size], lists, out)
    return out[0, :size], out[1, :size]
