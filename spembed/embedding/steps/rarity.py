"""Keep rare words from crowding common words' neighbour lists.

There are so many rare words, each with a noisy vector, that some land close to any word by chance.
So a rare word gives part of its length to a direction of its own, which lowers all its cosines.
"""

import numpy as np

from spembed.arrays import slices, unit_rows
from spembed.embedding.steps.step import BuildContext, Step
from spembed.numeric.spaces import Space, space_of


class RareWordsApart(Step):
    own_length: float = 0.5
    own_dimensions: int = 44
    # The own length grows with the logarithm of the rank, between these two.
    first_rare: int = 8000
    fully_rare: int = 25_000

    def apply(self, space: Space, context: BuildContext) -> Space:
        rows, width = space.shape
        if rows <= self.first_rare:
            return space
        wider = np.empty((rows, width + self.own_dimensions), np.float32)
        ranks = np.clip(np.arange(rows), self.first_rare, self.fully_rare)
        growth = np.log(ranks / self.first_rare) / np.log(self.fully_rare / self.first_rare)
        lengths = (self.own_length * growth).astype(np.float32)[:, None]
        bits = np.random.PCG64(0).random_raw(rows)[:, None]

        def widen(part: slice) -> None:
            signs = bits[part] >> np.arange(self.own_dimensions, dtype=np.uint64) & 1
            np.multiply(space.base[part], np.sqrt(1 - lengths[part] ** 2), out=wider[part, :width])
            wider[part, width:] = lengths[part] * unit_rows(signs.astype(np.float32) - 0.5)

        context.runner.each(widen, slices(rows, 2048))
        return space_of(wider)
