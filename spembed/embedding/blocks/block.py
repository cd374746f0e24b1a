"""What a block is."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

import numpy as np

from spembed.arrays import Array
from spembed.components import Component
from spembed.counting.stages import CountStages
from spembed.numeric.joining import to_fixed_point
from spembed.numeric.spaces import Matrix
from spembed.numeric.svd import SvdSettings
from spembed.runner import Runner
from spembed.storage.stage import Stage, constants_of


class Block(Component):
    """Makes rows from one kind of evidence. `weight` is its share in a cosine."""

    weight: float = 1.0

    def check(self, workspace: Path, runner: Runner, opened: dict[str, Any]) -> None:
        """Fail now if something outside the text is amiss. What is `opened` is kept for `rows`."""

    @abstractmethod
    def rows(self, counts: CountStages) -> Matrix:
        """Return a row for each of the model's words. Dense ones are in fixed point."""


class DenseBlock(Block):
    """A block of dense unit rows, which are cached as a stage."""

    version = 4
    # The modules whose constants shape the block.
    counted_by: ClassVar[tuple[ModuleType, ...]] = ()
    dimensions: int
    svd: SvdSettings = SvdSettings(fit_rows=8000, iterations=3, faded=True)

    def dimensions_for(self, rows: int) -> int:
        """Return the width. An SVD that kept every axis of a tiny text would part all words."""
        return min(self.dimensions, max(2, rows // 3))

    @abstractmethod
    def inputs(self, counts: CountStages) -> Sequence[Stage]:
        """Return the stages that `fit` reads."""

    @abstractmethod
    def fit(self, counts: CountStages) -> Array: ...

    def rows(self, counts: CountStages) -> Array:
        stage = Stage(
            f"{self.name}block",
            self.version,
            [replace(self, weight=1.0), constants_of(*self.counted_by)],
            self.inputs(counts),
            lambda out: out.save("block", to_fixed_point(self.fit(counts), counts.runner)),
        )
        return counts.open(stage).array(
            "block", (np.int16,), (len(counts.pattern_counts.words), None)
        )
