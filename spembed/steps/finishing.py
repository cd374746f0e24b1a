"""The steps that end every recipe."""

from dataclasses import replace
from typing import Self

from spembed.linalg.smoothing import smooth
from spembed.linalg.spaces import Space, space_of, usual_partners, without_empty_rows
from spembed.linalg.svd import Fitting, project
from spembed.steps.step import Ground, Step


class FillEmptyRows(Step):
    def apply(self, space: Space, ground: Ground) -> Space:
        return space_of(without_empty_rows(space.base))


class Smooth(Step):
    """Add alpha times the mean of a row's nearest rows or, as the paper does, times their sum."""

    neighbours: int = 0
    alpha: float | None = None
    unit_mean: bool = True
    gentle_alpha: float = 0.25
    # The usual number of partners at which alpha starts to grow.
    full_row: int = 400

    def settled(self, space: Space) -> Self:
        """Gentle where rows are thin, since their neighbours are noise; up to 1 where full."""
        fullness = usual_partners(space.base) / self.full_row if space.axes_are_words else 1
        usual = round(min(1.0, self.gentle_alpha * max(1.0, fullness)), 2)
        return replace(self, alpha=usual if self.alpha is None else self.alpha)

    def idle_settings(self) -> dict[str, str]:
        return {} if self.neighbours else {"alpha": "--neighbours"}

    @property
    def neighbour_weight(self) -> float:
        return (self.alpha or 0.0) / (self.neighbours if self.unit_mean and self.neighbours else 1)

    def apply(self, space: Space, ground: Ground) -> Space:
        return smooth(space.base, self.neighbours, self.neighbour_weight, ground.runner)


class Project(Step):
    dim: int | None = None
    fitting: Fitting = Fitting()

    def apply(self, space: Space, ground: Ground) -> Space:
        return project(space, self.dim, ground.runner, self.fitting) if self.dim else space
