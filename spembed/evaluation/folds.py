"""The paper's protocol: choose settings on a quarter of the pairs, and score on the rest."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from spembed.arrays import Array, inverse
from spembed.errors import SpembedError
from spembed.evaluation.datasets import Ratings
from spembed.evaluation.statistics import measure, resampled_auc, resampled_spearman
from spembed.numeric.spaces import Matrix

TUNING_SHARE = 0.25
LEAST_PAIRS = 12
GAMMAS = tuple(step / 10 for step in range(11))


@dataclass(frozen=True)
class Tuning:
    """`mean` and `std` are over the folds' held-out scores. `settings` won the most folds."""

    dataset: str
    mean: float
    std: float
    scores: list[float]
    settings: dict[str, float]
    command: str


def cosines_along(rows: Matrix, added: Matrix, pairs: Array) -> Callable[[float], Array]:
    """Return the cosines of pairs of rows of `rows + w * added`. Each dot is a quadratic in w."""

    def terms(a: Array, b: Array) -> list[Array]:
        products = [(x[a] * y[b]).sum(axis=1) for x in (rows, added) for y in (rows, added)]
        return [products[0], products[1] + products[2], products[3]]

    each, (left, right) = np.arange(rows.shape[0]), pairs.T
    dots, squares = np.array(terms(left, right), float), np.array(terms(each, each), float)

    def at(weight: float) -> Array:
        powers = weight ** np.arange(3)
        scales = inverse(np.sqrt(np.maximum(powers @ squares, 0)))
        return np.round(powers @ dots * scales[left] * scales[right], 6)

    return at


def cross_validate(
    points: Sequence[tuple[dict[str, float], Array]], ratings: Ratings, folds: int, seed: int
) -> tuple[list[float], dict[str, float]]:
    """Return each fold's held-out score, and the point that most folds chose."""
    statistic = resampled_auc if ratings.is_contrast else resampled_spearman
    scorers = [statistic(cosines, ratings.scores) for _, cosines in points]
    random, size = np.random.default_rng(seed), len(ratings.pairs)
    held_out, chosen = [], []
    for _ in range(folds):
        tuning = (random.permutation(size) < round(TUNING_SHARE * size)).astype(float)
        best = int(np.argmax(np.nan_to_num([score(tuning) for score in scorers], nan=-2)))
        score = measure(statistic, points[best][1][tuning == 0], ratings.scores[tuning == 0])
        if score is None:
            raise SpembedError(
                f"The score on {ratings.name} is undefined: its ratings or the model's cosines are "
                "constant. Tune on more varied pairs that the model covers."
            )
        held_out.append(score)
        chosen.append(best)
    return held_out, points[Counter(chosen).most_common(1)[0][0]][0]
