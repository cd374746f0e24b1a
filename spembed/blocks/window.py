"""Rows from the words around a word: next to it, or on the same topic."""

import math
from typing import ClassVar

from scipy import sparse

from spembed.arrays import Array, unit_rows
from spembed.blocks.block import Block, DenseBlock
from spembed.compute.runner import Runner
from spembed.counting import windows as counting
from spembed.counting.sampling import chances_for
from spembed.counting.windows import BAG, POSITIONAL, TOPIC, WindowCounts, count_windows
from spembed.files.storage import Folder, random_name
from spembed.linalg.ppmi import ppmi, soft_ppmi
from spembed.linalg.products import RowBlocks
from spembed.linalg.spaces import unit_sparse_rows
from spembed.linalg.svd import truncated_svd
from spembed.stages.counts import Counts
from spembed.store.stage import Stage, constants_of


def window_stage(counts: Counts, contexts: int | None, kind: str, uses: float = math.inf) -> Stage:
    def make(out: Folder) -> None:
        lexicon = counts.lexicon
        used = min(contexts or len(lexicon.words), len(lexicon.words))
        stream, chances = counts.text.stream, chances_for(uses, lexicon.counts)
        count_windows(stream, lexicon.row_of_type, chances, used, kind, out, counts.runner)

    settings = contexts, kind, str(uses), constants_of(counting)
    return Stage("windows", 1, settings, [counts.lexicon_stage], make)


class BagRows(Block):
    """The paper's baseline: PPMI over two tokens on each side."""

    name = "bag"

    def rows(self, counts: Counts) -> sparse.csr_array:
        windows = WindowCounts(counts.open(window_stage(counts, None, BAG)))
        counts.runner.require(32 * int(windows.lengths.sum()), "the window matrix")
        empty = sparse.csr_array((windows.starts[0], windows.shape[1]), dtype="float32")
        blocks = map(windows.block, range(len(windows.starts) - 1))
        return sparse.vstack([empty, *(ppmi(b, windows.column_sums) for b in blocks)], format="csr")


class WindowBlock(DenseBlock):
    name = "window"
    kind: ClassVar[str] = POSITIONAL
    dimensions: int = 310
    contexts: int = 10_000
    # So many uses of a word are enough. The commonest words would take most of the time.
    most_uses: int = 25_000
    context_power: float = 0.75
    soft: bool = True

    def inputs(self, counts: Counts) -> list[Stage]:
        return [window_stage(counts, self.contexts, self.kind, self.most_uses)]

    def matrix(self, windows: WindowCounts, runner: Runner) -> RowBlocks:
        """Held in memory if the budget allows, and otherwise mapped from disk a block at a time."""
        weigh, weights = soft_ppmi if self.soft else ppmi, windows.column_sums**self.context_power
        blocks = runner.map(
            lambda n: unit_sparse_rows(weigh(windows.block(n), weights)),
            range(len(windows.starts) - 1),
        )
        if runner.scratch is None or 8 * windows.lengths.sum() < runner.spare // 4:
            return RowBlocks(windows.shape, windows.starts, list(blocks).__getitem__)
        folder, name, parts = Folder(runner.scratch), random_name(), ("data", "indices", "indptr")
        for number, block in enumerate(blocks):
            for part in parts:
                folder.save(f"{name}-{number}-{part}", getattr(block, part))

        def load(number: int) -> sparse.csr_array:
            arrays = tuple(folder.load(f"{name}-{number}-{part}") for part in parts)
            return sparse.csr_array(arrays, shape=(len(arrays[2]) - 1, windows.shape[1]))

        return RowBlocks(windows.shape, windows.starts, load)

    def fit(self, counts: Counts) -> Array:
        with counts.reading.held.passing(self.inputs(counts)[0]) as counted:
            matrix = self.matrix(WindowCounts(counted), counts.runner)
        reduced, singular = truncated_svd(matrix, self.dimensions, counts.runner, self.fitting)
        reduced /= singular
        return unit_rows(reduced)


class TopicBlock(WindowBlock):
    name = "topic"
    kind = TOPIC
