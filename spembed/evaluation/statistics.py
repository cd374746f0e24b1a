"""Rank statistics with bootstrap intervals. An undefined value is NaN here, and None outside."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from spembed.arrays import Array

RESAMPLES = 1000

# A statistic of scores and gold values, where pair i is drawn draws[i] times.
Statistic: TypeAlias = Callable[[Array, Array], Callable[[Array], float]]


def _ranker(values: Array) -> Callable[[Array], Array]:
    """Return mean ranks under any resampling, with one sort for all of them."""
    groups = np.unique(values, return_inverse=True)[1]

    def ranks(draws: Array) -> Array:
        sizes = np.bincount(groups, draws)
        return (np.cumsum(sizes) - (sizes - 1) / 2)[groups]

    return ranks


def resampled_spearman(scores: Array, gold: Array) -> Callable[[Array], float]:
    rankers = _ranker(scores), _ranker(gold)

    def correlation(draws: Array) -> float:
        a, b = (ranks(draws) - (draws.sum() + 1) / 2 for ranks in rankers)
        spread = np.sqrt((draws * a * a).sum() * (draws * b * b).sum())
        return float((draws * a * b).sum() / spread) if spread else np.nan

    return correlation


def resampled_auc(scores: Array, is_antonym: Array) -> Callable[[Array], float]:
    """Return how often a synonym pair scores above an antonym pair. A tie counts half."""
    ranks = _ranker(scores)

    def area(draws: Array) -> float:
        of_synonyms = draws * (is_antonym == 0)
        synonyms, antonyms = of_synonyms.sum(), draws.sum() - of_synonyms.sum()
        if not (synonyms and antonyms):
            return np.nan
        return float(
            (of_synonyms @ ranks(draws) - synonyms * (synonyms + 1) / 2) / synonyms / antonyms
        )

    return area


def resampled_mean(scores: Array, gold: Array) -> Callable[[Array], float]:
    return lambda draws: float(draws @ scores / draws.sum())


def measure(statistic: Statistic, scores: Array, gold: Array) -> float | None:
    value = statistic(scores, gold)(np.ones(len(scores))) if len(scores) else np.nan
    return None if np.isnan(value) else value


def spearman(scores: Array, gold: Array) -> float | None:
    return measure(resampled_spearman, scores, gold)


def bootstrap(statistic: Statistic, scores: Array, gold: Array) -> Array:
    """Return the statistic over resamples.

    They depend only on the size, so two models' are paired.
    """
    random, size, of = np.random.default_rng(0), len(scores), statistic(scores, gold)
    draws = (
        np.bincount(random.integers(size, size=size), minlength=size) for _ in range(RESAMPLES)
    )
    return np.array([of(draw) for draw in draws])


def interval(samples: Array) -> tuple[float, float] | None:
    """Return the middle 95%."""
    defined = samples[~np.isnan(samples)]
    if not len(defined):
        return None
    low, high = np.percentile(defined, [2.5, 97.5]).tolist()
    return low, high


def two_sided_p(differences: Array) -> float | None:
    defined = differences[~np.isnan(differences)]
    if not len(defined):
        return None
    beyond = min(int((defined <= 0).sum()), int((defined >= 0).sum()))
    return min(1.0, 2 * (beyond + 1) / (len(defined) + 1))
