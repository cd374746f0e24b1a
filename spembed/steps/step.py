"""What a step is."""

from abc import abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from spembed.compute.runner import Runner
from spembed.counting.evidence import Evidence
from spembed.linalg.spaces import Matrix, Space
from spembed.parts import Part

Value = TypeVar("Value")


@dataclass(frozen=True)
class Ground:
    """What steps and relations draw on. `neutral` is the blocks, joined, before any step."""

    evidence: Evidence
    neutral: Matrix
    runner: Runner
    _shared: dict[Hashable, Any] = field(default_factory=dict)

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        if key not in self._shared:
            self._shared[key] = compute()
        return self._shared[key]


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
