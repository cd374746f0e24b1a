"""Pair counts, asked for by the role of their patterns."""

from collections.abc import Sequence
from dataclasses import dataclass

from scipy import sparse

from spembed.counting.pairs import PairCounts
from spembed.patterns import Pattern


@dataclass(frozen=True)
class Evidence:
    """With a dictionary to keep them in, matrices are made once. Nobody may change one."""

    counts: PairCounts
    patterns: Sequence[Pattern]
    words: Sequence[str]
    negating_prefixes: Sequence[str] = ()
    conjunction: str | None = None
    kept: dict[frozenset[str], sparse.csr_array] | None = None

    def texts(self, *roles: str) -> list[str]:
        return [pattern.text for pattern in self.patterns if pattern.role in roles]

    def matrix(self, *roles: str, without: Sequence[str] = ()) -> sparse.csr_array:
        texts = frozenset(self.texts(*roles)).difference(without)
        kept = {} if self.kept is None else self.kept
        if texts not in kept:
            kept[texts] = self.counts.matrix(list(texts))
        return kept[texts]
