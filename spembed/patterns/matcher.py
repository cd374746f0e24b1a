"""Find the instances of patterns in word ids."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spembed.arrays import Array, slices
from spembed.numeric.jit import kernel
from spembed.patterns.files import CLAUSE_END, CLAUSE_MARKS, MAX_PATTERN_TOKENS, WILDCARDS
from spembed.text.multiword import Text
from spembed.text.stream import TokenStream

PATTERN_BITS, ROW_BITS = 12, 25
_BATCH = 1 << 18
# A word type's entry holds its number among the patterns' words, and this flag.
_ENDS_CLAUSE = 1 << 20
_NUMBER = _ENDS_CLAUSE - 1
# The columns of a pattern's plan. Offsets are from its anchor, which is its rarest word.
_INDEX, _X, _Y, _CHECKS, _FIRST_CHECK = range(5)


@kernel
def _anchors(tokens: Array, start: int, stop: int, is_anchor: Array) -> Array:
    """Return the indices at which tokens: (n,) has a pattern's anchor. is_anchor: (types,)."""
    anchors = np.empty(stop - start + 1, np.int32)
    count = 0
    for at in range(start, stop):
        anchors[np.uint64(count)] = at
        count += is_anchor[np.uint32(tokens[np.uint64(at)])]
    return anchors[:count]


@kernel
def _match(
    tokens: Array,
    anchors: Array,
    literal_of: Array,
    row_of: Array,
    plans: Array,
    first_plan: Array,
    out: Array,
) -> int:
    """Write each instance's key and the place of its X to out: (2, room). Returns how many.

    literal_of, row_of: (types,). plans: (patterns, steps), which first_plan groups by anchor.
    """
    size = 0
    for at in anchors:
        literal = literal_of[tokens[at]] & _NUMBER
        for plan in range(first_plan[literal], first_plan[literal + 1]):
            x, y = row_of[tokens[at + plans[plan, _X]]], row_of[tokens[at + plans[plan, _Y]]]
            matches = (x >= 0) & (y >= 0) & (x != y)
            for check in range(_FIRST_CHECK, _FIRST_CHECK + 2 * plans[plan, _CHECKS], 2):
                found, wanted = literal_of[tokens[at + plans[plan, check]]], plans[plan, check + 1]
                matches &= found & (_ENDS_CLAUSE if wanted == _ENDS_CLAUSE else _NUMBER) == wanted
            out[0, size] = (np.int64(x) << ROW_BITS | y) << PATTERN_BITS | plans[plan, _INDEX]
            out[1, size] = at + plans[plan, _X]
            size += matches
    return size


def split_keys(keys: Array) -> tuple[Array, Array, Array]:
    """Return the rows of X and Y, and the pattern's index."""
    pairs = keys >> PATTERN_BITS
    return pairs >> ROW_BITS, pairs & (1 << ROW_BITS) - 1, keys & (1 << PATTERN_BITS) - 1


@dataclass(frozen=True)
class Matcher:
    stream: TokenStream
    literal_of: Array
    row_of: Array
    plans: Array
    first_plan: Array
    is_anchor: Array

    @classmethod
    def compile(cls, patterns: Sequence[tuple[str, ...]], text: Text, row_of: Array) -> "Matcher":
        """Return a matcher. `row_of` has the row of each type that may be X or Y, or -1."""
        words = sorted(
            {token for tokens in patterns for token in tokens} - {*WILDCARDS, CLAUSE_END}
        )
        literal = {word: number for number, word in enumerate(words, 1)}
        literal_of = np.zeros(len(text.counts), np.int32)
        frequency = {}
        for word, ids in zip(words, text.vocabulary.find_any_case(words), strict=True):
            literal_of[ids[ids >= 0]] = literal[word]
            frequency[word] = text.counts[ids[ids >= 0]].sum()
        marks = text.vocabulary.find(CLAUSE_MARKS)
        literal_of[marks[marks >= 0]] |= _ENDS_CLAUSE
        literal[CLAUSE_END], frequency[CLAUSE_END] = _ENDS_CLAUSE, np.inf
        anchored = []
        for index, tokens in enumerate(patterns):
            places = [at for at, token in enumerate(tokens) if token not in WILDCARDS]
            anchor = min(places, key=[frequency.get(token, 0) for token in tokens].__getitem__)
            places.remove(anchor)
            plan = [index, tokens.index("X") - anchor, tokens.index("Y") - anchor, len(places)]
            for at in places:
                plan += [at - anchor, literal[tokens[at]]]
            padding = [0] * (_FIRST_CHECK + 2 * MAX_PATTERN_TOKENS - len(plan))
            anchored.append([literal[tokens[anchor]], *plan, *padding])
        table = np.array(sorted(anchored), np.int64).reshape(-1, 5 + 2 * MAX_PATTERN_TOKENS)
        first_plan = np.searchsorted(table[:, 0], np.arange(len(words) + 2))
        tables = literal_of, np.array(row_of), table[:, 1:].copy(), first_plan
        return cls(text.stream, *tables, (np.diff(first_plan) > 0)[literal_of & _NUMBER])

    def instances(self, shard: int) -> tuple[Array, Array]:
        """Return each instance's key, and the position of its X in the corpus."""
        span = self.stream.read(shard)
        anchors = _anchors(span.tokens, span.start, span.stop, self.is_anchor)
        tables = self.literal_of, self.row_of, self.plans, self.first_plan
        out = np.empty((2, _BATCH + 1), np.int64)
        found = [out[:, :0]]
        for batch in slices(len(anchors), _BATCH // max(1, np.diff(self.first_plan).max())):
            found.append(out[:, : _match(span.tokens, anchors[batch], *tables, out)].copy())
        keys, places = np.concatenate(found, axis=1)
        if span.is_new is not None:
            to_y = (self.plans[:, _Y] - self.plans[:, _X])[np.argsort(self.plans[:, _INDEX])]
            has_term = span.is_new[places] | span.is_new[places + to_y[split_keys(keys)[2]]]
            keys, places = keys[has_term], places[has_term]
        return keys, span.positions(places)
