"""A model's own text as tokens again, for what its counts do not hold."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from spembed.arrays import Array
from spembed.compute.runner import Runner
from spembed.corpus import chunks, interning
from spembed.corpus.quotes import Quote, Quoter
from spembed.corpus.spelling import headword
from spembed.corpus.tokenizer import find_tokens
from spembed.model.folder import SavedModel

# So many shards are read, from all over the text: some 20 million words.
MOST_SHARDS = 8
_BYTES_PER_TOKEN = 40


class Passages:
    """`tokens` are numbers of `words`. Each part of them starts at a place in the corpus."""

    def __init__(self, saved: SavedModel, runner: Runner) -> None:
        self.saved, self.quoter = saved, Quoter(saved.files)
        count = len(self.quoter.first_tokens) - 1
        self.shards = list(range(0, count, -(-count // MOST_SHARDS)))
        sizes = np.diff(self.quoter.first_tokens)[self.shards]
        runner.require(_BYTES_PER_TOKEN * int(sizes.sum()), "reading the model's text")
        self.starts = np.concatenate([[0], np.cumsum(sizes)])
        self.numbers: dict[str, int] = {}
        self._as_folded: Counter[str] = Counter()
        parts = []
        for ids, spellings, names in runner.map(self._tokenized, self.shards):
            numbers = [self.numbers.setdefault(name, len(self.numbers)) for name in names]
            parts.append(np.array(numbers, np.int32)[ids])
            seen = zip(spellings, names, np.bincount(ids).tolist(), strict=False)
            self._as_folded.update({name: n for spelling, name, n in seen if spelling == name})
        self.tokens, self.words = np.concatenate(parts), list(self.numbers)
        saved.files.require("text-0", len(self.tokens) == self.starts[-1])

    def _tokenized(self, shard: int) -> tuple[Array, list[str], list[str]]:
        text, record = self.quoter.text(shard), self.saved.record
        table, ids = interning.StringTable(1 << 16), [np.empty(0, np.int32)]
        for part in chunks.tiles(text, chunks.TILE_BYTES):
            padded = np.pad(text[part], (0, interning.PADDING + 1))
            ids.append(table.add_spans(padded, *find_tokens(text[part], record.writing)))
        spelled = table.blob.tobytes().decode("utf-8", "replace")
        names = record.writing.fold(spelled, keep_case=record.keep_case).split(" ")[:-1]
        return np.concatenate(ids), spelled.split(" "), list(map(headword, names))

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.tokens, minlength=len(self.words))

    def count_of(self, word: str) -> int:
        return int(self.counts[self.numbers[word]]) if word in self.numbers else 0

    def share_in_small_letters(self, word: str) -> float:
        return self._as_folded[word] / max(self.count_of(word), 1)

    def side_by_side(self, pairs: Sequence[tuple[str, str]]) -> tuple[Array, Array]:
        """How often each pair of its words stands side by side, and one place where it does."""
        numbers = np.array([[self.numbers[word] for word in pair] for pair in pairs], int).reshape(
            -1, 2
        )
        first, second = (np.isin(np.arange(len(self.words)), side) for side in numbers.T)
        places = np.flatnonzero(first[self.tokens[:-1]] & second[self.tokens[1:]])
        keys = self.tokens[places].astype(np.int64) << 32 | self.tokens[places + 1]
        seen, at, counts = np.unique(np.append(keys, -1), return_index=True, return_counts=True)
        wanted = numbers[:, 0] << 32 | numbers[:, 1]
        found = np.minimum(np.searchsorted(seen, wanted), len(seen) - 1)
        return counts[found] * (seen[found] == wanted), np.append(places, 0)[at[found]]

    def sentences(self, words: Iterable[str]) -> dict[str, str]:
        """A sentence for each word, or pair of words, that has one here."""
        lasts = np.zeros(len(self.words), np.int64)
        lasts[self.tokens] = np.arange(len(self.tokens))
        listed = set(words)
        places = {word: lasts[self.numbers[word]] for word in listed & self.numbers.keys()}
        halves = ((word, word.partition(" ")[::2]) for word in listed - places.keys())
        pairs = {word: pair for word, pair in halves if self.numbers.keys() >= set(pair)}
        seen = zip(pairs, *self.side_by_side(list(pairs.values())), strict=True)
        places |= {word: at for word, count, at in seen if count}
        return {
            word: self._quote(at).text
            for word, at in sorted(places.items(), key=lambda item: item[1])
        }

    def uses(self, forms: Iterable[str], most: int) -> list[Quote]:
        """Some uses of any of the forms, from all over the text."""
        places = np.flatnonzero(
            np.isin(self.tokens, [self.numbers.get(form, -1) for form in forms])
        )
        return list(map(self._quote, places[:: len(places) // most + 1]))

    def _quote(self, at: int) -> Quote:
        part = np.searchsorted(self.starts, at, "right") - 1
        return self.quoter.quote(
            int(self.quoter.first_tokens[self.shards[part]] + at - self.starts[part])
        )
