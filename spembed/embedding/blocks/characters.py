"""Rows from the characters of Chinese and Japanese words, each of which has a meaning."""

import numpy as np
from scipy import sparse

from spembed.arrays import Array
from spembed.counting.stages import CountStages
from spembed.embedding.blocks.block import DenseBlock
from spembed.numeric.products import RowBlocks
from spembed.numeric.spaces import unit_sparse_rows
from spembed.numeric.svd import truncated_svd
from spembed.storage.stage import Stage
from spembed.text.tokens.segmenters import HAN_RUN


class CharacterBlock(DenseBlock):
    name = "characters"
    weight: float = 2.0
    dimensions: int = 758
    # A word of one character is unlike most of the words that hold it.
    lone_share: float = 0.35

    def inputs(self, counts: CountStages) -> list[Stage]:
        return [counts.lexicon_stage]

    def fit(self, counts: CountStages) -> Array:
        held = [set("".join(HAN_RUN.findall(word))) for word in counts.pattern_counts.words]
        codes = np.array([ord(character) for found in held for character in sorted(found)], int)
        _, columns, words = np.unique(codes, return_inverse=True, return_counts=True)
        weights = np.log(1 + len(held) / words).astype(np.float32)[columns]
        pointers, shape = np.cumsum([0, *map(len, held)]), (len(held), max(len(words), 2))
        matrix = unit_sparse_rows(sparse.csr_array((weights, columns, pointers), shape))
        width = self.dimensions_for(len(held))
        rows = truncated_svd(
            RowBlocks.of(matrix), width, counts.runner, self.svd, counts.word_hashes, 1
        )[0]
        rows[[len(word) == 1 for word in counts.pattern_counts.words]] *= self.lone_share
        return rows
