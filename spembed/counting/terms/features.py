"""The numbers that an n-gram is judged by. None names a word or a language.

Where its two ends each have a value, the features are the lesser and the greater, since languages
differ in which end is the head.
"""

from dataclasses import dataclass

import numpy as np

from spembed.arrays import Array
from spembed.counting.terms.ngrams import LONGEST, NgramTrie
from spembed.numeric.jit import kernel
from spembed.runner import Runner
from spembed.text.stream import looked_up

# What a token is to its neighbour. A mark or a line end is a break.
KINDS = "content", "function", "conjunction", "break"
CONTENT, FUNCTION, CONJUNCTION, BREAK = range(len(KINDS))
# An n-gram that is used again within so many tokens is being talked about.
NEAR_TOKENS = 150
_HABITS = 2 * len(KINDS)


@kernel
def _add_surroundings(
    tokens: Array,
    places: Array,
    indices: Array,
    length: int,
    habits: Array,
    kinds: Array,
    out: Array,
) -> None:
    """Add what stands around the n-grams at places: (n,) of tokens to out: (n-grams, columns).

    kinds: (types,). habits: (types, h). The columns count the kinds before and after; whole slots
    of a symmetric pattern; uses again in one line; and the habits of the two neighbours.
    """
    last, width, line_start, seen = np.full(len(out), -1), habits.shape[1], 0, 0
    for use in range(len(places)):
        if indices[use] < 0:
            continue
        at, row = places[use], out[indices[use]]
        for passed in range(seen, at):
            line_start = passed if tokens[passed] == 0 else line_start
        left, right, seen = tokens[at - 1], tokens[at + length], at
        before, after = kinds[left], kinds[right]
        row[before] += 1
        row[len(KINDS) + after] += 1
        fills_slot = CONTENT not in (before, after) and CONJUNCTION in (before, after)
        row[_HABITS] += fills_slot
        row[_HABITS + 1] += last[indices[use]] > max(line_start, at - NEAR_TOKENS)
        last[indices[use]] = at
        for habit in range(width):
            row[_HABITS + 2 + habit] += habits[left, habit]
            row[_HABITS + 2 + width + habit] += habits[right, habit]


@dataclass(frozen=True)
class _Surroundings:
    """Sums over the uses of single words, or of the `chosen` n-grams of each length."""

    trie: NgramTrie
    kinds: Array
    habits: Array
    chosen: list[Array]
    firsts: Array | None

    def __call__(self, shards: slice) -> Array:
        sizes = [int(numbers.max(initial=-1)) + 1 for numbers in self.chosen]
        out = np.zeros((sum(sizes), _HABITS + 2 + 2 * self.habits.shape[1]), np.int64)
        parts = np.split(out, np.cumsum(sizes))
        for span in map(self.trie.stream.read, self.trie.stream.shards[shards]):
            found = zip(self.trie.occurrences(span, self.firsts), self.chosen, parts, strict=False)
            for length, ((places, indices), numbers, part) in enumerate(found, 1):
                uses = places, looked_up(numbers, indices)
                if len(part):
                    _add_surroundings(span.tokens, *uses, length, self.habits, self.kinds, part)
        return out


def _numbered(is_chosen: Array) -> Array:
    return np.where(is_chosen, np.cumsum(is_chosen) - 1, -1).astype(np.int32)


@dataclass(frozen=True)
class Words:
    """What is known of each word of the trie. `kinds` is by type."""

    counts: Array
    capitalised: Array
    is_function: Array
    kinds: Array


class NgramFeatures:
    """`words` has the candidates' words, filled up with -1, and `values` their features."""

    def __init__(self, trie: NgramTrie, known: Words, runner: Runner) -> None:
        self._trie, self._known, self._runner = trie, known, runner
        self._total = known.counts.sum()
        self.values: dict[str, Array] = {}
        by_length = [trie.words(length) for length in range(2, LONGEST + 1)]
        chosen = [~known.is_function[words[:, 0]] for words in by_length]
        own = self._shares(
            NgramTrie(trie.stream, trie.word_of), np.zeros((1, 0)), [known.counts > 0]
        )
        habits = own[:, [BREAK, FUNCTION, len(KINDS) + BREAK, len(KINDS) + FUNCTION]]
        around = self._shares(
            trie, habits, [known.counts < 0, *chosen], trie.only(np.flatnonzero(~known.is_function))
        )
        parts = [self._of_length(*one, own) for one in zip(by_length, chosen, strict=True)]
        self.words = np.vstack(
            [
                np.pad(words[kept], [(0, 0), (0, LONGEST - words.shape[1])], constant_values=-1)
                for words, kept in zip(by_length, chosen, strict=True)
            ]
        )
        self.values = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        self.values |= {f"around_{column}": values for column, values in enumerate(around.T)}

    def _shares(
        self, trie: NgramTrie, habits: Array, chosen: list[Array], firsts: Array | None = None
    ) -> Array:
        """Return what stands on each side of the chosen n-grams, as shares.

        Habits are summed as whole numbers, so that no order of shards changes a sum.
        """
        by_type = np.round(1000 * np.pad(habits, [(0, 1), (0, 0)])).astype(np.int16)
        by_type = by_type[np.minimum(trie.word_of, len(habits))]
        count = _Surroundings(
            trie, self._known.kinds, by_type, list(map(_numbered, chosen)), firsts
        )
        sums = trie.stream.summed(count, "Weighing n-grams", self._runner)
        return (sums / np.maximum(sums[:, : len(KINDS)].sum(axis=1, keepdims=True), 1)).astype(
            np.float32
        )

    def _counts(self, words: Array) -> Array:
        length = words.shape[1]
        counts = self._known.counts if length == 1 else self._trie.levels[length - 2].counts
        return counts[self._trie.find(words)]

    def _extensions(self, length: int) -> Array:
        """Return (2, n-grams) counts of each one's commonest extension by a word, at each end."""
        most = np.zeros((2, len(self._trie.levels[length - 2].keys)))
        if length < LONGEST:
            longer, counts = self._trie.words(length + 1), self._trie.levels[length - 1].counts
            for side, inner, end in zip(
                most, (longer[:, 1:], longer[:, :-1]), (0, -1), strict=True
            ):
                is_content = ~self._known.is_function[longer[:, end]]
                np.maximum.at(side, self._trie.find(inner), counts * is_content)
        return most

    def _of_length(self, every: Array, kept: Array, own: Array) -> dict[str, Array]:
        known, trie, length = self._known, self._trie, every.shape[1]
        words, counts = every[kept], trie.levels[length - 2].counts[kept]
        ends, pairs = words[:, [0, -1]].T, trie.words(2)
        rests = np.array([self._counts(words[:, 1:]), self._counts(words[:, :-1])])
        is_content = ~known.is_function[pairs].any(axis=1)
        partners = [np.bincount(side[is_content], minlength=len(own)) for side in pairs.T]
        paired = [np.bincount(s, trie.levels[0].counts * is_content, len(own)) for s in pairs.T]
        reverse = trie.find(words[:, ::-1])
        by_end = {
            "frequency": known.counts[ends] / self._total,
            "share": counts / known.counts[ends],
            "information": np.log(counts * self._total / (known.counts[ends] * rests)),
            "capitalised": known.capitalised[ends],
            "partners": np.array([partners[n][end] for n, end in enumerate(ends)]),
            "paired": np.array([paired[n][end] for n, end in enumerate(ends)]) / known.counts[ends],
            "extension": self._extensions(length)[:, kept] / counts,
            **{f"own_{column}": own[ends, column] for column in range(_HABITS + 2)},
        }
        return {
            "count": counts,
            "rate": counts / self._total,
            "content_words": (~known.is_function[words]).sum(axis=1),
            "ends_in_function": known.is_function[ends[1]],
            "reversed": np.append(trie.levels[length - 2].counts, 0)[reverse] / counts,
            **{f"{name}_least": values.min(axis=0) for name, values in by_end.items()},
            **{f"{name}_most": values.max(axis=0) for name, values in by_end.items()},
        }
