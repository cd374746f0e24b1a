"""What a step is, and what it may draw on."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

from scipy import sparse

from spembed.components import Component
from spembed.counting.pattern_counts import PatternCounts
from spembed.embedding.relations.candidates import Candidates
from spembed.embedding.rows import Rows
from spembed.numeric.spaces import Space
from spembed.runner import Runner


@dataclass(frozen=True)
class BuildContext:
    """The pattern counts, the rows before any step, and what is known of pairs of words."""

    pattern_counts: PatternCounts
    rows: Rows
    candidates: Candidates
    # The scores of each relation, by its name.
    tables: dict[str, sparse.csr_array]
    runner: Runner


class Step(Component):
    @abstractmethod
    def apply(self, space: Space, context: BuildContext) -> Space:
        """Return a new space. The given one is left alone."""

    def settled(self, space: Space) -> Self:
        """Return this step with its defaults chosen for the given space."""
        return self
