"""Give back the broad classes of words, which the pushes blur."""

from spembed.arrays import unit_rows
from spembed.embedding.steps.step import BuildContext, Step
from spembed.numeric.spaces import Space, join, space_of
from spembed.parts import by_size


class KeepOutline(Step):
    """The main axes of the rows before any push: enough to tell animals from tools, and no more."""

    axes: int = by_size({17e6: 160, 1e8: 100})
    share: float = 0.15

    def apply(self, space: Space, context: BuildContext) -> Space:
        outline = unit_rows(context.main_axes[:, : self.axes].copy())
        return space_of(join([space.base, outline], [1, self.share], context.runner))
