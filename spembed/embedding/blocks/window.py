"""Rows from the words around a word: next to it, or on the same topic."""

import math
from collections.abc import Generator
from contextlib import AbstractContextManager, closing
from functools import partial
from typing import ClassVar

from scipy import sparse

from spembed.arrays import Array, unit_rows
from spembed.counting import windows
from spembed.counting.cooccurrence import CooccurrenceCounts, count_contexts
from spembed.counting.sampling import chances_for
from spembed.counting.stages import CountStages
from spembed.counting.windows import BAG, POSITIONAL, TOPIC, WindowFinder
from spembed.embedding.blocks.block import Block, DenseBlock
from spembed.numeric.ppmi import ppmi, soft_ppmi
from spembed.numeric.products import RowBlocks
from spembed.numeric.saving import load_sparse, save_matrix
from spembed.numeric.spaces import unit_sparse_rows
from spembed.numeric.spill import SpillStore
from spembed.numeric.svd import SvdSettings, sketch, truncated_svd
from spembed.parts import by_size
from spembed.runner import Runner
from spembed.storage.folders import Folder
from spembed.storage.stage import Stage, constants_of

_BYTES_PER_BAG_ENTRY = 32


def count_windows(
    counts: CountStages, contexts: int, kind: str, uses: float = math.inf
) -> AbstractContextManager[CooccurrenceCounts]:
    lexicon = counts.lexicon
    chances, contexts = chances_for(uses, lexicon.counts), min(contexts, len(lexicon.words))
    finder = WindowFinder(counts.text.stream, lexicon.row_of_type, chances, contexts, kind)
    return count_contexts(finder, "Counting windows", counts.runner)


class BagRows(Block):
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
    counted_by = (windows,)
    version = 5
    dimensions: int = 310
    contexts: int = 10_000
    # So many uses of a word are enough. The commonest words would take most of the time.
    most_uses: int = 10_000
    context_power: float = 0.75
    soft: bool = True
    # A small text's axes stand out less, and cost little to refine.
    svd: SvdSettings = SvdSettings(fit_rows=8000, power_iterations=by_size(3, 1), shift=0.75)

    def inputs(self, counts: CountStages) -> list[Stage]:
        return [counts.lexicon_stage]

    def counted(self, counts: CountStages) -> AbstractContextManager[CooccurrenceCounts]:
        return count_windows(counts, self.contexts, self.kind, self.most_uses)

    def weighed(self, counts: CountStages) -> Generator[sparse.csr_array, None, None]:
        """The unit rows of the matrix, in blocks."""
        weigh = soft_ppmi if self.soft else ppmi
        with self.counted(counts) as counted:
            weights = counted.column_sums**self.context_power
            yield from counted.blocks(lambda block: unit_sparse_rows(weigh(block, weights)))

    def reduced(self, matrix: RowBlocks, runner: Runner) -> Array:
        start = partial(sketch, matrix, runner)
        width = self.dimensions_for(matrix.shape[0])
        rows, singular = truncated_svd(matrix, width, runner, self.svd, start)
        rows /= singular
        return unit_rows(rows)

    def fit(self, counts: CountStages) -> Array:
        with SpillStore(counts.runner) as store, closing(self.weighed(counts)) as blocks:
            return self.reduced(RowBlocks.from_blocks(blocks, store), counts.runner)


class TopicBlock(WindowBlock):
    name = "topic"
    kind = TOPIC
    weight: float = 1.5
    # A use has many contexts here, so fewer uses are enough.
    most_uses: int = 1200
    svd: SvdSettings = SvdSettings(fit_rows=8000, power_iterations=1, shift=0.75)
