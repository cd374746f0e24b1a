"""Boosted trees as plain arrays. They see only numbers, and so hold no word."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import resources

import numpy as np
import xxhash

from spembed.arrays import Array, slices
from spembed.numeric.jit import kernel
from spembed.runner import Runner

# What stands for a feature that a model lacks. No real value is as low.
MISSING = -99.0
_PAIRS = 4096


@kernel
def _votes(features: Array, asked: Array, cuts: Array, leaves: Array) -> Array:
    """Return the (pairs,) sums of the trees. All nodes of a level ask the same question.

    features: (features, pairs). asked, cuts: (trees, levels). leaves: (trees, 2 ** levels).
    """
    totals, places = np.zeros(features.shape[1], np.float32), np.empty(features.shape[1], np.uint32)
    for tree in range(len(asked)):
        places[:] = 0
        for level in range(asked.shape[1]):
            values, cut = features[asked[tree, level]], cuts[tree, level]
            for pair in range(len(places)):
                places[pair] = 2 * places[pair] + (values[pair] > cut)
        for pair in range(len(places)):
            totals[pair] += leaves[tree, places[pair]]
    return totals


@dataclass(frozen=True)
class Ranker:
    """At each level of each tree, the feature `asked` is compared with a cut."""

    features: Array
    asked: Array
    cuts: Array
    leaves: Array

    @property
    def digest(self) -> str:
        """A value that changes when the ranker is fitted again."""
        return xxhash.xxh3_64_hexdigest(b"".join(array.tobytes() for array in vars(self).values()))

    def probabilities(self, described: Mapping[str, Array], runner: Runner) -> Array:
        columns = [described[name] for name in self.features]

        def votes(part: slice) -> Array:
            features = np.array([column[part] for column in columns], np.float32)
            return _votes(features, self.asked, self.cuts, self.leaves)

        parts = runner.map(votes, slices(len(columns[0]), _PAIRS))
        return 1 / (1 + np.exp(-np.concatenate([np.empty(0, np.float32), *parts])))


@cache
def shipped_ranker(package: str, name: str) -> Ranker:
    """Return a ranker that one of the scripts in `benchmarks/fitting` wrote into a package."""
    with (resources.files(package) / f"{name}.npz").open("rb") as file:
        return Ranker(**np.load(file))
