"""The hybrid recipe's blocks: from patterns, from narrow windows, and from topical ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from spembed.arrays import Array, unit_rows
from spembed.compute.runner import MIB, Runner
from spembed.counting.windows import WindowCounts
from spembed.embedding.evidence import Evidence
from spembed.embedding.ppmi import discounted_ppmi, soft_ppmi
from spembed.embedding.products import RowBlocks
from spembed.embedding.spaces import unit_sparse_rows
from spembed.embedding.svd import truncated_svd
from spembed.files.storage import Folder, random_name
from spembed.patterns import ANTONYM, LIST, SYMMETRIC

CONTEXTS = 10_000
CONTEXT_POWER = 0.75
PATTERN_DIMENSIONS, TOPIC_DIMENSIONS = 180, 300
_SMALL_WORDS, _LARGE_WORDS = 17e6, 100e6


@dataclass(frozen=True)
class Plan:
    """The settings that follow the corpus's size. Patterns are the first to run thin."""

    pattern_weight: float
    window_dimensions: int
    contrast_push: float

    @classmethod
    def for_corpus(cls, words: int) -> "Plan":
        size = math.log(max(words, 1) / _SMALL_WORDS) / math.log(_LARGE_WORDS / _SMALL_WORDS)
        size = round(min(max(size, 0), 1), 1)
        return cls(0.4 + 0.6 * size, round(300 + 200 * size), 0.4 + 0.1 * size)

    @property
    def dimensions(self) -> int:
        return PATTERN_DIMENSIONS + self.window_dimensions + TOPIC_DIMENSIONS


def memory_needed(rows: int) -> int:
    """Three copies of the vectors, and the pairs that act on them."""
    return 3 * 4 * 1024 * rows + 64 * MIB


def least_memory(recipe: str | None) -> int:
    """What a recipe needs for data before anything is known about the corpus."""
    return memory_needed(50_000) if recipe == "hybrid" else 100 * MIB


def pattern_block(evidence: Evidence, runner: Runner) -> Array:
    matrix = RowBlocks.of(discounted_ppmi(evidence.matrix(SYMMETRIC, ANTONYM, LIST)))
    return unit_rows(truncated_svd(matrix, PATTERN_DIMENSIONS, runner)[0])


def window_matrix(windows: WindowCounts, runner: Runner) -> RowBlocks:
    """Held in memory if the budget allows, and otherwise mapped from disk a block at a time."""
    weights = windows.column_sums**CONTEXT_POWER
    blocks = runner.map(
        lambda n: unit_sparse_rows(soft_ppmi(windows.block(n), weights)),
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


def window_block(windows: WindowCounts, dimensions: int, runner: Runner) -> Array:
    reduced, singular = truncated_svd(window_matrix(windows, runner), dimensions, runner)
    reduced /= singular
    return unit_rows(reduced)


def join(blocks: Sequence[Array], weights: Sequence[float]) -> Array:
    """The blocks side by side. A cosine is the mean of theirs, with these weights."""
    joined = np.concatenate(blocks, axis=1)
    joined *= np.repeat(np.sqrt(weights), [block.shape[1] for block in blocks]).astype(np.float32)
    return unit_rows(joined)
