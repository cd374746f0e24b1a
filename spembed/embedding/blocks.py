"""The hybrid recipe's two blocks: one from patterns, one from windows."""

import numpy as np
from scipy import sparse

from spembed.arrays import Array, unit_rows
from spembed.compute.runner import Runner
from spembed.counting.windows import WindowCounts
from spembed.embedding.evidence import Evidence
from spembed.embedding.ppmi import ppmi
from spembed.embedding.products import RowBlocks
from spembed.embedding.svd import truncated_svd
from spembed.files.storage import Folder, random_name
from spembed.patterns import ANTONYM, LIST, SYMMETRIC

CONTEXTS = 10_000
CONTEXT_POWER = 0.75


def pattern_block(evidence: Evidence, dimensions: int, runner: Runner) -> Array:
    matrix = RowBlocks.of(ppmi(evidence.matrix(SYMMETRIC, ANTONYM, LIST)))
    reduced, singular = truncated_svd(matrix, dimensions, runner)
    reduced /= np.sqrt(singular)
    return unit_rows(reduced)


def window_ppmi(windows: WindowCounts, runner: Runner) -> RowBlocks:
    """Held in memory if the budget allows, and otherwise mapped from disk a block at a time."""
    weights = windows.column_sums**CONTEXT_POWER
    blocks = runner.map(lambda n: ppmi(windows.block(n), weights), range(len(windows.starts) - 1))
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


def window_block(windows: WindowCounts, dimensions: int, runner: Runner) -> Array:
    reduced, singular = truncated_svd(window_ppmi(windows, runner), dimensions, runner)
    reduced /= singular
    return unit_rows(reduced)
