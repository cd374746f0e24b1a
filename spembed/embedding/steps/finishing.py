"""The steps that end every recipe."""

from dataclasses import replace
from typing import Self

import numpy as np

from spembed.arrays import Array, inverse
from spembed.embedding.steps.step import BuildContext, Step
from spembed.numeric.nearest import nearest
from spembed.numeric.smoothing import smooth
from spembed.numeric.spaces import (
    Matrix,
    Space,
    fullness,
    space_of,
    usual_partners,
    without_empty_rows,
)
from spembed.numeric.svd import SvdSettings, project
from spembed.runner import Runner

# The words and their counts stay in memory meanwhile, which matters where there are millions.
_BYTES_PER_WORD = 300


class FillEmptyRows(Step):
    def apply(self, space: Space, context: BuildContext) -> Space:
        return space_of(without_empty_rows(space.base))


class Smooth(Step):
    """Add alpha times the mean of a row's nearest rows or, as the paper does, times their sum."""

    neighbours: int = 0
    alpha: float | None = None
    unit_mean: bool = True
    gentle_alpha: float = 0.25
    # The usual number of partners at which alpha starts to grow.
    full_row: int = 400
    # Neighbours come from this many commonest words, which bounds the work; None for all.
    among: int | None = None

    def settled(self, space: Space) -> Self:
        """Gentle where rows are thin, since their neighbours are noise; up to 1 where full."""
        full = usual_partners(space.base) / self.full_row if space.axes_are_words else 1
        usual = round(min(1.0, self.gentle_alpha * max(1.0, full)), 2)
        return replace(self, alpha=usual if self.alpha is None else self.alpha)

    def idle_settings(self) -> dict[str, str]:
        return {} if self.neighbours else {"alpha": "--neighbours"}

    @property
    def neighbour_weight(self) -> float:
        return (self.alpha or 0.0) / (self.neighbours if self.unit_mean and self.neighbours else 1)

    def nearest(self, base: Matrix, rows: Array, runner: Runner) -> tuple[Array, Array]:
        top = min(self.neighbours, base.shape[0] - 1) if self.alpha else 0
        return nearest(space_of(base), rows, top, runner, self.among)

    def shares(self, base: Matrix, rows: Array, cosines: Array) -> float | Array:
        """What each of the neighbours of some rows weighs."""
        return self.neighbour_weight

    def apply(self, space: Space, context: BuildContext) -> Space:
        return self.smoothed(space, context.runner)

    def smoothed(self, space: Space, runner: Runner) -> Space:
        if not (self.neighbours and self.alpha):
            return space
        base, rows = space.base, np.arange(space.shape[0])
        needed = 7 * 4 * base.size if space.axes_are_words else 2 * base.nbytes
        needed += len(rows) * (_BYTES_PER_WORD + 12 * self.neighbours)
        runner.require(needed, f"smoothing {len(rows):,} rows")
        neighbours, cosines = self.nearest(base, rows, runner)
        return smooth(base, neighbours, self.shares(base, rows, cosines), runner)


class SmoothByCosine(Smooth):
    """Nearer rows weigh more, and a thin row takes less from them, since they are mostly noise."""

    fair_partners: int = 16
    fair_share: float = 0.1

    def shares(self, base: Matrix, rows: Array, cosines: Array) -> float | Array:
        trust = (
            np.float32(self.alpha or 0) * fullness(base, self.fair_partners, self.fair_share)[rows]
        )
        return cosines * (trust * inverse(cosines.sum(axis=1)))[:, None]


class Project(Step):
    dim: int | None = None
    svd: SvdSettings = SvdSettings()

    def apply(self, space: Space, context: BuildContext) -> Space:
        return project(space, self.dim, context.runner, self.svd) if self.dim else space
