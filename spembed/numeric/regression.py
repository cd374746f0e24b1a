"""Ridge regression from one kind of vector to another."""

import numpy as np

from spembed.arrays import Array
from spembed.numeric import products
from spembed.runner import Runner


def ridge_weights(inputs: Array, targets: Array, ridge: float, runner: Runner) -> Array:
    """Return W with inputs @ W near the targets. `ridge` is a share of the mean variance."""
    spread = products.inner(inputs, inputs, runner)
    spread[np.diag_indices_from(spread)] += ridge * spread.diagonal().mean() + 1e-9
    return np.linalg.solve(spread, products.inner(inputs, targets, runner)).astype(np.float32)


def ridge_map(inputs: Array, targets: Array, ridge: float, runner: Runner) -> Array:
    """Return the weights for `mapped`, whose last row is an intercept."""
    centre = inputs.mean(axis=0)
    weights = ridge_weights(inputs - centre, targets, ridge, runner)
    return np.vstack([weights, targets.mean(axis=0) - centre @ weights]).astype(np.float32)


def mapped(inputs: Array, weights: Array) -> Array:
    return inputs @ weights[:-1] + weights[-1]
