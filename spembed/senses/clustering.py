"""From substitutes to senses. Nothing here needs the language model."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage

from spembed.arrays import Array, slices, unit_rows
from spembed.numeric.spaces import unit_sparse_rows
from spembed.senses.methods import SenseRecipe
from spembed.senses.substitutes import Substitutes

# For each view, each use's substitutes.
Views: TypeAlias = Sequence[Sequence[Substitutes]]

# Groups stay apart if they are less alike than this share of the mean likeness of all uses.
AUTO_CUT = 0.9
AUTO_MOST = 8
# A sense's weight falls by e for each this much that its cosine lags the best one's, in proportion.
SOFTNESS = 0.1
LEAST_WEIGHT = 0.2
_IDENTICAL = 1e-5


def _probabilities(answers: Sequence[Substitutes], columns: dict[str, int]) -> sparse.csr_array:
    entries = [
        (row, columns[word], p)
        for row, answer in enumerate(answers)
        for word, p in answer.items()
        if word in columns
    ]
    rows, indices, values = np.array(entries).reshape(-1, 3).T
    return sparse.csr_array(
        (values, (rows.astype(int), indices.astype(int))), (len(answers), len(columns))
    )


def _expected(view: sparse.csr_array, recipe: SenseRecipe) -> sparse.csr_array:
    probabilities = view.copy()
    probabilities.data = 1 - (1 - np.minimum(view.data, 1)) ** recipe.samples
    return probabilities


def _sampled(
    views: Views, columns: dict[str, int], recipe: SenseRecipe, seed: int
) -> sparse.csr_array:
    drawn = []
    for answers in zip(*views, strict=True):
        # Seeded by content, so that identical uses are identical points wherever they stand.
        content = hashlib.sha256(json.dumps(answers).encode()).digest()
        random = np.random.default_rng([seed, int.from_bytes(content[:8])])
        sides = []
        for answer in answers:
            shares = np.array(list(answer.values()))
            indices = [columns.get(word, len(columns)) for word in answer]
            sides.append(
                random.choice(
                    indices, (recipe.representatives, recipe.samples), p=shares / shares.sum()
                )
            )
        drawn.append(np.hstack(sides))
    words = np.vstack(drawn)
    entries = np.ones(words.size), (np.repeat(np.arange(len(words)), words.shape[1]), words.ravel())
    counts = sparse.csr_array(entries, (len(words), len(columns) + 1))[:, :-1]
    return counts.minimum(1) if recipe.as_sets else counts


def _raw_points(
    views: Views, words: Sequence[str], recipe: SenseRecipe, seed: int
) -> list[sparse.csr_array]:
    columns = {word: column for column, word in enumerate(words)}
    if recipe.representatives:
        return [_sampled(views, columns, recipe, seed)]
    return [_expected(_probabilities(answers, columns), recipe) for answers in views]


def _idf(points: sparse.csr_array) -> Array:
    return np.log((1 + points.shape[0]) / (1 + points.minimum(1).sum(axis=0))) + 1


def _weighted(blocks: list[sparse.csr_array], idf: Array) -> sparse.csr_array:
    units = [
        unit_sparse_rows(sparse.csr_array(block * row))
        for block, row in zip(blocks, idf, strict=True)
    ]
    return unit_sparse_rows(sparse.hstack(units, format="csr")).astype(np.float32)


def _distances(points: sparse.csr_array) -> Array:
    """Return cosine distances in scipy's condensed form, without ever holding the square."""
    size = points.shape[0]
    condensed, filled = np.empty(size * (size - 1) // 2), 0
    for part in slices(size, 512):
        block = points[part.start :] @ points[part].toarray().T
        for column in range(block.shape[1]):
            below = block[column + 1 :, column]
            condensed[filled : filled + len(below)] = np.maximum(1 - below, 0)
            filled += len(below)
    return condensed


def _cut(points: sparse.csr_array, clusters: int | None) -> Array:
    if points.shape[0] < 2:
        return np.zeros(points.shape[0], int)
    distances = _distances(points)
    mean_likeness = 1 - distances.mean() * (1 - 1 / points.shape[0])
    tree = linkage(distances, "average")
    most = clusters or AUTO_MOST
    heights = [_IDENTICAL, tree[-most, 2] if most <= len(tree) else 0]
    if clusters is None:
        heights.append(1 - AUTO_CUT * mean_likeness)
    return fcluster(tree, max(heights), "distance") - 1


def _means(points: sparse.csr_array, labels: Array) -> Array:
    members = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    return ((members @ points).toarray() / np.bincount(labels)[:, None]).astype(np.float32)


def _shares(labels: Array, uses: int, senses: int) -> Array:
    return (labels.reshape(uses, -1, 1) == np.arange(senses)).mean(axis=1)


def _absorb_weak(points: sparse.csr_array, labels: Array, uses: int, recipe: SenseRecipe) -> Array:
    senses = labels.max() + 1
    best_for = np.bincount(_shares(labels, uses, senses).argmax(axis=1), minlength=senses)
    least = max(recipe.least_uses, round(recipe.least_share * uses))
    strong = np.flatnonzero(best_for >= least)
    if not len(strong):
        return np.zeros_like(labels)
    centres = unit_rows(_means(points, labels))
    target = strong[(centres @ centres[strong].T).argmax(axis=1)]
    target[strong] = strong
    return np.unique(target[labels], return_inverse=True)[1]


@dataclass(frozen=True)
class Clustering:
    """Senses as the means of their points, over `words`, so that new uses can be placed."""

    words: list[str]
    idf: Array
    means: Array

    def weights(self, points: sparse.csr_array, uses: int, recipe: SenseRecipe) -> Array:
        if recipe.representatives:  # The dot product with a mean is the average linkage.
            return _shares((points @ self.means.T).argmax(axis=1), uses, len(self.means))
        cosines = self.likeness(points)
        weights = np.exp(
            (cosines / np.maximum(cosines.max(axis=1, keepdims=True), 1e-9) - 1) / SOFTNESS
        )
        weights *= weights > LEAST_WEIGHT * weights.max(axis=1, keepdims=True)
        return weights / weights.sum(axis=1, keepdims=True)

    def likeness(self, points: sparse.csr_array) -> Array:
        return (points @ unit_rows(self.means.copy()).T).astype(np.float64)

    def assign(self, views: Views, recipe: SenseRecipe, seed: int) -> Array:
        """Return each new use's weight for each sense."""
        points = _weighted(_raw_points(views, self.words, recipe, seed), self.idf)
        return self.weights(points, len(views[0]), recipe)


def cluster(views: Views, recipe: SenseRecipe, seed: int) -> tuple[Clustering, Array, Array]:
    """Return the senses, largest first; each use's weights for them; and how typical it is of
    each.
    """
    uses = len(views[0])
    words = sorted({word for answers in views for answer in answers for word in answer})
    blocks = _raw_points(views, words, recipe, seed)
    idf = np.array([_idf(block) if recipe.tfidf else np.ones(len(words)) for block in blocks])
    points = _weighted(blocks, idf)
    if all(answer == answers[0] for answers in views for answer in answers):
        labels = np.zeros(points.shape[0], int)  # Samples of one sentence differ by chance alone.
    else:
        labels = _absorb_weak(points, _cut(points, recipe.clusters), uses, recipe)
    found = Clustering(words, idf, _means(points, labels))
    is_sampled = recipe.representatives > 0
    weights = (
        _shares(labels, uses, len(found.means))
        if is_sampled
        else found.weights(points, uses, recipe)
    )
    order = np.argsort(-weights.sum(axis=0), kind="stable")
    found = Clustering(words, idf, found.means[order])
    typical = found.likeness(points).reshape(uses, -1, len(order)).mean(axis=1)
    return found, weights[:, order], typical


def telling_substitutes(
    views: Views, words: Sequence[str], weights: Array, top: int
) -> list[list[str]]:
    """Return, for each sense, the words that its uses call for much more than the other uses do."""
    columns = {word: column for column, word in enumerate(words)}
    mean = sum(_probabilities(answers, columns) for answers in views).sqrt()  # type: ignore[union-attr]
    labels = []
    for inside in weights.T:
        within, outside = (side @ mean / max(side.sum(), 1e-9) for side in (inside, 1 - inside))
        scores = within - outside
        labels.append([words[i] for i in np.argsort(-scores, kind="stable")[:top] if scores[i] > 0])
    return labels
