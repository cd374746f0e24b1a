"""The rows R that the steps start from: a recipe's blocks, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spembed.arrays import unit_rows
from spembed.components import Component
from spembed.counting.stages import CountStages
from spembed.embedding.blocks.block import Block
from spembed.numeric.joining import Joined
from spembed.numeric.spaces import Matrix, unit_sparse_rows
from spembed.numeric.svd import fading, principal_components


@dataclass(frozen=True)
class Rows:
    """`matrix` is R. If it is dense, `joined` has the blocks of these `names` that it is from."""

    matrix: Matrix
    joined: Joined | None = None
    names: Sequence[str] = ()

    def components(self, count: int, rows: int | None = None) -> Matrix:
        """Return the first rows at length 1, and dense ones along only their first axes, faded."""
        if isinstance(self.matrix, np.ndarray):
            first = self.matrix[:rows, :count]
            return unit_rows(first * fading(first.shape[1]))
        return unit_sparse_rows(self.matrix[:rows])


class JoinBlocks(Component):
    """Dense blocks are reduced to their principal axes, greatest first. A sparse one stays."""

    name = "join"
    axes: int = 640

    def rows(self, blocks: Sequence[Block], counts: CountStages) -> Rows:
        made = [block.rows(counts) for block in blocks]
        if not isinstance(made[0], np.ndarray):
            (only,) = made
            return Rows(only)
        joined, runner = Joined(made, [block.weight for block in blocks]), counts.runner
        # Finding the axes leaves all threads but one idle.
        reduced, _ = runner.both(
            lambda: principal_components(joined, self.axes, runner, faded=True),
            lambda: counts.classes,
        )
        return Rows(reduced, joined, [block.name for block in blocks])
