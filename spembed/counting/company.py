"""How often the words of given pairs stand near each other, at several distances.

Synonyms share a passage but avoid one phrase. Opposites and siblings share phrases too.
"""

from dataclasses import dataclass

import numpy as np

from spembed.arrays import Array, slices
from spembed.compute.jit import kernel
from spembed.compute.runner import Runner
from spembed.corpus.stream import TokenStream
from spembed.counting.sampling import chances_for, sampled_places

# The greatest distance of each band, in tokens.
BANDS = (1, 4, 14, 60)
_REACH = BANDS[-1]
_RECENT = 1 << _REACH.bit_length()
_SHARDS_AT_ONCE = 8


@kernel
def _meet(rows: Array, places: Array, pointers: Array, partners: Array, met: Array) -> None:
    """Count the bands of each partner's nearest uses before and after each place."""
    band_at = np.searchsorted(np.array(BANDS), np.arange(_REACH + 1))
    # Each row's last use so far, and for each recent token the use of its row before that.
    last, earlier = np.full(len(pointers), -_RECENT, np.int32), np.empty(_RECENT, np.int32)
    seen = 0
    for place in places:
        for at in range(max(seen, place - _REACH), min(place + _REACH + 1, len(rows))):
            row = np.uint32(rows[np.uint64(at)])
            earlier[np.uint64(at % _RECENT)], last[row] = last[row], at
        seen = place + _REACH + 1
        for pair in range(pointers[rows[place]], pointers[rows[place] + 1]):
            before = after = last[np.uint32(partners[np.uint64(pair)])]
            if before >= place - _REACH:
                while before > place:
                    before, after = earlier[before % _RECENT], before
                if after > place:
                    met[pair, band_at[after - place]] += 1
                if before >= place - _REACH:
                    met[pair, band_at[place - before]] += 1


@dataclass(frozen=True)
class _Company:
    stream: TokenStream
    row_of: Array
    chances: Array
    pointers: Array
    partners: Array

    def __call__(self, shards: slice) -> Array:
        met = np.zeros((len(self.partners), len(BANDS)), np.int32)
        for shard in self.stream.shards[shards]:
            span = self.stream.read(shard, self.row_of)
            places = sampled_places(span, self.chances)
            _meet(span.tokens, places, self.pointers, self.partners, met)
        return met


def count_company(
    stream: TokenStream, row_of: Array, counts: Array, pairs: Array, uses: int, runner: Runner
) -> Array:
    """For each pair and band, how often the second word is there in some `uses` of the first.

    The pairs are two rows, in order of the first. `row_of` is -1 for types without a row.
    """
    size, (first, second) = len(counts), pairs
    pointers = np.searchsorted(first, np.arange(size + 1))
    chances = np.append(chances_for(uses, counts) * (np.diff(pointers) > 0), np.int32(0))
    rows = np.where(row_of < 0, size, row_of).astype(np.int32)
    company = _Company(stream, rows, chances, pointers, second.astype(np.int32))
    shards = len(stream.sizes)
    at_once = max(1, min(_SHARDS_AT_ONCE, shards // (4 * runner.jobs)))
    parts = runner.distribute(company, slices(shards, at_once))
    return sum(parts, np.zeros((len(first), len(BANDS)), np.int32))
