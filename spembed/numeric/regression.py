"""Ridge regression from one kind of vector to another."""

import numpy as np

from spembed.arrays import Array
from spembed.numeric import products
from spembed.runner import Runner


def ridge_map(inputs: Array, targets: Array, ridge: float, runner: Runner) -> Array:
    """The map for `mapped`. The ridge is a share of the inputs' mean variance."""
    centre = inputs.mean(axis=0)
    centred = inputs - centre
    spread = products.inner(centred, centred, runner)
    spread[np.diag_indices_from(spread)] += ridge * spread.diagonal().mean() + 1e-9
    weights = np.linalg.solve(spread, products.inner(centred, targets, runner))
    return np.vstack([weights, targets.mean(axis=0) - centre @ weights]).astype(np.float32)


def mapped(inputs: Array, weights: Array) -> Array:
    return inputs @ weights[:-1] + weights[-1]
