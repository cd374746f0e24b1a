"""Rows from the words around a word: next to it, or on the same topic."""

import math
from collections.abc import Generator
from contextlib import AbstractContextManager, closing
from typing import ClassVar

from scipy import sparse

from spembed.arrays import Array
from spembed.counting import sampling, windows
from spembed.counting.cooccurrence import CooccurrenceCounts, count_contexts
from spembed.counting.sampling import Sampler, sampling_probabilities
from spembed.counting.stages import CountStages
from spembed.counting.windows import BAG, POSITIONAL, TOPIC, WindowFinder
from spembed.embedding.blocks.block import Block, DenseBlock
from spembed.numeric.ppmi import ppmi
from spembed.numeric.products import RowBlocks
from spembed.numeric.saving import load_sparse, save_matrix
from spembed.numeric.soft_ppmi import soft_ppmi
from spembed.numeric.spill import SpillStore
from spembed.numeric.svd import truncated_svd
from spembed.storage.folders import Folder
from spembed.storage.stage import Stage, constants_of

_BYTES_PER_BAG_ENTRY = 32


def sampler_of(counts: CountStages, uses: float) -> Sampler:
    """Return a sampler that draws about so many uses of each counted word."""
    return Sampler(sampling_probabilities(uses, counts.lexicon.counts), counts.lexicon.hashes)


def count_windows(
    counts: CountStages, contexts: int, kind: str, uses: float = math.inf
) -> AbstractContextManager[CooccurrenceCounts]:
    lexicon = counts.lexicon
    sampler, contexts = sampler_of(counts, uses), min(contexts, len(lexicon.words))
    finder = WindowFinder(counts.text.stream, lexicon.row_of_type, sampler, contexts, kind)
    return count_contexts(finder, "Counting windows", counts.runner)


class WindowPpmi(Block):
    """The paper's baseline: PPMI over two tokens on each side."""

    name = "bag"

    def rows(self, counts: CountStages) -> sparse.csr_array:
        size = len(counts.lexicon.words)

        def require(entries: int) -> None:
            counts.runner.require(_BYTES_PER_BAG_ENTRY * entries, "the window matrix")

        def make(out: Folder) -> None:
            with count_windows(counts, size, BAG) as counted:
                require(sum(counted.blocks(lambda b: b.nnz)) if counts.runner.memory else 0)
                blocks = list(counted.blocks(lambda block: ppmi(block, counted.column_sums)))
            save_matrix(out, "bag", sparse.vstack(blocks, format="csr"))

        stage = Stage("bag", 1, constants_of(windows), [counts.lexicon_stage], make)
        matrix = load_sparse(counts.open(stage), "bag", size, size)
        require(matrix.nnz)
        return matrix


class WindowBlock(DenseBlock):
    name = "window"
    kind: ClassVar[str] = POSITIONAL
    counted_by = (windows, sampling)
    version = 8
    dimensions: int = 278
    contexts: int = 5000
    # So many uses of a word are enough. The commonest words would take most of the time.
    most_uses: int = 10_000
    context_power: float = 0.75
    # See `soft_ppmi`.
    full_row: int | None = None

    def inputs(self, counts: CountStages) -> list[Stage]:
        return [counts.lexicon_stage]

    def counted(self, counts: CountStages) -> AbstractContextManager[CooccurrenceCounts]:
        return count_windows(counts, self.contexts, self.kind, self.most_uses)

    def weighed(self, counts: CountStages) -> Generator[sparse.csr_array, None, None]:
        """Yield the unit rows of the matrix, in blocks."""
        with self.counted(counts) as counted:
            weights = counted.column_sums**self.context_power
            yield from counted.blocks(lambda block: soft_ppmi(block, weights, self.full_row))

    def fit(self, counts: CountStages) -> Array:
        with SpillStore(counts.runner) as store, closing(self.weighed(counts)) as blocks:
            matrix = RowBlocks.from_blocks(blocks, store, rough=True)
            width = self.dimensions_for(matrix.shape[0])
            return truncated_svd(matrix, width, counts.runner, self.svd, counts.word_hashes, 0)[0]


class TopicBlock(WindowBlock):
    name = "topic"
    kind = TOPIC
    weight: float = 1.5
    dimensions: int = 374
    contexts: int = 10_000
    full_row: int | None = 1000
    # A use has many contexts here, so fewer uses are enough.
    most_uses: int = 800
