"""What a word is used with in one part of a corpus: the mean vector of the words around it.

This follows Rodriguez, Spirling and Stewart (2023). One model serves all parts, so they compare.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from spembed.analysis.indexed_text import IndexedText
from spembed.arrays import Array, inverse, unit_rows
from spembed.model.model import Model
from spembed.model.token_tables import STOP
from spembed.numeric.regression import ridge_weights
from spembed.numeric.svd import principal_components, project
from spembed.runner import Runner

DIMENSIONS, CONTENT_WORDS, MOST_USES = 128, 5, 500
# A context word with this share of the text weighs half.
HALF_WEIGHT = 1e-3
_RIDGE = 0.1


def context_vectors(model: Model, dimensions: int, runner: Runner) -> Array:
    """Return a short row for each word, shorter the commoner it is, and then a row of zeros."""
    space = project(model.space, dimensions, runner) if model.space.axes_are_words else model.space
    rows, shares = (
        principal_components(space.base, dimensions, runner),
        model.counts / model.counts.sum(),
    )
    weights = HALF_WEIGHT / (HALF_WEIGHT + shares)
    rows = unit_rows(rows - np.average(rows, 0, weights * shares).astype(np.float32))
    return np.pad(rows * weights[:, None].astype(np.float32), [(0, 1), (0, 0)])


@dataclass(frozen=True)
class Sample:
    """Uses in order of word and position. `around` has their content words, or -1.

    `beside` has the words on their left and their right, or -1.
    """

    rows: Array
    positions: Array
    documents: Array
    around: Array
    beside: Array

    def of(self, row: int) -> slice:
        return slice(*np.searchsorted(self.rows, np.array([row, row + 1], self.rows.dtype)))


def sample_uses(
    text: IndexedText, documents: Array, probabilities: Array, runner: Runner
) -> Sample:
    """Draw each word's uses in some documents with its chance. A context stays in its sentence."""
    is_content = np.append(np.ones(len(probabilities), bool), [True, False, False, False])
    is_content[text.model.function_rows] = False
    offsets = np.setdiff1d(np.arange(-CONTENT_WORDS, CONTENT_WORDS + 1), 0)

    def draw(shard: int) -> tuple[Array, ...]:
        tokens, owners = text.read(shard, text.row_of), text.documents_of(shard)
        places = np.flatnonzero(is_content[tokens] & documents[owners])
        rows = np.pad(tokens[places], CONTENT_WORDS, constant_values=STOP)
        words, sentences = tokens[places], np.cumsum(rows == STOP, dtype=np.int32)
        luck = np.random.default_rng(shard).random(len(words), np.float32)
        chosen = np.flatnonzero((words >= 0) & (luck < probabilities[np.maximum(words, 0)]))
        near = chosen[:, None] + CONTENT_WORDS + offsets
        is_inside = (sentences[near] == sentences[chosen + CONTENT_WORDS, None]) & (
            rows[near] != words[chosen, None]
        )
        around = np.maximum(np.where(is_inside, rows[near], -1), -1)
        at = places[chosen]
        beside = np.maximum(tokens.take(at[:, None] + np.array([-1, 1]), mode="clip"), -1)
        return words[chosen], at + text.firsts[shard], owners[at], around, beside

    columns = [np.concatenate(parts) for parts in zip(*runner.map(draw, text.shards), strict=True)]
    order = np.argsort(columns[0], kind="stable")
    return Sample(*(column[order] for column in columns))


class Subcorpus:
    """Some words' uses in the chosen documents. `counts` has every word's count there."""

    def __init__(
        self,
        text: IndexedText,
        documents: Array,
        counts: Array,
        rows: Array,
        vectors: Array,
        runner: Runner,
    ) -> None:
        self.counts, probabilities = counts, np.zeros(len(counts), np.float32)
        probabilities[rows] = MOST_USES * inverse(counts[rows])
        self.sample = sample_uses(text, documents, probabilities, runner)
        # What all words share in a part is its subject and style, and no word's own change.
        weights = counts * np.isin(np.arange(len(counts)), text.model.function_rows, invert=True)
        self._vectors = vectors.copy()
        sizes = np.linalg.norm(vectors[:-1], axis=1)
        self._vectors[:-1] -= np.outer(sizes, weights @ vectors[:-1] / max(weights @ sizes, 1e-9))

    def uses(self, part: slice) -> Array:
        """Return a unit vector for each of some sampled uses."""
        around = self.sample.around[part]
        arrays = np.ones(around.size, np.float32), around.ravel() % len(self._vectors)
        pointers = np.arange(len(around) + 1) * around.shape[1]
        return unit_rows(
            sparse.csr_array((*arrays, pointers), (len(around), len(self._vectors))) @ self._vectors
        )

    def documents(self, row: int) -> Array:
        """Return the mean of a word's uses in each document, which is the unit of chance."""
        part = self.sample.of(row)
        _, starts, sizes = np.unique(
            self.sample.documents[part], return_index=True, return_counts=True
        )
        uses = self.uses(part)
        return np.add.reduceat(uses, starts) * inverse(sizes)[:, None] if len(uses) else uses


def map_to_model(means: Array, rows: Array, runner: Runner) -> Array:
    """Return the regression from words' mean contexts to their rows in the model."""
    return ridge_weights(means, rows, _RIDGE, runner)
