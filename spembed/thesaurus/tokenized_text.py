"""A model's own text as tokens again, for what its counts do not hold."""

from collections.abc import Iterable, Sequence

import numpy as np

from spembed.arrays import Array
from spembed.model.saved import SavedModel
from spembed.runner import Runner
from spembed.text import shards
from spembed.text.formats.layout import INNER_SPACE
from spembed.text.quotes import Quote, Quoter
from spembed.text.tokens import interning
from spembed.text.tokens.normaliser import headword
from spembed.text.tokens.tokenizer import find_tokens
from spembed.text.vocabulary import folded

# So many shards are read, from all over the text: some 20 million words.
MOST_SHARDS = 8
_BYTES_PER_TOKEN, _PRIME = 40, 4_000_037


class TokenizedText:
    """Some shards of a model's text. `tokens` are indices into `words`."""

    def __init__(self, saved: SavedModel, runner: Runner) -> None:
        self.saved, self.quoter = saved, Quoter(saved.files)
        count = len(self.quoter.first_tokens) - 1
        self.shards = list(range(0, count, -(-count // MOST_SHARDS)))
        sizes = np.diff(self.quoter.first_tokens)[self.shards]
        runner.require(_BYTES_PER_TOKEN * int(sizes.sum()), "reading the model's text")
        self.starts = np.concatenate([[0], np.cumsum(sizes)])
        table = interning.StringTable(1 << 16)
        parts = [
            table.add_blob(blob).take(ids) for ids, blob in runner.map(self._tokenized, self.shards)
        ]
        blob = folded(table.blob, saved.record.tokenization, saved.record.keep_case)
        names = interning.strings(blob)
        if INNER_SPACE.encode() in blob.tobytes():
            names = list(map(headword, names))
        self.words = list(dict.fromkeys(names))
        self.numbers = dict(zip(self.words, range(len(self.words)), strict=True))
        numbers = np.fromiter(map(self.numbers.__getitem__, names), np.int32)
        seen = sum(np.bincount(part, minlength=len(names)) for part in parts)
        is_folded = np.fromiter(map(str.__eq__, interning.strings(table.blob), names), bool)
        self.counts, self._as_folded = (
            np.bincount(numbers, uses, len(self.words)).astype(int)
            for uses in (seen, seen * is_folded)
        )
        self.tokens = np.concatenate([numbers.take(part) for part in parts])
        saved.files.require("text-0", len(self.tokens) == self.starts[-1])

    def _tokenized(self, shard: int) -> tuple[Array, Array]:
        text, tokenization = self.quoter.text(shard), self.saved.record.tokenization
        table, ids = interning.StringTable(1 << 16), [np.empty(0, np.int32)]
        for part in shards.tiles(text, shards.TILE_BYTES):
            padded = np.pad(text[part], (0, interning.PADDING + 1))
            ids.append(table.add_spans(padded, *find_tokens(text[part], tokenization)))
        return np.concatenate(ids), table.blob

    def count_of(self, word: str) -> int:
        return int(self.counts[self.numbers[word]]) if word in self.numbers else 0

    def share_in_small_letters(self, word: str) -> float:
        uses = self.count_of(word)
        return uses and float(self._as_folded[self.numbers[word]] / uses)

    def side_by_side(self, pairs: Sequence[tuple[str, str]]) -> tuple[Array, Array]:
        """How often each pair of its words stands side by side, and one place where it does."""
        numbers = np.array([[self.numbers[word] for word in pair] for pair in pairs], int).reshape(
            -1, 2
        )
        first, second = (np.isin(np.arange(len(self.words)), side) for side in numbers.T)
        places = np.flatnonzero(first[self.tokens[:-1]] & second[self.tokens[1:]])
        keys = self.tokens[places].astype(np.int64) << 32 | self.tokens[places + 1]
        wanted, order = np.unique(numbers[:, 0] << 32 | numbers[:, 1], return_inverse=True)
        # Most words that may start a pair and that may end one make no pair together.
        is_likely = np.isin(keys % _PRIME, wanted % _PRIME, kind="table")
        keys, places = keys[is_likely], places[is_likely]
        found = np.minimum(np.searchsorted(wanted, keys), len(wanted) - 1)
        found, places = found[wanted[found] == keys], places[wanted[found] == keys]
        firsts = np.zeros(len(wanted), np.int64)
        firsts[found[::-1]] = places[::-1]
        return np.bincount(found, minlength=len(wanted))[order], firsts[order]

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
