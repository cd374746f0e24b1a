"""The parts of speech that a corpus's files give, kept beside its text and not in it.

A reader writes one private character after a tagged word. It is taken out before the text is
stored, and what stays is an entry: the offset of the word's last byte, and the tag's number.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from spembed.arrays import Array
from spembed.storage.folders import Folder

NAMES, ENTRIES, BY_TOKEN = "text-tag-names", "text-tag-entries", "text-tags"
TAG_BITS = 12
# Further tags, and longer ones, are dropped. No tag has the number 0.
MOST_TAGS, LONGEST_TAG = (1 << TAG_BITS) - 3, 40
_FIRST_MARK, _MARK_START, _MARK_BYTES = 0x10F000, b"\xf4\x8f", 4
_MARK = re.compile("[\U0010f000-\U0010fffd]")


@dataclass
class Tags:
    """The tags of one file, or of a corpus."""

    numbers: dict[str, int] = field(default_factory=dict)
    entries: list[Array] = field(default_factory=list)

    @classmethod
    def load(cls, corpus: Folder | None) -> "Tags":
        if not (corpus and corpus.has(BY_TOKEN)):
            return cls()
        names = corpus.load_strings(NAMES)
        return cls({name: n for n, name in enumerate(names, 1)}, [corpus.load(ENTRIES)])

    def _number(self, tag: str) -> int:
        if len(self.numbers) < MOST_TAGS and len(tag) <= LONGEST_TAG and tag.isprintable():
            return self.numbers.setdefault(tag, len(self.numbers) + 1)
        return self.numbers.get(tag, 0)

    def mark(self, tag: str) -> str:
        """Return what a reader writes after a word with this tag."""
        return chr(_FIRST_MARK + number) if tag and (number := self._number(tag)) else ""

    def dropped(self, text: str) -> str:
        """Return a file's text without its marks, where the tags are not wanted."""
        return _MARK.sub("", text) if self.numbers else text

    def taken_out(self, block: bytes, start: int) -> bytes:
        """Return a block of a file's text without its marks. `start` is where it will lie."""
        if not (self.numbers and _MARK_START in block):
            return block
        text = np.frombuffer(block, np.uint8)
        places = np.flatnonzero((text[:-1] == _MARK_START[0]) & (text[1:] == _MARK_START[1]))
        numbers = (text[places + 2].astype(np.int64) & 0x3F) << 6 | text[places + 3] & 0x3F
        is_ours = numbers <= len(self.numbers)
        places, numbers = places[is_ours], numbers[is_ours]
        ends = start + places - _MARK_BYTES * np.arange(len(places)) - 1
        self.entries.append(ends << TAG_BITS | numbers)
        return np.delete(text, places[:, None] + np.arange(_MARK_BYTES)).tobytes()

    def add(self, other: "Tags", skipped: int, offset: int) -> None:
        """Take a file's tags, less those of its first `skipped` bytes. The rest is at `offset`."""
        numbers = np.array([0, *map(self._number, other.numbers)])
        for entries in other.entries:
            ends, theirs = np.divmod(entries[entries >> TAG_BITS >= skipped], 1 << TAG_BITS)
            self.entries.append((ends - skipped + offset) << TAG_BITS | numbers[theirs])

    def save(self, corpus: Folder, tiles: Iterable[tuple[int, int, Array]]) -> None:
        """Save each token's tag, given each stretch of text's bounds and its tokens' starts."""
        if not self.numbers:
            return
        entries = np.concatenate([np.empty(0, np.int64), *self.entries])

        def by_token(start: int, stop: int, starts: Array) -> Array:
            low, high = np.searchsorted(entries, [start << TAG_BITS, stop << TAG_BITS])
            ends, numbers = np.divmod(entries[low:high], 1 << TAG_BITS)
            tags = np.zeros(len(starts) + 1, np.uint16)
            tags[np.searchsorted(starts, ends - start, "right")] = numbers
            return tags[1:]

        corpus.save_rows(BY_TOKEN, (by_token(*tile) for tile in tiles), np.uint16, ())
        corpus.save(ENTRIES, entries)
        corpus.save_strings(NAMES, self.numbers)
