"""Pair counts, asked for by the role of their patterns."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from scipy import sparse

from spembed.patterns.files import Pattern
from spembed.patterns.pairs import PairCounts


@dataclass(frozen=True)
class PatternCounts:
    """The pattern counts of a model's words. Its matrices are shared, so none may be changed."""

    counts: PairCounts
    patterns: Sequence[Pattern]
    words: Sequence[str]
    directives: Mapping[str, str] = field(default_factory=dict)
    kept: dict[frozenset[str], sparse.csr_array] | None = None

    @property
    def negating_prefixes(self) -> list[str]:
        return self.directives.get("negating-prefixes", "").split()

    @property
    def conjunction(self) -> str | None:
        return self.directives.get("conjunction")

    def texts(self, *roles: str) -> list[str]:
        return [pattern.text for pattern in self.patterns if pattern.role in roles]

    def matrix(self, *roles: str, without: Sequence[str] = ()) -> sparse.csr_array:
        texts = frozenset(self.texts(*roles)).difference(without)
        kept = {} if self.kept is None else self.kept
        if texts not in kept:
            kept[texts] = self.counts.matrix(list(texts))
        return kept[texts]

    def variety(self, *roles: str) -> sparse.csr_array:
        """Return in how many patterns of these roles each pair stands.

        A line of a file counts once.
        """
        families = defaultdict(list)
        for pattern in self.patterns:
            if pattern.role in roles:
                families[pattern.family or pattern.text].append(pattern.text)
        seen = (self.counts.matrix(texts).sign() for texts in families.values())
        return sum(seen, sparse.csr_array((len(self.words),) * 2))
