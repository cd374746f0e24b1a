"""Words that are built from one another, told by the affixes that a vocabulary uses often."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from rapidfuzz import distance, process

from spembed.arrays import Array

SHORTEST_STEM, LONGEST_AFFIX = 3, 6
# So many stems must take an affix, or a pair of endings, for it to be one of the language's.
PRODUCTIVE_STEMS = 6
# Words that share a start of so many letters, and no end, are of one family. Not so `prep`.
_SURE_STEM = 4
_SHORT_PREFIX = 2


class Morphology:
    def __init__(self, words: Sequence[str]) -> None:
        self._words = words
        self._shared: dict[tuple[str, str], int] = {}
        self._prefixes: dict[str, bool] = {}

    @cached_property
    def _stems(self) -> dict[str, set[str]]:
        """The stems that each ending follows."""
        stems = defaultdict(set)
        for word in self._words:
            for cut in range(max(SHORTEST_STEM, len(word) - LONGEST_AFFIX), len(word) + 1):
                stems[word[cut:]].add(word[:cut])
        return dict(stems)

    def is_derivation(self, first: str, second: str) -> bool:
        """Return whether two words differ only by their endings, as `red` and `redness` do."""
        stem = distance.Prefix.similarity(first, second)
        shorter = min(len(first), len(second))
        if stem < max(SHORTEST_STEM, shorter // 2 + 1):
            return False
        is_clipped = stem == shorter < _SURE_STEM + 1
        if stem >= _SURE_STEM and not is_clipped and first.isalpha() and second.isalpha():
            return distance.Postfix.similarity(first, second) < 2
        if (endings := (first[stem:], second[stem:])) not in self._shared:
            one, other = (self._stems.get(ending, set()) for ending in endings)
            self._shared[endings] = len(one & other)
        return self._shared[endings] >= PRODUCTIVE_STEMS

    def are_derivations(self, pairs: Array) -> Array:
        """Return `is_derivation` for pairs: (2, n) of indices into the words."""
        spelt = np.array(self._words, object)[pairs]
        found = process.cpdist(*spelt, scorer=distance.Prefix.similarity) >= SHORTEST_STEM
        found[found] = list(map(self.is_derivation, *spelt[:, found]))
        return found

    def is_prefix(self, start: str) -> bool:
        """Return whether many words are other words after these letters."""
        if start not in self._prefixes:
            known = self._stems.get("", set())
            rests = (word[len(start) :] for word in self._words if word.startswith(start))
            stems = sum(len(rest) > SHORTEST_STEM and rest in known for rest in rests)
            self._prefixes[start] = stems >= PRODUCTIVE_STEMS
        return self._prefixes[start]

    def is_prefixed(self, first: str, second: str) -> bool:
        """Return whether one word is the other after a short prefix, as `resell` is.

        A longer start is often clipped with no change of meaning, as from `telephone`.
        """
        return any(
            whole[_SHORT_PREFIX:] == rest and self.is_prefix(whole[:_SHORT_PREFIX])
            for whole, rest in ((first, second), (second, first))
        )
