"""The paper's protocol: choose settings on a quarter of the pairs, and score on the rest."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spembed import progress
from spembed.arrays import Array, inverse
from spembed.compute.runner import Runner
from spembed.errors import SpembedError
from spembed.evaluation.datasets import Ratings
from spembed.evaluation.statistics import measure, resampled_auc, resampled_spearman
from spembed.linalg.smoothing import find_neighbours, smoothed_rows
from spembed.linalg.spaces import Matrix
from spembed.steps.finishing import Smooth

TUNING_SHARE = 0.25
LEAST_PAIRS = 12
GAMMAS = tuple(step / 10 for step in range(11))


@dataclass(frozen=True)
class Grid:
    betas: Sequence[float]
    neighbours: Sequence[int]
    alphas: Sequence[float]

    @classmethod
    def of(cls, has_beta: bool, unit_mean: bool) -> "Grid":
        betas = (-1.0, 0.0, 3.0, 5.0, 7.0, 10.0, 15.0) if has_beta else (0.0,)
        if unit_mean:
            return cls(betas, (5, 10, 50), (0.25, 0.5, 1.0))
        return cls(betas, (10, 50, 250), (0.01, 0.1, 1.0, 7.0))


@dataclass(frozen=True)
class Tuning:
    """`mean` and `std` are over the folds' held-out scores. `settings` won the most folds."""

    dataset: str
    mean: float
    std: float
    scores: list[float]
    settings: dict[str, float]
    command: str


def _row_dots(matrix: Any, left: Array, other: Any, right: Array) -> Array:
    return np.asarray((matrix[left] * other[right]).sum(axis=1), np.float64)


def grid_cosines(
    base_for: Callable[[float], Matrix],
    pairs: Array,
    grid: Grid,
    unit_mean: bool,
    runner: Runner,
) -> Iterator[tuple[dict[str, float], Array]]:
    """The pairs' cosines at each point. A beta's neighbour lists serve every n and alpha."""
    rows, places = np.unique(pairs, return_inverse=True)
    left, right, each = *places.reshape(-1, 2).T, np.arange(len(rows))
    for beta in progress.track(grid.betas, "Tuning", [1] * len(grid.betas), "values of beta"):
        base = base_for(beta)
        own = base[rows]
        near = find_neighbours(base, rows, max(grid.neighbours), runner)
        for count in (0, *grid.neighbours):
            added = smoothed_rows(base, rows, near[:, :count], 1.0) - own
            # (u + wa) . (v + wb) is a quadratic in w, so alpha costs nothing.
            dots, squares = (
                [
                    _row_dots(own, a, own, b),
                    _row_dots(own, a, added, b) + _row_dots(added, a, own, b),
                    _row_dots(added, a, added, b),
                ]
                for a, b in ((left, right), (each, each))
            )
            for alpha in grid.alphas if count else (0.0,):
                powers = Smooth(
                    neighbours=count, alpha=alpha, unit_mean=unit_mean
                ).neighbour_weight ** np.arange(3)
                scales = inverse(np.sqrt(np.maximum(powers @ squares, 0)))
                point = {"beta": beta, "neighbours": count, "alpha": alpha}
                yield point, np.round(powers @ dots * scales[left] * scales[right], 6)


def cross_validate(
    points: Sequence[tuple[dict[str, float], Array]], ratings: Ratings, folds: int, seed: int
) -> tuple[list[float], dict[str, float]]:
    """Each fold's held-out score, and the point that most folds chose."""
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
