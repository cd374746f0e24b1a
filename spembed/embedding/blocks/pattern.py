"""Rows from the partners that a word has in patterns."""

import numpy as np
from scipy import sparse

from spembed.arrays import Array
from spembed.components import by_size
from spembed.counting.pattern_counts import PatternCounts
from spembed.counting.stages import CountStages
from spembed.embedding.blocks.block import Block, DenseBlock
from spembed.numeric.ppmi import discounted_ppmi, ppmi
from spembed.numeric.products import RowBlocks
from spembed.numeric.spaces import keep_highest
from spembed.numeric.svd import truncated_svd
from spembed.patterns.files import ANTONYM, LIST, SYMMETRIC
from spembed.storage.stage import Stage


def symmetric_ppmi(pattern_counts: PatternCounts) -> sparse.csr_array:
    return ppmi(pattern_counts.matrix(SYMMETRIC, without=pattern_counts.texts(ANTONYM)))


def listed_ppmi(counts: CountStages, discount: float) -> sparse.csr_array:
    roles = (role for role in (SYMMETRIC, ANTONYM, LIST) if role in counts.used_roles)
    return discounted_ppmi(counts.pattern_counts.matrix(*roles), discount)


class SymmetricPpmi(Block):
    """The paper's M_SP."""

    name = "symmetric"

    def rows(self, counts: CountStages) -> sparse.csr_array:
        return symmetric_ppmi(counts.pattern_counts)


class PatternPpmi(Block):
    """PPMI rows from the symmetric, antonym and list patterns. A pair seen once weighs less."""

    name = "listed"
    discount: float = 1.0
    # Rows would otherwise grow with the text, and the smoother's work with their square.
    most_partners: int = 300

    def rows(self, counts: CountStages) -> sparse.csr_array:
        return keep_highest(listed_ppmi(counts, self.discount), self.most_partners)


class PatternBlock(DenseBlock):
    """The same PPMI rows, reduced by an SVD."""

    name = "pattern"
    version = 5
    weight: float = by_size(0.35, 1.3)
    dimensions: int = 278
    singular_power: float = 0.25
    discount: float = 1.0

    def inputs(self, counts: CountStages) -> list[Stage]:
        return [counts.pair_stage]

    def fit(self, counts: CountStages) -> Array:
        matrix = listed_ppmi(counts, self.discount)
        width = self.dimensions_for(int(np.count_nonzero(np.diff(matrix.indptr))))
        tiled, power = RowBlocks.of(matrix, rough=True), self.singular_power
        return truncated_svd(tiled, width, counts.runner, self.svd, counts.word_hashes, power)[0]
