"""Find the instances of patterns in word ids."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spembed.arrays import Array
from spembed.compute.jit import kernel
from spembed.corpus.multiword import Text
from spembed.corpus.stream import TokenStream
from spembed.patterns import MAX_PATTERN_TOKENS, WILDCARDS

PATTERN_BITS, ROW_BITS = 12, 25
# The columns of a pattern's plan. Offsets are from its anchor, which is its rarest word.
_INDEX, _X, _Y, _CHECKS, _FIRST_CHECK = range(5)


@kernel
def _match(
    tokens: Array,
    start: int,
    stop: int,
    literal_of: Array,
    row_of: Array,
    plans: Array,
    first_plan: Array,
) -> tuple[Array, Array]:
    """The key and the place of X for each instance whose anchor lies between start and stop."""
    anchors = np.empty(stop - start + 1, np.int32)
    count = most = 0
    for at in range(start, stop):
        literal = np.uint64(literal_of[np.uint32(tokens[np.uint64(at)])])
        choices = first_plan[literal + np.uint64(1)] - first_plan[literal]
        anchors[np.uint64(count)] = at
        count += choices > 0
        most += choices
    keys, places = np.empty(min(most, count + 1), np.int64), np.empty(min(most, count + 1), np.int64)
    size = 0
    for at in anchors[:count]:
        literal = literal_of[tokens[at]]
        for plan in range(first_plan[literal], first_plan[literal + 1]):
            matches = True
            for check in range(_FIRST_CHECK, _FIRST_CHECK + 2 * plans[plan, _CHECKS], 2):
                matches &= literal_of[tokens[at + plans[plan, check]]] == plans[plan, check + 1]
            if not matches:
                continue
            x, y = row_of[tokens[at + plans[plan, _X]]], row_of[tokens[at + plans[plan, _Y]]]
            if x >= 0 and y >= 0 and x != y:
                if size == len(keys):
                    keys, places = np.concatenate((keys, keys)), np.concatenate((places, places))
                keys[size] = (np.int64(x) << ROW_BITS | y) << PATTERN_BITS | plans[plan, _INDEX]
                places[size] = at + plans[plan, _X]
                size += 1
    return keys[:size], places[:size]


def split_keys(keys: Array) -> tuple[Array, Array, Array]:
    """The rows of X and Y, and the pattern's index."""
    pairs = keys >> PATTERN_BITS
    return pairs >> ROW_BITS, pairs & (1 << ROW_BITS) - 1, keys & (1 << PATTERN_BITS) - 1


@dataclass(frozen=True)
class Matcher:
    stream: TokenStream
    literal_of: Array
    row_of: Array
    plans: Array
    first_plan: Array

    @classmethod
    def compile(cls, patterns: Sequence[tuple[str, ...]], text: Text, row_of: Array) -> "Matcher":
        """`row_of` gives each word type that may fill a wildcard its row, and the others -1."""
        words = sorted({token for tokens in patterns for token in tokens} - set(WILDCARDS))
        literal = {word: number for number, word in enumerate(words, 1)}
        literal_of = np.zeros(len(text.counts), np.int16)
        frequency = {}
        for word, ids in zip(words, text.vocabulary.find_any_case(words), strict=True):
            literal_of[ids[ids >= 0]] = literal[word]
            frequency[word] = text.counts[ids[ids >= 0]].sum()
        anchored = []
        for index, tokens in enumerate(patterns):
            places = [at for at, token in enumerate(tokens) if token not in WILDCARDS]
            anchor = min(places, key=[frequency.get(token) for token in tokens].__getitem__)
            places.remove(anchor)
            plan = [index, tokens.index("X") - anchor, tokens.index("Y") - anchor, len(places)]
            for at in places:
                plan += [at - anchor, literal[tokens[at]]]
            padding = [0] * (_FIRST_CHECK + 2 * MAX_PATTERN_TOKENS - len(plan))
            anchored.append([literal[tokens[anchor]], *plan, *padding])
        table = np.array(sorted(anchored), np.int64).reshape(-1, 5 + 2 * MAX_PATTERN_TOKENS)
        first_plan = np.searchsorted(table[:, 0], np.arange(len(words) + 2))
        return cls(text.stream, literal_of, np.array(row_of), table[:, 1:].copy(), first_plan)

    def instances(self, shard: int) -> tuple[Array, Array]:
        """Each instance's key, and the position of its X in the corpus."""
        span = self.stream.read(shard)
        tables = self.literal_of, self.row_of, self.plans, self.first_plan
        keys, places = _match(span.tokens, span.start, span.stop, *tables)
        return keys, span.positions(places)
