"""Every template of 3 to 5 tokens with two wildcards and a pattern word between them.

An instance is one integer: the template's shape and words, the unordered pair, and its order.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spembed.arrays import Array, slices
from spembed.numeric.jit import kernel
from spembed.numeric.runs import count_keys
from spembed.text.stream import TokenStream
from spembed.text.vocabulary import BOUNDARY, Vocabulary

PATTERN_WORDS = 1000
WILDCARD_WORDS = 10_000
WILDCARD_FREQUENCY = 0.001

SHAPES = ("X_Y", "_X_Y", "X_Y_", "__X_Y", "_X_Y_", "X_Y__", "X__Y", "_X__Y", "X__Y_", "X___Y")
WORD_BITS, WILDCARD_BITS = 10, 14
PAIR_BITS = 2 * WILDCARD_BITS + 1

# A token's code: its rank among the words, and flags for what it may be.
_RANK = (1 << WILDCARD_BITS) - 1
_IS_WILDCARD, _IS_PATTERN_WORD, _IS_BOUNDARY = 14, 15, 16
_BATCH = 1 << 16


def token_codes(vocabulary: Vocabulary) -> Array:
    ids = vocabulary.word_ids[:WILDCARD_WORDS]
    ranks = np.arange(len(ids))
    is_wildcard = vocabulary.counts[ids] < WILDCARD_FREQUENCY * vocabulary.totals[0]
    codes = np.zeros(len(vocabulary.counts), np.int32)
    codes[ids] = ranks | is_wildcard << _IS_WILDCARD | (ranks < PATTERN_WORDS) << _IS_PATTERN_WORD
    codes[BOUNDARY] = 1 << _IS_BOUNDARY
    return codes


def template_tokens(template: int, words: Sequence[str]) -> tuple[str, ...]:
    """Spell a template, which is an instance without its last PAIR_BITS."""
    ranks = iter(template >> shift * WORD_BITS & (1 << WORD_BITS) - 1 for shift in (2, 1, 0))
    shape = SHAPES[template >> 3 * WORD_BITS]
    return tuple(words[next(ranks)].lower() if slot == "_" else slot for slot in shape)


@kernel
def _key(shape: int, first: int, second: int, third: int, pair: int) -> int:
    mask = (1 << WORD_BITS) - 1
    words = (first & mask) << 2 * WORD_BITS | (second & mask) << WORD_BITS | third & mask
    return (shape << 3 * WORD_BITS | words) << PAIR_BITS | pair


@kernel
def _pair(x: int, y: int) -> tuple[int, int]:
    """Return the pair's bits, and 1 if y can be x's partner."""
    a, b = x & _RANK, y & _RANK
    bits = (min(a, b) << WILDCARD_BITS | max(a, b)) << 1 | (a > b)
    return bits, y >> _IS_WILDCARD & (a != b)


@kernel
def _put(keys: Array, size: int, key: int, holds: int) -> int:
    keys[np.uint64(size)] = key
    return size + (holds & 1)


@kernel
def _heads(codes: Array, start: int, stop: int, is_new: Array) -> Array:
    """Return the indices in codes: (n,) of a wildcard before a pattern word. is_new: (lines,)."""
    lemmas = np.empty(stop - start + 1, np.int32)
    count = line = 0
    for at in range(start, stop):
        code, following = codes[np.uint64(at)], codes[np.uint64(at + 1)]
        line += code >> _IS_BOUNDARY
        lemmas[np.uint64(count)] = at
        count += code >> _IS_WILDCARD & following >> _IS_PATTERN_WORD & is_new[np.uint64(line)]
    return lemmas[:count]


@kernel
def _emit(codes: Array, lemmas: Array, keys: Array, size: int) -> int:
    """Append to keys: (room,) the instances at heads: (m,) in codes: (n,). Returns the new size."""
    # Every key is written and only the true ones are kept: branches would be mispredicted.
    word = _IS_PATTERN_WORD
    for at in lemmas:
        l2, l1, x = codes[np.uint64(at - 2)], codes[np.uint64(at - 1)], codes[np.uint64(at)]
        r1, r2 = codes[np.uint64(at + 1)], codes[np.uint64(at + 2)]
        r3, r4 = codes[np.uint64(at + 3)], codes[np.uint64(at + 4)]
        pair, holds = _pair(x, r2)
        size = _put(keys, size, _key(0, r1, 0, 0, pair), holds)
        size = _put(keys, size, _key(1, l1, r1, 0, pair), holds & l1 >> word)
        size = _put(keys, size, _key(2, r1, r3, 0, pair), holds & r3 >> word)
        size = _put(keys, size, _key(3, l2, l1, r1, pair), holds & (l2 & l1) >> word)
        size = _put(keys, size, _key(4, l1, r1, r3, pair), holds & (l1 & r3) >> word)
        size = _put(keys, size, _key(5, r1, r3, r4, pair), holds & (r3 & r4) >> word)
        pair, holds = _pair(x, r3)
        size = _put(keys, size, _key(6, r1, r2, 0, pair), holds & r2 >> word)
        size = _put(keys, size, _key(7, l1, r1, r2, pair), holds & (l1 & r2) >> word)
        size = _put(keys, size, _key(8, r1, r2, r4, pair), holds & (r2 & r4) >> word)
        pair, holds = _pair(x, r4)
        size = _put(keys, size, _key(9, r1, r2, r3, pair), holds & (r2 & r3) >> word)
    return size


@dataclass(frozen=True)
class CandidateCounter:
    stream: TokenStream
    codes: Array
    new_lines: Sequence[Array]

    def __call__(self, shards: slice) -> Array:
        keys, size = np.empty(sum(self.stream.sizes[shards]), np.int64), 0
        for shard in self.stream.shards[shards]:
            span = self.stream.read(shard, self.codes)
            lemmas = _heads(
                span.tokens, span.start, span.stop, self.new_lines[shard].astype(np.int32)
            )
            for batch in slices(len(lemmas), _BATCH):
                if (room := len(SHAPES) * (batch.stop - batch.start) + 1) > len(keys) - size:
                    keys = np.concatenate([keys[:size], np.empty(size // 2 + room, np.int64)])
                size = _emit(span.tokens, lemmas[batch], keys, size)
        return count_keys(keys[:size])
