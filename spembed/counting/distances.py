"""How often the words of given pairs stand near each other, at several distances.

Synonyms share a passage but avoid one phrase. Opposites and siblings share phrases too.
"""

from dataclasses import dataclass

import numpy as np

from spembed.arrays import Array
from spembed.counting.sampling import Sampler, sampling_probabilities
from spembed.numeric.jit import kernel
from spembed.runner import Runner
from spembed.text.stream import TokenStream
from spembed.text.vocabulary import BOUNDARY

# The greatest distance of each band, in tokens.
BANDS = (1, 4, 14, 60)
_REACH = BANDS[-1]
_RECENT = 1 << _REACH.bit_length()
_BAND_AT = np.searchsorted(BANDS, np.arange(_REACH + 1))


@kernel
def _meet(
    rows: Array, places: Array, pointers: Array, partners: Array, met: Array, room: Array
) -> None:
    """Count the bands of each partner's nearest uses before and after each place, in its line.

    rows: (tokens,), in which len(pointers) is a line end. pointers: (rows + 1,) cuts partners:
    (pairs,) by row. met: (pairs, bands). room: (rows, bands) counts the tokens that were seen.
    """
    line_end = len(pointers)
    # Each row's last use so far, and for each recent token the use of its row before that.
    last, earlier = np.full(line_end + 1, -_RECENT, np.int32), np.empty(_RECENT, np.int32)
    seen = 0
    for place in places:
        for at in range(max(seen, place - _REACH), min(place + _REACH + 1, len(rows))):
            row = np.uint32(rows[np.uint64(at)])
            earlier[np.uint64(at % _RECENT)], last[row] = last[row], at
        seen = place + _REACH + 1
        low, high = last[line_end], seen
        while low > place:
            low, high = earlier[low % _RECENT], low
        low, nearer = max(low, place - _REACH - 1), 0
        for band in range(len(BANDS)):
            within = min(BANDS[band], place - low - 1) + min(BANDS[band], high - place - 1)
            room[rows[place], band] += within - nearer
            nearer = within
        for pair in range(pointers[rows[place]], pointers[rows[place] + 1]):
            before = after = last[np.uint32(partners[np.uint64(pair)])]
            if before > low:
                while before > place:
                    before, after = earlier[before % _RECENT], before
                if place < after < high:
                    met[pair, _BAND_AT[after - place]] += 1
                if before > low:
                    met[pair, _BAND_AT[place - before]] += 1


@dataclass(frozen=True)
class _DistanceCounter:
    stream: TokenStream
    row_of: Array
    sampler: Sampler
    pointers: Array
    partners: Array

    def __call__(self, shards: slice) -> Array:
        counted = np.zeros((len(self.partners) + len(self.pointers), len(BANDS)), np.int32)
        met, room = np.split(counted, [len(self.partners)])
        for shard in self.stream.shards[shards]:
            span = self.stream.read(shard, self.row_of)
            places = self.sampler.places(span)
            _meet(span.tokens, places, self.pointers, self.partners, met, room)
        return counted


def count_by_distance(
    stream: TokenStream,
    row_of: Array,
    counts: Array,
    hashes: Array,
    pairs: Array,
    uses: int,
    runner: Runner,
) -> tuple[Array, Array]:
    """Look around some `uses` of each pair's first word.

    Returns how often the second word is in each band, and how many tokens are, both shaped (pairs,
    bands). `pairs` is (2, pairs), in order of the first. `row_of` is -1 for types without a row.
    """
    size, (first, second) = len(counts), pairs
    pointers = np.searchsorted(first, np.arange(size + 1))
    probabilities = np.append(
        sampling_probabilities(uses, counts) * (np.diff(pointers) > 0), np.zeros(2, np.int32)
    )
    rows = np.where(row_of < 0, size, row_of).astype(np.int32)
    rows[BOUNDARY] = size + 1
    company = _DistanceCounter(
        stream, rows, Sampler(probabilities, hashes), pointers, second.astype(np.int32)
    )
    met, room = np.split(stream.summed(company, "Measuring distances", runner), [len(first)])
    return met, room[first]
