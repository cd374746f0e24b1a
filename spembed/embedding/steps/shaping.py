"""The steps around the method's own: they add a user's relations, and shape and size the rows."""

from collections.abc import Mapping
from dataclasses import field

import numpy as np
from scipy import sparse

from spembed.arrays import inverse, slices, unit_rows
from spembed.components import by_size
from spembed.embedding.steps.step import BuildContext, Step
from spembed.numeric.graphs import add_neighbours, normalised, times_cosine
from spembed.numeric.hashing import random_signs, word_hashes
from spembed.numeric.joining import Joined
from spembed.numeric.ppmi import drop_rare_pairs, ppmi
from spembed.numeric.spaces import (
    DenseSpace,
    Space,
    fullness,
    row_lengths,
    space_of,
    unit,
    without_empty_rows,
)
from spembed.numeric.svd import narrowed, project


def _padded(space: DenseSpace, width: int) -> DenseSpace:
    """Return the space at a width that a small text may not fill, but a later build can."""
    lacking = width - space.shape[1]
    return DenseSpace(np.pad(space.base, [(0, 0), (0, lacking)])) if lacking else space


class AddRelations(Step):
    """Add each weighted relation's PPMI to sparse rows, for the pairs seen `floor` times."""

    name = "related"
    weights: Mapping[str, float] = field(default_factory=dict)
    floor: int = 1

    def apply(self, space: Space, context: BuildContext) -> Space:
        for role, weight in self.weights.items():
            related = ppmi(drop_rare_pairs(context.pattern_counts.matrix(role), self.floor))
            space = space_of(space.base + np.float32(weight) * related)
        return space


class PullRelations(Step):
    """Draw together the dense rows of each weighted relation's pairs."""

    name = "related"
    weights: Mapping[str, float] = field(default_factory=dict)

    def apply(self, space: Space, context: BuildContext) -> Space:
        for role, weight in self.weights.items():
            edges = times_cosine(
                context.pattern_counts.matrix(role).sqrt() / 2, space.base, context.runner
            )
            graph = normalised(edges) * np.float32(weight / 20)
            space = space_of(add_neighbours(space.base, graph, context.runner))
        return space


class AddSelfLoops(Step):
    """Give each sparse row its own word, or two words would gain nothing from being partners.

    A thin row gets more, which scales its cosines by its share of a fair number of partners.
    Otherwise a word seen once, beside `king`, would be one of the nearest words to `king`.
    """

    own_weight: float = 0.3
    fair_partners: int = 16
    fair_share: float = 0.1

    def apply(self, space: Space, context: BuildContext) -> Space:
        thinness = inverse(fullness(space.base, self.fair_partners, self.fair_share))
        own = np.sqrt(self.own_weight**2 + np.maximum(thinness**2 - 1, 0)) * row_lengths(space.base)
        return space_of(space.base + sparse.diags_array(own.astype(np.float32), format="csr"))


class UnitRows(Step):
    def apply(self, space: Space, context: BuildContext) -> Space:
        return space_of(unit(space.base))


class FillEmptyRows(Step):
    def apply(self, space: Space, context: BuildContext) -> Space:
        return space_of(without_empty_rows(space.base))


class AppendPrincipalComponents(Step):
    """Put the first axes of R beside the rows, and project them together if that is too wide.

    Those axes tell animals from tools, which the antonym step blurs. A judge adds its own rows.
    """

    name = "components"
    axes: int = 96
    weight: float = by_size(0.29, 0.42)
    judge_weight: float = 1.5
    dimensions: int = 480

    def apply(self, space: Space, context: BuildContext) -> Space:
        blocks = [space.base, context.rows.components(self.axes)]
        blocks += [nli_logits.rows] if (nli_logits := context.candidates.nli_logits) else []
        joined = Joined(blocks, [1, self.weight, self.judge_weight][: len(blocks)])
        return _padded(narrowed(joined, self.dimensions, context.runner), self.dimensions)


class ReduceHubness(Step):
    """Give part of a rare word's length to a direction of its own, which lowers its cosines.

    There are so many rare words, each with a noisy row, that some land near any word by chance.
    """

    name = "hubness"
    dimensions: int = 32
    # The own part grows to this length with the logarithm of the rank, between these two ranks.
    own_length: float = 0.5
    first_rare: int = 8000
    fully_rare: int = 25_000

    def apply(self, space: Space, context: BuildContext) -> Space:
        rows, width = space.shape
        wider = np.empty((rows, width + self.dimensions), np.float32)
        ends = np.log([self.first_rare, self.fully_rare])
        lengths = np.interp(np.log(np.arange(rows).clip(1)), ends, [0, self.own_length])
        lengths, hashes = (
            lengths.astype(np.float32)[:, None],
            word_hashes(context.pattern_counts.words),
        )

        def widen(part: slice) -> None:
            np.multiply(space.base[part], np.sqrt(1 - lengths[part] ** 2), out=wider[part, :width])
            wider[part, width:] = lengths[part] * unit_rows(
                random_signs(hashes[part], self.dimensions)
            )

        context.runner.each(widen, slices(rows, 2048))
        return space_of(wider)


class Project(Step):
    name = "projection"
    dim: int | None = None

    def apply(self, space: Space, context: BuildContext) -> Space:
        if not self.dim:
            return space
        width = self.dim if space.axes_are_words else min(self.dim, space.shape[1])
        hashes = word_hashes(context.pattern_counts.words)
        return _padded(project(space, width, context.runner, hashes), width)
