"""From a token's position back to its sentence, file and line."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate

import msgspec
import numpy as np

from spembed.arrays import Array
from spembed.storage.folders import DamagedError, Folder
from spembed.text.documents import Documents
from spembed.text.formats.layout import BROKEN_WORD, SOFT_LINE_END, as_written
from spembed.text.tokens.normaliser import LINE_ENDS, Tokenization

_CONTEXT_BYTES = 300
# A full stop after a lone capital or a short title is more often an abbreviation's.
_TITLES = "[A-Z]", "Mr|Dr|St|Ms|vs", "Mrs"
ABBREVIATED = "|".join(_TITLES)
_BROKEN = re.compile(rf"\w+{BROKEN_WORD}\w+")
# The mark comes first, which lets the search skip all other characters quickly.
SENTENCE_END = re.compile(
    rf"[{LINE_ENDS}.!?।؟。！？](?:(?<=[{LINE_ENDS}])|(?<=[。！？])[”」』）]*|"
    + "".join(rf"(?<!\b(?:{titles}).)" for titles in _TITLES)
    + r"[\"'”’)]*\s)"
)


@dataclass(frozen=True)
class Quote:
    """A sentence as it was written. `text[start:end]` is the token that was asked for."""

    text: str
    file: str
    line: int
    start: int
    end: int
    fields: dict[str, str]


class Quoter:
    def __init__(self, folder: Folder, is_word: Callable[[str], bool] = str.isalpha) -> None:
        """`is_word` tells whether a word that a line end broke keeps its hyphen."""
        self._folder, self._is_word = folder, is_word
        record = folder.load_record("corpus")
        try:
            self.first_tokens, self.first_bytes, self._lines = (
                [0, *accumulate(int(shard[key]) for shard in record["shards"])]
                for key in ("tokens", "bytes", "lines")
            )
            self.source_offsets = [int(source["offset"]) for source in record["sources"]]
            self.names = [str(source["name"]) for source in record["sources"]]
            # A file that was added again after it had grown starts further down.
            self._lines_before = [int(one.get("lines_before", 0)) for one in record["sources"]]
            self.tokenization = msgspec.convert(record["tokenization"], Tokenization)
        except (KeyError, TypeError, ValueError, msgspec.ValidationError) as error:
            raise DamagedError(folder.path, f"its list of shards lacks {error}") from error
        self.documents = Documents(folder)
        self._load = lru_cache(None)(self._load_checked)
        self._line_ends = lru_cache(8)(self._find_line_ends)
        self._spans = lru_cache(1)(self._find_spans)
        self._first_line = lru_cache(None)(self._line_at)

    def _load_checked(self, name: str) -> Array:
        kind, shape = (np.uint8, (None,)) if name.startswith("text") else (np.int32, (None, 2))
        return self._folder.array(name, (kind,), shape)

    def text(self, shard: int) -> Array:
        return self._load(f"text-{shard}")

    def lines(self, shard: int) -> Array:
        """Return the token and the byte at which each line ends."""
        return self._load(f"lines-{shard}")

    def _find_line_ends(self, shard: int) -> Array:
        """Return the byte of each line end in a shard.

        Only a shard with line ends inside records has to be searched for them.
        """
        stored = self.lines(shard)
        if len(stored) == self._lines[shard + 1] - self._lines[shard]:
            return stored[:, 1].astype(np.int64)
        text = self.text(shard)
        return np.flatnonzero((text == ord("\n")) | (text == ord(SOFT_LINE_END)))

    def _find_spans(self, shard: int, begin: int, end: int) -> tuple[Array, Array]:
        from spembed.text.tokens.tokenizer import find_tokens  # It loads the compiler.

        return find_tokens(self.text(shard)[begin:end], self.tokenization)

    def _line_at(self, offset: int) -> int:
        shard = bisect_right(self.first_bytes, offset) - 1
        within = np.searchsorted(self._line_ends(shard), offset - self.first_bytes[shard])
        return self._lines[shard] + int(within)

    def quote(self, position: int) -> Quote:
        """Return the sentence around a token. Many quotes come fastest in order of position."""
        try:
            return self._quote(position)
        except (IndexError, ValueError, OverflowError) as error:
            raise DamagedError(self._folder.path, f"it has no token {position}") from error

    def _mended(self, broken: re.Match[str]) -> str:
        hyphenated, joined = (broken[0].replace(BROKEN_WORD, mark) for mark in ("-", ""))
        return hyphenated if self._is_word(hyphenated) and not self._is_word(joined) else joined

    def around(self, shard: int, start: int, end: int) -> tuple[str, str, str]:
        """Return some bytes of a shard, between what their sentence has before and after them."""
        text = self.text(shard)

        def piece(low: int, high: int) -> str:
            found = as_written(text[max(low, 0) : high].tobytes().decode("utf-8", "ignore"))
            return _BROKEN.sub(self._mended, found) if BROKEN_WORD in found else found

        before, after = piece(start - _CONTEXT_BYTES, start), piece(end, end + _CONTEXT_BYTES)
        word = piece(start, end)
        if stops := list(SENTENCE_END.finditer(before)):
            before = before[stops[-1].end() :]
        elif start > _CONTEXT_BYTES:
            before = "… " + before.split(" ", 1)[-1].lstrip()
        stop = SENTENCE_END.search(word + after, len(word))
        if stop:
            after = after[: stop.end() - len(word)]
        elif end + _CONTEXT_BYTES < len(text):
            after = after.rsplit(" ", 1)[0].rstrip() + " …"
        return before.lstrip(), word, after.rstrip()

    def line_of(self, position: int) -> tuple[int, int, int, int]:
        """Return a token's shard, its line's bytes there, and how many tokens come before it."""
        shard = bisect_right(self.first_tokens, position) - 1
        lines, token = self.lines(shard), position - self.first_tokens[shard]
        line = bisect_left(lines[:, 0], token)
        first_token, begin = lines[line - 1].tolist() if line else (0, 0)
        end = int(lines[line, 1]) if line < len(lines) else len(self.text(shard))
        return shard, begin, end, token - first_token

    @cached_property
    def document_starts(self) -> Array:
        """The position of each document's first token."""
        shards = range(len(self.first_tokens) - 1)
        firsts = np.column_stack([self.first_tokens, self.first_bytes])
        ends = np.vstack([[[-1, -1]], *(self.lines(shard) + firsts[shard] for shard in shards)])
        return ends[np.searchsorted(ends[:, 1], self.documents.starts) - 1, 0] + 1

    def documents_at(self, positions: Array) -> Array:
        return np.maximum(np.searchsorted(self.document_starts, positions, "right") - 1, 0)

    def _quote(self, position: int) -> Quote:
        shard, begin, end, token = self.line_of(position)
        return self.at(
            shard, *(begin + int(edge[token]) for edge in self._spans(shard, begin, end))
        )

    def at(self, shard: int, start: int, end: int) -> Quote:
        """Return the sentence around some bytes of a shard."""
        before, word, after = self.around(shard, start, end)
        offset = self.first_bytes[shard] + start
        source = bisect_right(self.source_offsets, offset) - 1
        number = self._line_at(offset) - self._first_line(self.source_offsets[source]) + 1
        number += self._lines_before[source]
        sentence = before + word + after
        span = len(before), len(before) + len(word)
        fields = self.documents.fields(self.documents.at(offset))
        return Quote(sentence, self.names[source], number, *span, fields)
