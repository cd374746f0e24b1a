"""Pair counts, asked for by the role of their patterns."""

from collections.abc import Sequence
from dataclasses import dataclass

from scipy import sparse

from spembed.counting.pairs import PairCounts
from spembed.patterns import Pattern


@dataclass(frozen=True)
class Evidence:
    counts: PairCounts
    patterns: Sequence[Pattern]
    words: Sequence[str]
    negating_prefixes: Sequence[str] = ()
    conjunction: str | None = None

    def texts(self, *roles: str) -> list[str]:
        return [pattern.text for pattern in self.patterns if pattern.role in roles]

    def matrix(self, *roles: str) -> sparse.csr_array:
        return self.counts.matrix(self.texts(*roles))
