"""Opposites that show in how words are built: unkind beside kind, or 大小 from 大 and 小."""

import re
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from spembed.arrays import Array
from spembed.counting.pattern_counts import PatternCounts
from spembed.counting.stages import CountStages

# An affix that nearly always negates, as un- does, and one that may not, as in `invaluable`.
PLAIN, DOUBTFUL = 2, 1
# In letters. One Chinese character is a stem.
SHORTEST_STEM, FAMILY_LETTERS = 4, 5
_COMPOUND_TYPES, _BARE = 200_000, "xy"


def _symmetric(values: dict[tuple[int, int], int], size: int) -> sparse.csr_array:
    places = tuple(np.array(list(values), np.int32).reshape(-1, 2).T)
    pairs = sparse.csr_array((np.array(list(values.values()), float), places), shape=(size, size))
    return pairs.maximum(pairs.T).tocsr()


def affixed_pairs(pattern_counts: PatternCounts) -> sparse.csr_array:
    """Return PLAIN or DOUBTFUL where one word is the other with a negating affix."""
    rows, found = {word: row for row, word in enumerate(pattern_counts.words)}, {}
    plain = pattern_counts.directives.get("plain-negations", "").split()
    for prefix in pattern_counts.negating_prefixes:
        least = 1 if prefix > "\u3000" else SHORTEST_STEM
        for word in (word for word in rows if word.startswith(prefix)):
            if len(stem := word[len(prefix) :]) >= least and stem in rows:
                found[rows[word], rows[stem]] = PLAIN if prefix in plain else DOUBTFUL
    for one, _, other in (entry.partition("=") for entry in plain if "=" in entry):
        for word in (word for word in rows if word.endswith(one)):
            if (opposite := word.removesuffix(one) + other) in rows:
                found[rows[word], rows[opposite]] = PLAIN
    return _symmetric(found, len(rows))


def compounded_pairs(counts: CountStages) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Return how often two words make up one word: with no more to it, and in a frame."""
    rows, vocabulary = (
        {word: row for row, word in enumerate(counts.pattern_counts.words)},
        counts.vocabulary,
    )
    shapes = counts.directives.get("contrast-words", "").split()
    bare: dict[tuple[int, int], int] = {}
    framed: dict[tuple[int, int], int] = {}
    ids = vocabulary.word_ids[: _COMPOUND_TYPES * bool(shapes)]
    names = vocabulary.names(ids) if shapes else []
    for shape in shapes:
        found = bare if shape == _BARE else framed
        pattern = re.compile(re.escape(shape).replace("x", "(.)").replace("y", "(.)"))
        for built, count in zip(
            map(pattern.fullmatch, names), vocabulary.counts[ids].tolist(), strict=True
        ):
            if built and built[1] != built[2] and built[1] in rows and built[2] in rows:
                pair = rows[min(built.groups())], rows[max(built.groups())]
                found[pair] = found.get(pair, 0) + count
    return _symmetric(bare, len(rows)), _symmetric(framed, len(rows))


def families_of(pairs: Array, words: Sequence[str]) -> Array:
    """Return a number for each affixed pair, which `inconsistent` and `inconsistency` share."""
    ordered = (sorted([words[x], words[y]], key=len) for x, y in pairs.T.tolist())
    keys = [long[: len(long) - len(short) + FAMILY_LETTERS] for short, long in ordered]
    return np.unique(np.array(keys, str), return_inverse=True)[1]
