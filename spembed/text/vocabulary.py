"""Word types: the corpus's spellings, folded, and numbered from the most frequent down."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spembed.arrays import Array, slices
from spembed.numeric.hashing import word_hashes
from spembed.storage.folders import Folder
from spembed.text.formats.layout import BROKEN_WORD, OWN_TOKEN
from spembed.text.tokens import interning
from spembed.text.tokens.normaliser import Tokenization
from spembed.text.tokens.tokenizer import DIGIT, LETTER, as_bytes, token_kinds, tokenize

BOUNDARY = 0
# A word is taken for a name if more than this share of its uses start with a capital.
NAME_SHARE = 0.85
_HASHED = 30_000
_COMMON = 10_000


def _mend_broken_words(spellings: Array, counts: Array) -> Array:
    """Keep a line-end hyphen where the text has the word more often with it than without."""
    if BROKEN_WORD.encode() not in spellings.tobytes():
        return spellings
    names = interning.strings(spellings)
    seen: Counter[str] = Counter()
    for name, count in zip(names, counts.tolist(), strict=True):
        seen[name.lower()] += count
    for index, name in enumerate(names):
        if BROKEN_WORD in name:
            hyphenated, joined = (name.replace(BROKEN_WORD, mark) for mark in ("-", ""))
            names[index] = hyphenated if seen[hyphenated.lower()] > seen[joined.lower()] else joined
    return as_bytes("".join(f"{name} " for name in names))


def folded(spellings: Array, tokenization: Tokenization, keep_case: bool) -> Array:
    """Return a blob of spellings, normalised. Those beyond ASCII go apart, being slower."""
    starts = interning.spans(spellings)[0]
    is_plain = np.maximum.reduceat(spellings, starts) < 0x80
    order = np.argsort(is_plain, kind="stable")
    grouped, edges = interning.select(spellings, order), np.diff(starts, append=len(spellings))
    edges = np.append(0, np.cumsum(edges[order]))
    batches = (
        grouped[edges[part.start] : edges[part.stop]].tobytes().decode("utf-8", "replace")
        for part in slices(len(starts), 256)
    )
    joined = b"".join(tokenization.fold(batch, keep_case=keep_case).encode() for batch in batches)
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return interning.select(np.frombuffer(joined, np.uint8), places)


def _capitals(spellings: Array) -> tuple[Array, Array]:
    """Return whether each spelling's first letter is a capital, and whether its second is too."""
    # The scripts that have capitals spell nearly all of them in one or two bytes.
    capitals = np.zeros((256, 256), bool)
    for letter in filter(str.isupper, map(chr, range(0x800))):
        capitals[tuple(letter.encode())] = True
    padded, first = np.pad(spellings, (0, 3)), interning.spans(spellings)[0]
    second = first + 1 + (padded[first] >= 0x80)
    return capitals[padded[first], padded[first + 1]], capitals[padded[second], padded[second + 1]]


def build_vocabulary(
    corpus: Folder, folder: Folder, tokenization: Tokenization, keep_case: bool
) -> None:
    spelling_counts = corpus.load("counts")
    spellings = _mend_broken_words(corpus.load("spellings"), spelling_counts)
    table = interning.StringTable(len(spelling_counts) + 1)
    table.add_blob(as_bytes("\n "))  # The boundary comes first.
    types = table.add_blob(folded(spellings, tokenization, keep_case))
    counts = np.zeros(table.size, np.int64)
    np.add.at(counts, types, spelling_counts)
    # Ties go by content, so that the order of the text makes no difference.
    order = table.content_order()
    order = order[order != BOUNDARY]
    order = np.append(BOUNDARY, order[np.argsort(-counts[order], kind="stable")])
    rank = np.empty(table.size, np.int32)
    rank[order] = np.arange(table.size)
    types = rank[types]

    most = np.zeros(table.size, np.int64)
    np.maximum.at(most, types, spelling_counts)
    winners = np.flatnonzero(spelling_counts == most[types])
    tied = winners[np.bincount(types[winners])[types[winners]] > 1]
    names = interning.strings(interning.select(spellings, tied))
    winners = np.append(winners, tied[sorted(range(len(tied)), key=names.__getitem__)])
    commonest = np.zeros(table.size, np.int32)
    commonest[types[winners]] = winners

    first, second = _capitals(spellings)
    capitalised, shouted = (
        np.bincount(types, spelling_counts * chosen, table.size) / np.maximum(counts[order], 1)
        for chosen in (first, second)
    )
    folder.save("capitalised", capitalised.astype(np.float32))
    folder.save("shouted", shouted.astype(np.float32))

    words = interning.select(table.blob, order)
    folder.save("words", words)
    folder.save("counts", counts[order])
    folder.save("kinds", token_kinds(words, *interning.spans(words)))
    folder.save("types", types)
    folder.save("commonest", commonest)


@dataclass(frozen=True)
class Vocabulary:
    corpus: Folder
    folder: Folder
    tokenization: Tokenization
    keep_case: bool

    @cached_property
    def counts(self) -> Array:
        return self.folder.load("counts")

    @cached_property
    def word_ids(self) -> Array:
        """The types that hold a letter: not numbers, and not punctuation."""
        return np.flatnonzero(self.folder.load("kinds") == LETTER)

    @cached_property
    def totals(self) -> tuple[int, int]:
        """The corpus's running words and distinct words, numbers included."""
        counted = self.counts[self.folder.load("kinds") >= DIGIT]
        return int(counted.sum()), len(counted)

    @cached_property
    def capitalised(self) -> Array:
        """The share of each type's uses that start with a capital, or 0 if nearly all words do."""
        shares = self.folder.load("capitalised")
        return shares * (self._mean(shares) < 0.8)

    @cached_property
    def is_acronym(self) -> Array:
        """Whether each type is mostly written in capitals, in a text that is not."""
        shares = self.folder.load("shouted")
        return (shares > 0.5) & (self._mean(shares) < 0.5)

    def _mean(self, shares: Array) -> float:
        return float(np.average(shares[self.word_ids], weights=self.counts[self.word_ids]))

    def capitalised_in(self, row_of: Array, rows: int) -> Array:
        """Return the share with a capital for each of some rows, which `row_of` gives the types."""
        ids = np.flatnonzero(row_of[: len(self.counts)] >= 0)
        capitals, uses = (
            np.bincount(row_of[ids], self.counts[ids] * share, rows)
            for share in (self.capitalised[ids], 1)
        )
        return capitals / np.maximum(uses, 1)

    def name_flags(self, row_of: Array, rows: int) -> Array:
        """Return whether each row is a name: nearly always capitalised, as most words are not."""
        is_name = self.capitalised_in(row_of, rows) > NAME_SHARE
        return is_name & (is_name[:1000].mean() < 0.3)  # German capitalises all its nouns.

    @cached_property
    def common_hashes(self) -> Array:
        """A hash of each of the commonest types."""
        return word_hashes(self.names(np.arange(min(len(self.counts), _HASHED))))

    def names(self, ids: Array) -> list[str]:
        return interning.strings(interning.select(self._commonest(ids.max(initial=0) + 1), ids))

    def _commonest(self, count: int) -> Array:
        """Return a blob of at least the first `count` words. Most lookups need no more."""
        words, size = self.folder.load("words"), 16 * int(count)
        while size < len(words) and np.count_nonzero(words[:size] == 0x20) < count:
            size *= 2
        return words[:size]

    def commonest_spellings(self, ids: Array) -> list[str]:
        chosen = self.folder.load("commonest")[ids]
        blob = interning.select(self.corpus.load("spellings"), chosen)
        return self.tokenization.fold(
            blob.tobytes().decode("utf-8", "replace"), keep_case=True
        ).split(" ")[:-1]

    def unusual_spellings(self, words: Sequence[str]) -> tuple[list[str], list[str]]:
        """Return some words as they are mostly written, if that has Persian's half space, and
        then if it mixes letter case as `iPhone` does.
        """
        ids = self.find([word for word in words if " " not in word])
        chosen = self.folder.load("commonest")[ids[ids >= 0]]
        written = interning.strings(interning.select(self.corpus.load("spellings"), chosen))
        written = [word.replace(OWN_TOKEN, "") for word in written]
        mixed = [word for word in written if word[1:] != word[1:].lower() and not word.isupper()]
        return [word for word in written if "\u200c" in word], mixed

    def find(self, tokens: Sequence[str]) -> Array:
        """Return the id of each folded token, or -1."""
        for count in (_COMMON, len(self.counts)):
            table = interning.StringTable(count + len(tokens))
            known = len(table.add_blob(self._commonest(count)))
            ids = table.add_blob(as_bytes("".join(f"{token} " for token in tokens)))
            if (ids < known).all():
                break
        return np.where(ids < known, ids, -1)

    def spell(self, entries: Sequence[str]) -> list[list[str]]:
        """Return the tokens of some folded entries. What the text has as one token stays one."""
        chunks = list(dict.fromkeys(chunk for entry in entries for chunk in entry.split()))
        unknown = [c for c, i in zip(chunks, self.find(chunks), strict=True) if i < 0]
        unknown = [c for c in unknown if self.tokenization.segmenter or not c.isalnum()]
        cut = {chunk: tokenize(chunk, self.tokenization, keep_case=True) for chunk in unknown}
        return [
            [t for chunk in entry.split() for t in cut.get(chunk, [chunk])] for entry in entries
        ]

    def find_any_case(self, tokens: Sequence[str]) -> Array:
        """Return a row of ids for each lower-case token: itself and its capitalised forms, or
        -1.
        """
        cases = [str.lower, str.capitalize, str.upper] if self.keep_case else [str]
        ids = self.find([case(token) for token in tokens for case in cases])
        return ids.reshape(-1, len(cases))
