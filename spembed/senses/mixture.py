"""Senses with no language model: a mixture of Gaussians over a model's own vectors of the context.

It follows MCC-S (Komninos and Manandhar 2016). The words next to a use stand in for a parse.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec
import numpy as np
from scipy import sparse, special
from sklearn.mixture import GaussianMixture

from spembed.analysis.contexts import context_vectors
from spembed.arrays import Array, best_first, inverse, unit_rows
from spembed.model.model import Model
from spembed.runner import Runner
from spembed.senses.clustering import AUTO_MOST, LEAST_WEIGHT
from spembed.senses.splitters import LABELS, Split
from spembed.senses.uses import Use
from spembed.text.tokens.normaliser import Tokenization
from spembed.text.tokens.tokenizer import tokenize

DIMENSIONS, AXES, REACH, DECAY, LEAST_VARIANCE = 300, 10, 30, 0.7, 0.03
# The weights of the whole context, of the two words before the use, and of the two after it.
VIEWS = 1.0, 0.3, 0.5
# Saved senses know so many of the commonest words, beside those of their own sentences.
SAVED_WORDS, _USES_FOR_A_SENSE = 5000, 5
_USES_FOR_A_LABEL, _ALIKE_WORDS, _NEAR_TOKENS = 10, 30, 20


def _bags(
    uses: Sequence[Use],
    tokenization: Tokenization,
    find: Callable[[str], int | None],
    lengths: Array,
) -> list[sparse.csr_array]:
    """Return, for each view, the (uses, words) weights that sum unit vectors to about length 1."""
    entries = []
    for number, use in enumerate(uses):
        before, after = (
            tokenize(side, tokenization, keep_case=True) for side in (use.before, use.after)
        )
        for side, tokens in enumerate((before[::-1], after), 1):
            rows = map(find, tokens[:REACH])
            entries += [(number, side, at, row) for at, row in enumerate(rows) if row is not None]
    numbers, sides, places, words = np.array(entries, int).reshape(-1, 4).T
    weights = [
        lengths[words] / (1 + places) ** DECAY,
        *((sides == side) * (places < 2) / (1 + places) for side in (1, 2)),
    ]
    bags = [
        sparse.csr_array((w.astype(np.float32), (numbers, words)), (len(uses), len(lengths)))
        for w in weights
    ]
    return [
        sparse.diags_array(share * inverse(np.sqrt((bag * bag).sum(axis=1)))) @ bag
        for share, bag in zip(VIEWS, bags, strict=True)
    ]


@dataclass(frozen=True)
class MixtureSplitter:
    """`table` is (views, words, axes): what each word adds to a use. `rows` leads into it."""

    tokenization: Tokenization
    rows: dict[str, int]
    lengths: Array
    table: Array
    centre: Array
    means: Array
    variances: Array
    shares: Array

    def log_likelihoods(self, points: Array) -> Array:
        squares = ((points[:, None] - self.means) ** 2).sum(axis=2) / self.variances
        return np.log(self.shares) - (squares + points.shape[1] * np.log(self.variances)) / 2

    def weights(self, points: Array) -> Array:
        weights = special.softmax(self.log_likelihoods(points).astype(float), axis=1)
        weights *= weights > LEAST_WEIGHT * weights.max(axis=1, keepdims=True)
        return weights / weights.sum(axis=1, keepdims=True)

    def assign(self, uses: Sequence[Use]) -> Array:
        bags = _bags(
            uses,
            self.tokenization,
            lambda word: self.rows.get(word, self.rows.get(word.lower())),
            self.lengths,
        )
        sums = np.sum([bag @ rows for bag, rows in zip(bags, self.table, strict=True)], axis=0)
        return self.weights(unit_rows(sums - self.centre))

    @property
    def record(self) -> dict[str, Any]:
        arrays = {
            name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        numbers = {
            name: np.round(array.astype(float), 4).tolist() for name, array in arrays.items()
        }
        words = {"tokenization": msgspec.to_builtins(self.tokenization), "rows": self.rows}
        return {"format": 2, "recipe": "mixture", **words, **numbers}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "MixtureSplitter":
        names = "lengths", "table", "centre", "means", "variances", "shares"
        arrays = (np.array(record[name], np.float32) for name in names)
        rows = msgspec.convert(record["rows"], dict[str, int])
        found = cls(msgspec.convert(record["tokenization"], Tokenization), rows, *arrays)
        if found.assign(
            [Use(" ".join(max(rows, key=rows.__getitem__, default="").split()), "", "")]
        ).size != len(record["senses"]):
            raise ValueError("its arrays do not fit its senses")
        return found


def _mixture(points: Array, clusters: int | None, seed: int) -> tuple[Array, Array, Array]:
    """Return the means, variances and shares.

    The integrated complete likelihood chooses how many.
    """
    distinct = len(np.unique(points, axis=0))
    most = min(clusters or AUTO_MOST, distinct if clusters else distinct // _USES_FOR_A_SENSE)
    if most < 2:
        return points.mean(axis=0, keepdims=True), np.ones(1), np.ones(1)

    def fitted(senses: int) -> Any:
        options = {
            "covariance_type": "spherical",
            "reg_covar": LEAST_VARIANCE,
            "random_state": seed % 2**32,
        }
        with warnings.catch_warnings(action="ignore"):  # It need not converge to the last digit.
            return GaussianMixture(senses, **options).fit(points)

    mixtures = map(fitted, [most] if clusters else range(2, most + 1))
    best = min(
        mixtures,
        key=lambda m: m.bic(points) - 2 * np.log(m.predict_proba(points).max(axis=1)).sum(),
    )
    order = np.argsort(-best.weights_, kind="stable")
    return best.means_[order], best.covariances_[order], best.weights_[order]


def _labels(
    model: Model, row: int | None, bag: sparse.csr_array, weights: Array, vectors: Array
) -> list[list[str]]:
    """Return each sense's words: those like the target, or often beside it, that lean to the sense.

    A sense with few uses gets none, since they would be chance.
    """
    usable = np.arange(min(len(model.words), 4 * SAVED_WORDS))
    usable = np.setdiff1d(usable, [*model.function_rows, -1 if row is None else row])
    alike = np.zeros(len(usable))
    if row is not None:
        alike = np.maximum(model.space.scores(model.space.rows(np.array([row])))[0, usable], 0)
    contexts = bag @ vectors
    leanings = unit_rows((weights.T @ (contexts - contexts.mean(axis=0))).astype(np.float32))
    seen = weights.T @ (bag[:, usable] > 0)
    by_chance = (
        weights.sum(axis=0)[:, None] * _NEAR_TOKENS * model.counts[usable] / model.counts.sum()
    )
    is_telling = (seen >= 3) & (seen > 5 * by_chance)
    is_telling[:, best_first(alike, _ALIKE_WORDS)] = True
    scores = (leanings @ vectors[usable].T + 0.7 * alike) * is_telling
    scores[weights.sum(axis=0) < _USES_FOR_A_LABEL] = 0
    return [
        [model.words[usable[at]] for at in best_first(one, LABELS) if one[at] > 0] for one in scores
    ]


def mixture_method(
    model: Model, clusters: int | None, seed: int
) -> Callable[[str, Sequence[Use]], Split]:
    """Return a function that splits a word's uses by a model's vectors of their contexts."""
    contexts = context_vectors(model, DIMENSIONS, Runner.create())[:-1]
    return partial(_split, model, contexts, clusters, seed)


def _split(
    model: Model, contexts: Array, clusters: int | None, seed: int, word: str, uses: Sequence[Use]
) -> Split:
    lengths = np.linalg.norm(contexts, axis=1)
    vectors, own = contexts * inverse(lengths)[:, None], model.lookup.find(word)
    tokenization = model.lookup.normaliser.tokenization

    def find(token: str) -> int | None:
        return row if (row := model.lookup.find(token)) != own else None

    bags = _bags(uses, tokenization, find, lengths)
    sums = np.hstack([bag @ vectors for bag in bags])
    axes = np.linalg.svd(sums - sums.mean(axis=0), full_matrices=False)[2][:AXES].T
    points = unit_rows(sums @ axes - (centre := sums.mean(axis=0) @ axes))
    kept = np.setdiff1d(
        np.union1d(np.arange(min(SAVED_WORDS, len(vectors))), bags[0].indices), own or -1
    )
    place, (forms, lemmas, _) = dict(zip(kept.tolist(), range(len(kept)), strict=True)), model.forms
    named = [*zip(forms, lemmas.tolist(), strict=True), *((model.words[row], row) for row in place)]
    rows, table = (
        {name: place[row] for name, row in named if row in place},
        vectors[kept] @ np.array(np.split(axes, len(VIEWS))),
    )
    splitter = MixtureSplitter(
        tokenization, rows, lengths[kept], table, centre, *_mixture(points, clusters, seed)
    )
    weights = splitter.weights(points)
    labels = _labels(model, own, bags[0], weights, vectors)
    return Split(splitter, weights, np.exp(splitter.log_likelihoods(points) / AXES), labels)
