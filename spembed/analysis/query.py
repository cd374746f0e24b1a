"""The queries of a concordance: headwords, exact forms, wildcards and tags, in a row."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property

import numpy as np

from spembed.arrays import Array
from spembed.errors import SpembedError, UnknownWordError, shown
from spembed.model.model import Model
from spembed.model.token_tables import MARK
from spembed.storage.folders import Folder
from spembed.text import tags
from spembed.text.formats.layout import INNER_SPACE, OWN_TOKEN

MAX_QUERY_CHARACTERS, MAX_QUERIES = 200, 20
_QUOTES = '"“”„«»'
_QUOTED = f"[{_QUOTES}]([^{_QUOTES}]+)[{_QUOTES}]"
_CHUNK = re.compile(rf"{_QUOTED}(/\S+)?|\S+")
# A comma parts two queries, unless it is quoted, in a number, or followed by a space.
_NEXT_QUERY = re.compile(rf"{_QUOTED}|(?P<comma>(?<=\S)[,，](?=\S)(?!(?<=\d.)\d))")


@dataclass(frozen=True)
class Slot:
    """What one token of a query may be: some spellings, with one of some tags if `tags` is given.

    `row` is its word's, or -1. A slot `is_open` if it has a wildcard.
    """

    spellings: Array
    row: int = -1
    is_open: bool = False
    tags: Array | None = None


def several(queries: str | Iterable[str]) -> list[str]:
    """Return the queries in a list of them, or in a string with commas between them."""
    if isinstance(queries, str):
        queries = _NEXT_QUERY.sub(lambda at: "\n" if at["comma"] else at[0], queries).split("\n")
    if not 0 < len(listed := list(dict.fromkeys(queries))) <= MAX_QUERIES:
        raise SpembedError(f"There are {len(listed):,} queries. Give 1 to {MAX_QUERIES}.")
    return listed


def _wildcard(pattern: bytes) -> bytes:
    """Return a regular expression for the words of a blob, which never backtracks far."""
    first, *inner, last = map(re.escape, pattern.split(b"*"))
    return (
        b" " + first + b"".join(b"(?>[^ ]*?%s)" % part for part in inner) + b"[^ ]*%s(?= )" % last
    )


def matching(blob: bytes, pattern: bytes) -> Array:
    """Return the numbers of the strings that match, in a blob with a space before each."""
    starts = np.fromiter((found.start() for found in re.finditer(pattern, blob)), np.int64)
    return np.searchsorted(np.flatnonzero(np.frombuffer(blob, np.uint8) == 0x20), starts)


class QueryReader:
    """Turns a query into slots, by a text's tables of spellings and types."""

    def __init__(self, model: Model, files: Folder, type_of: Array, row_of_type: Array) -> None:
        self._lookup, self._files = model.lookup, files
        self._type_of, self._row_of_type = type_of, row_of_type

    @cached_property
    def _types(self) -> bytes:
        return b" " + self._files.load("text-words").tobytes()

    def _folded(self, word: str) -> bytes:
        return self._lookup.fold(word).replace(" ", INNER_SPACE).encode("utf-8", "replace")

    def _form(self, word: str) -> Slot:
        at = self._types.find(b" %s " % self._folded(word))
        number = self._types.count(b" ", 0, at) if at >= 0 else -1
        return Slot(
            self._type_of == number, max(int(self._row_of_type[number]), -1) if at >= 0 else -1
        )

    def _exact(self, word: str) -> Slot:
        """Return a form's slot. If it has a capital, only that letter case matches."""
        slot = self._form(word)
        if word != word.lower():
            blob = b" " + self._files.load("spellings").tobytes()
            pattern = b" %s?%s(?= )" % (
                OWN_TOKEN.encode(),
                re.escape(word.encode("utf-8", "replace")),
            )
            slot = replace(
                slot, spellings=np.isin(np.arange(len(self._type_of)), matching(blob, pattern))
            )
        return slot

    def _headword(self, word: str) -> Slot:
        if (row := self._lookup.find(word)) is None:
            return self._form(word)
        return Slot((self._row_of_type == row)[self._type_of], row)

    def _open(self, word: str) -> Slot:
        is_type = np.full(len(self._row_of_type), not word.strip("*"))
        is_type[matching(self._types, _wildcard(self._folded(word))) if word.strip("*") else []] = (
            True
        )
        return Slot((is_type & (self._row_of_type > MARK))[self._type_of], is_open=True)

    def _tags(self, tag: str) -> Array:
        if not self._files.has(tags.BY_TOKEN):
            raise SpembedError(
                f"/{tag} asks for a tag, and the corpus has none. Leave it out, or build from "
                "tagged files such as CoNLL-U."
            )
        names, wanted = self._files.load_strings(tags.NAMES), tag.upper().replace("[", "[[]")
        if not any(is_named := [fnmatchcase(name.upper(), wanted) for name in names]):
            raise SpembedError(
                f"The corpus has no tag {shown(tag)}. It has: {', '.join(sorted(names)[:60])}."
            )
        return np.array([False, *is_named])

    def _slots(self, word: str, *, is_quoted: bool) -> Iterator[Slot]:
        read = self._exact if is_quoted else self._headword
        if (whole := read(word)).spellings.any() and word != "*":
            yield whole
        elif "*" in word and not is_quoted:
            yield self._open(word)
        elif len(chunks := word.replace("_", " ").split()) > 1:
            yield from (slot for one in chunks for slot in self._slots(one, is_quoted=is_quoted))
        else:
            yield from map(read, self._lookup.tokens(word))

    def _chunk(self, found: re.Match[str]) -> list[Slot]:
        word, tag = found[1] or found[0], (found[2] or "/")[1:]
        if not found[1] and not self._headword(word).spellings.any():
            start, _, end = word.rpartition("/")
            is_tagged = self._files.has(tags.BY_TOKEN) or (end.isupper() and not start.isupper())
            word, tag = (start, end) if start and end and is_tagged else (word, "")
        slots = list(self._slots(word.strip(), is_quoted=bool(found[1])))
        return [*slots[:-1], replace(slots[-1], tags=self._tags(tag))] if tag and slots else slots

    def slots(self, query: str) -> list[Slot]:
        """Return a slot for each token of a query. One that cannot occur is refused."""
        slots = []
        if len(query) <= MAX_QUERY_CHARACTERS:
            is_plain = not any(mark in query for mark in f"*{_QUOTES}")
            slots = [self._headword(query)] if is_plain else []
            if not (slots and slots[0].spellings.any()):
                slots = [slot for found in _CHUNK.finditer(query) for slot in self._chunk(found)]
        if not slots or not all(slot.spellings.any() for slot in slots):
            message, close = (
                f"{shown(query)} does not occur in the text.",
                self._lookup.close_spellings,
            )
            raise UnknownWordError(message, "Try another word.", lambda: close(query))
        return slots
