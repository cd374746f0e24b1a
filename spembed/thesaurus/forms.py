"""How a model's text spells its words: each form's count, and which stand side by side."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from spembed.analysis.indexed_text import IndexedText
from spembed.arrays import Array

MOST_FORMS = 200_000


class Forms:
    """The commonest forms of an indexed text. A form's number is that of its type there."""

    def __init__(self, text: IndexedText) -> None:
        self.text, self.words = text, text.type_names(MOST_FORMS)
        self.numbers = dict(zip(self.words, range(len(self.words)), strict=True))
        self.counts = np.bincount(text.type_of, text.spelling_counts)[:MOST_FORMS].astype(int)

    @cached_property
    def form_of(self) -> Array:
        """Each spelling's form. The rarer ones all have the number after the last."""
        return np.minimum(self.text.type_of, len(self.words))

    def count_of(self, word: str) -> int:
        return int(self.counts[self.numbers[word]]) if word in self.numbers else 0

    def share_spelt(self, word: str) -> float:
        """Return the share of a form's uses that are spelt just so."""
        form = self.text.model.lookup.fold(word)
        spellings = np.flatnonzero(self.text.type_of == self.numbers.get(form, -1)).tolist()
        plain = [one for one in spellings if self.text.spelling(one) == word.encode()]
        return float(self.text.spelling_counts[plain].sum() / max(self.count_of(form), 1))

    def side_by_side(self, pairs: Sequence[tuple[str, str]]) -> tuple[Array, Array]:
        """Return how often each pair of forms stands side by side, and one place where it does."""
        numbers = np.array([[self.numbers[w] for w in pair] for pair in pairs], int).reshape(-1, 2)
        wanted, order = np.unique(numbers[:, 0] << 32 | numbers[:, 1], return_inverse=True)
        first, second = (np.isin(np.arange(len(self.words) + 1), side) for side in numbers.T)
        counts, positions = np.zeros((2, len(wanted)), np.int64)
        for shard in self.text.shards:
            tokens = self.text.read(shard, self.form_of)
            places = np.flatnonzero(first[tokens[:-1]] & second[tokens[1:]])
            keys = tokens[places].astype(np.int64) << 32 | tokens[places + 1]
            found = np.minimum(np.searchsorted(wanted, keys), len(wanted) - 1)
            found, places = found[is_pair := wanted[found] == keys], places[is_pair]
            counts += np.bincount(found, minlength=len(wanted))
            positions[found] = self.text.firsts[shard] + places
        return counts[order], positions[order]

    def sentences(self, words: Iterable[str]) -> dict[str, str]:
        """Return a sentence for each form, or pair of forms, that the text has."""
        lasts, listed = np.zeros(len(self.words) + 1, np.int64), set(words)
        for shard in self.text.shards:
            tokens = self.text.read(shard, self.form_of)
            lasts[tokens] = self.text.firsts[shard] + np.arange(len(tokens))
        places = {word: lasts[self.numbers[word]] for word in listed & self.numbers.keys()}
        halves = ((word, word.partition(" ")[::2]) for word in listed - places.keys())
        pairs = {word: pair for word, pair in halves if self.numbers.keys() >= set(pair)}
        seen = zip(pairs, *self.side_by_side(list(pairs.values())), strict=True)
        places |= {word: at for word, count, at in seen if count}
        return {word: self.text.quote(int(at)).text for word, at in places.items()}
