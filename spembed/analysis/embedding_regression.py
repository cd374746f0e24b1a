"""The embedding regression of Rodriguez, Spirling and Stewart (2023), with analytic errors.

Each document's vector is its group's mean, plus its stratum's, plus noise. The norm of a contrast
between groups is corrected for that noise, as Green and others (2025) propose.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from spembed.arrays import Array

_LEAST_FREEDOM = 4


@dataclass(frozen=True)
class Estimate:
    """A contrast's `distance` from 0 with its 95% `interval`, and the test that it is 0."""

    distance: float
    interval: tuple[float, float]
    z: float
    p: float


def _demeaned(values: Array, strata: Array | None) -> tuple[Array, Array | int]:
    """Return rows less their stratum's mean, and the size of each one's stratum."""
    if strata is None:
        return values - np.add.reduce(values) / len(values), len(values)
    _, strata, sizes = np.unique(strata, return_inverse=True, return_counts=True)
    sums = np.add.reduceat(values[np.argsort(strata, kind="stable")], np.cumsum(sizes) - sizes)
    return values - (sums / sizes[:, None])[strata], sizes[strata]


class EmbeddingRegression:
    """Regresses vectors: (documents, width) on `groups`, with a fixed effect for any `strata`."""

    def __init__(self, vectors: Array, groups: Array, count: int, strata: Array | None) -> None:
        both, sizes = _demeaned(np.hstack([np.eye(count)[groups], vectors]), strata)
        design, self._vectors = both[:, :count], both[:, count:]
        values, axes = np.linalg.eigh(design.T @ design)
        # The contrasts that the design can tell lie along these axes.
        self._axes, values = axes[:, values > 1e-9], values[values > 1e-9]
        self._solver = (self._axes / values) @ (design @ self._axes).T
        leverages = 1 / sizes + np.einsum("ij,ji->i", design, self._solver)
        self._residuals = self._vectors - design @ (self._solver @ self._vectors)
        self._freedom = round(len(vectors) - leverages.sum())
        squares = np.einsum("ij,ij->i", self._residuals, self._residuals)
        # A document that the fit follows closely shows little of its noise, and gets the usual.
        self._noises = squares + leverages * squares.sum() / max(self._freedom, 1)
        self._shape = self._residuals.T @ self._residuals / max(squares.sum(), 1e-12)

    def _powers(self) -> tuple[float, float]:
        """Return the traces of the noise's covariance squared and cubed, if its own trace is 1.

        Those of a sample are too large (Bai and Saranadasa 1996; Srivastava 2005).
        """
        n, two = self._freedom, np.vdot(self._shape, self._shape)
        three = np.vdot(self._shape @ self._shape, self._shape)
        three = (three - 3 * two / n + 2 / n**2) * n**4 / ((n - 1) * (n + 4) * (n * n - 4))
        two = max((two - 1 / n) * n * n / ((n + 2) * (n - 1)), 1 / len(self._shape))
        return float(two), float(min(max(three, two**2), two**1.5))

    def estimate(self, contrast: Array) -> Estimate | None:
        """Return the size of a contrast between the groups' means, or None if it is not known."""
        weights = contrast @ self._solver
        is_estimable = abs(self._axes @ (contrast @ self._axes) - contrast).max() < 1e-6
        noise = float(weights**2 @ self._noises)
        if not is_estimable or self._freedom < _LEAST_FREEDOM or noise < 1e-12:
            return None
        gap, (two, three) = weights @ self._vectors, self._powers()
        square = float(gap @ gap) - noise
        spread = 2 * two * noise**2 * (1 + 1 / self._freedom)
        # Under the null it is a weighted sum of chi-squares. One with the same skew stands for
        # that (Zhang and others 2020).
        z, freedom = square / spread**0.5, two**3 / three**2
        p = special.chdtrc(freedom, max(freedom + z * (2 * freedom) ** 0.5, 0))
        # Its variance is `spread` plus `slope` times its true value, which the interval inverts.
        slope = 4 * noise * self._along(gap, weights, noise)
        critical = special.stdtrit(self._freedom, 0.975) ** 2
        middle = max(square, 0) + critical * slope / 2
        reach = (middle**2 - max(square, 0) ** 2 + critical * spread) ** 0.5
        low, high = max(middle - reach, 0) ** 0.5, (middle + reach) ** 0.5
        return Estimate(max(square, 0) ** 0.5, (low, high), z, float(p))

    def _along(self, gap: Array, weights: Array, noise: float) -> float:
        """Return the share of the noise that lies along a gap."""
        direction = gap / max(float(np.linalg.norm(gap)), 1e-12)
        own = weights**2 @ (self._residuals @ direction) ** 2 / noise
        return float(max(own, direction @ self._shape @ direction))
