"""What a step is."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from scipy import sparse

from spembed.counting.evidence import Evidence
from spembed.numeric.spaces import Matrix, Space, unit
from spembed.numeric.svd import along_main_axes
from spembed.parts import Part
from spembed.runner import Runner

Value = TypeVar("Value")

MAIN_AXES = 384


@dataclass(frozen=True)
class BuildContext:
    """What steps and relations draw on. `neutral` is the blocks, joined, before any step."""

    evidence: Evidence
    neutral: Matrix
    runner: Runner
    # Where each block lies in dense rows.
    columns: Sequence[tuple[str, slice]] = ()
    # The table of each relation. Steps may read them; relations may not.
    tables: dict[str, sparse.csr_array] = field(default_factory=dict)
    _shared: dict[Hashable, Any] = field(default_factory=dict)

    @cached_property
    def main_axes(self) -> Matrix:
        """Dense rows along their main axes, greatest first. Sparse ones at length 1."""
        if not self.columns:
            return unit(self.neutral)
        return along_main_axes(self.neutral, MAIN_AXES, self.runner)

    def table(self, relation: str) -> sparse.csr_array:
        """Empty where the recipe lacks the relation."""
        size = len(self.evidence.words)
        return self.tables.get(relation, sparse.csr_array((size, size), dtype=np.float32))

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        if key not in self._shared:
            self._shared[key] = compute()
        return self._shared[key]

    def forget(self) -> None:
        """Free what the relations shared."""
        self._shared.clear()


class Step(Part):
    @abstractmethod
    def apply(self, space: Space, context: BuildContext) -> Space:
        """A new space. The given one is left alone."""

    def settled(self, space: Space) -> Self:
        """With the settings filled in that follow the rows."""
        return self

    def idle_settings(self) -> dict[str, str]:
        """Settings that have no effect as things stand, each with the option that it needs."""
        return {}
