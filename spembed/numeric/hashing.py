"""Random numbers that belong to a word: they follow its spelling, and not its rank."""

from collections.abc import Iterable

import numpy as np
import xxhash

from spembed.arrays import Array


def word_hashes(words: Iterable[str]) -> Array:
    """Return a 64-bit hash of each word."""
    hashes = (xxhash.xxh3_64_intdigest(word.encode("utf-8", "replace")) for word in words)
    return np.fromiter(hashes, np.uint64)


def random_signs(hashes: Array, width: int, seed: int = 0) -> Array:
    """Return a (hashes, width) float32 array of -1 and 1, whose row depends only on its hash.

    The bits come from the SplitMix64 generator.
    """
    steps = np.arange(-(-width // 64), dtype=np.uint64) + np.uint64(1 + (seed << 16))
    state = hashes[:, None] + steps * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        state = (state ^ state >> np.uint64(shift)) * np.uint64(factor)
    bits = np.unpackbits(state.astype("<u8").view(np.uint8), axis=1, count=width)
    return bits.astype(np.float32) * 2 - 1
