"""What a step is."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

import numpy as np
from scipy import sparse

from spembed.compute.runner import Runner
from spembed.counting.evidence import Evidence
from spembed.linalg.spaces import Matrix, Space, unit
from spembed.linalg.svd import along_main_axes
from spembed.parts import Part

Value = TypeVar("Value")

MAIN_AXES, _AXES_KEY = 384, "main axes"


@dataclass(frozen=True)
class Ground:
    """What steps and relations draw on. `neutral` is the blocks, joined, before any step."""

    evidence: Evidence
    neutral: Matrix
    runner: Runner
    # Where each block lies in dense rows.
    columns: Sequence[tuple[str, slice]] = ()
    # The table of each relation. Steps may read them; relations may not.
    tables: dict[str, sparse.csr_array] = field(default_factory=dict)
    _shared: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def main_axes(self) -> Matrix:
        """Dense rows along their main axes, greatest first. Sparse ones at length 1."""
        if not self.columns:
            return unit(self.neutral)
        rows = self.neutral
        return self.once(_AXES_KEY, lambda: along_main_axes(rows, MAIN_AXES, self.runner))

    def table(self, relation: str) -> sparse.csr_array:
        """Empty where the recipe lacks the relation."""
        size = len(self.evidence.words)
        return self.tables.get(relation, sparse.csr_array((size, size), dtype=np.float32))

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        if key not in self._shared:
            self._shared[key] = compute()
        return self._shared[key]

    def forget(self) -> None:
        """Free what the relations shared. The steps need only the main axes."""
        for key in self._shared.keys() - {_AXES_KEY}:
            del self._shared[key]


class Step(Part):
    @abstractmethod
    def apply(self, space: Space, ground: Ground) -> Space:
        """A new space. The given one is left alone."""

    def settled(self, space: Space) -> Self:
        """With the settings filled in that follow the rows."""
        return self

    def idle_settings(self) -> dict[str, str]:
        """Settings that have no effect as things stand, each with the option that it needs."""
        return {}
