"""A vector for each use of a word, from the text's own evidence, so that no prior blurs it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from spembed.analysis.contexts import HALF_WEIGHT, Sample, context_vectors, sample_uses
from spembed.analysis.indexed_text import IndexedText
from spembed.arrays import Array, best_first, inverse, unit_rows
from spembed.numeric.jit import kernel
from spembed.runner import Runner

# The length of a neighbouring word's class, beside the topic at length 1.
CLASS_LENGTH = 0.5
_DIMENSIONS, NEAREST, _NEAREST_AMONG, _NEAREST_USES = 64, 5, 12_000, 15


@kernel
def _run_means(
    around: Array,
    beside: Array,
    cells: Array,
    runs: Array,
    words: Array,
    sizes: Array,
    usual: Array,
    classes: Array,
) -> tuple[Array, Array]:
    """Return the mean vector of each run of uses with one value in runs: (n,), and those values.

    around: (n, k) and beside: (n, 2) index words: (rows, width), sizes: (rows,) and classes:
    (rows, axes), whose last rows are zero. cells: (n,) index usual: (cells, width).
    """
    width, axes = words.shape[1], classes.shape[1]
    means = np.zeros((len(runs), width + 2 * axes), np.float32)
    topic, values, count, first = np.empty(width, np.float32), np.empty_like(runs), 0, 0
    for use in range(len(runs)):
        topic[:], size, square, mean = 0, np.float32(0), np.float32(0), means[count]
        for word in around[use]:
            size, row = size + sizes[word], words[word]
            for axis in range(width):
                topic[axis] += row[axis]
        for axis in range(width):
            topic[axis] -= size * usual[cells[use], axis]
            square += topic[axis] * topic[axis]
        scale = np.float32(1 / np.sqrt(square)) if square > 0 else np.float32(0)
        for axis in range(width):
            mean[axis] += scale * topic[axis]
        for side in range(2):
            for axis in range(axes):
                mean[width + side * axes + axis] += classes[beside[use, side], axis]
        if use + 1 == len(runs) or runs[use + 1] != runs[use]:
            for axis in range(len(mean)):
                mean[axis] /= use + 1 - first
            values[count], count, first = runs[use], count + 1, use + 1
    return means[:count], values[:count]


class UseVectors:
    """`cells` has each document's cell, or -1. What all of a cell's words share is taken off.

    That is its subject and style, and no word's own change. `counts` is (cells, words).
    """

    def __init__(self, text: IndexedText, cells: Array, runner: Runner) -> None:
        self.text, self._cells, self._runner, model = text, cells, runner, text.model
        shape = cells.max() + 1, len(model.words)

        def count(shard: int) -> sparse.csr_array:
            rows, owners = text.read(shard, text.row_of), cells[text.documents_of(shard)]
            keys = (owners.astype(np.int64) * shape[1] + rows)[(rows >= 0) & (owners >= 0)]
            if shape[0] * shape[1] < len(keys):
                return sparse.csr_array(np.bincount(keys, minlength=np.prod(shape)).reshape(shape))
            return sparse.csr_array((np.ones(len(keys), int), np.divmod(keys, shape[1])), shape)

        self.counts = sum(runner.map(count, text.shards), sparse.csr_array(shape, dtype=int))
        if model.topics is None:  # A sparse model, or one from an earlier release.
            self._words = context_vectors(model, _DIMENSIONS, runner)
        else:
            weights = HALF_WEIGHT / (HALF_WEIGHT + model.counts / model.counts.sum())
            self._words = np.pad(
                model.topics * weights[:, None].astype(np.float32), [(0, 1), (0, 0)]
            )
        self._words[model.function_rows] = 0
        self._sizes = np.linalg.norm(self._words, axis=1)
        self._usual = (
            self.counts @ self._words[:-1] * inverse(self.counts @ self._sizes[:-1])[:, None]
        )
        self._usual = self._usual.astype(np.float32)
        classes = np.zeros((shape[1], 0), np.float32) if model.classes is None else model.classes
        self._classes = np.pad(np.float32(CLASS_LENGTH) * classes, [(0, 1), (0, 0)])

    def sample(self, cells: Sequence[int] | Array, rows: Array, most: int) -> Sample:
        """Return about so many uses of each of some words, from some cells."""
        probabilities = np.zeros(self.counts.shape[1], np.float32)
        probabilities[rows] = most * inverse(self.counts[cells].sum(axis=0)[rows])
        return sample_uses(self.text, np.isin(self._cells, cells), probabilities, self._runner)

    def _means(self, sample: Sample, part: slice, runs: Array) -> tuple[Array, Array]:
        cells = self._cells[sample.documents[part]]
        contexts = sample.around[part], sample.beside[part], cells, runs
        return _run_means(*contexts, self._words, self._sizes, self._usual, self._classes)

    def uses(self, sample: Sample, part: slice) -> Array:
        """Return some uses' topics at length 1, and the classes of the words on each side."""
        return self._means(sample, part, np.arange(part.stop - part.start, dtype=np.int32))[0]

    def documents(self, sample: Sample, row: int) -> tuple[Array, Array]:
        """Return the mean of a word's uses in each document, and the documents."""
        return self._means(sample, part := sample.of(row), sample.documents[part])

    @cached_property
    def _candidates(self) -> tuple[Array, Array]:
        """The common content words, and their topics at length 1."""
        rows = np.flatnonzero(self._sizes[:_NEAREST_AMONG])
        return rows, unit_rows(self._words[rows])

    def nearest(
        self, row: int, mean: Array, counts: Array, other: Array | None = None
    ) -> list[str]:
        """Return the words of a part whose topic is nearest to a word's mean use there.

        With the mean in an `other` part, they are those that are nearer to it here than there.
        """
        (rows, topics), width = self._candidates, self._words.shape[1]
        scores = topics @ unit_rows(mean[None, :width].astype(np.float32))[0]
        if other is not None:
            gain = scores - topics @ unit_rows(other[None, :width].astype(np.float32))[0]
            scores = np.where(gain > 0, scores + gain, 0)
        scores *= (counts[rows] >= _NEAREST_USES) & (rows != row)
        return [
            self.text.model.words[rows[at]] for at in best_first(scores, NEAREST) if scores[at] > 0
        ]
