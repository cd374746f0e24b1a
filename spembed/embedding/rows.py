"""The rows R that the steps start from: a recipe's blocks, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spembed.arrays import Array, unit_rows
from spembed.components import Component
from spembed.counting.stages import CountStages
from spembed.embedding.blocks.block import Block
from spembed.numeric.spaces import Matrix, columns_of, join, unit_sparse_rows
from spembed.numeric.svd import fading, principal_components


@dataclass(frozen=True)
class Rows:
    """`matrix` is R. If it is dense, `joined` has the blocks before they were reduced to it.

    `columns` says where each named block lies in `joined`.
    """

    matrix: Matrix
    joined: Array | None = None
    columns: Sequence[tuple[str, slice]] = ()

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
        columns = list(zip((block.name for block in blocks), columns_of(made), strict=False))
        joined = join(made, [block.weight for block in blocks], counts.runner)
        del made
        if not columns:
            return Rows(joined)
        return Rows(
            principal_components(joined, self.axes, counts.runner, faded=True), joined, columns
        )
