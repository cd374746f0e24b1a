"""What tells a word's senses apart, and the way of doing that by a language model's substitutes."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from spembed.arrays import Array
from spembed.senses.clustering import Clustering, cluster, telling_substitutes
from spembed.senses.language_model import Query
from spembed.senses.methods import SenseRecipe
from spembed.senses.substitutes import SubstituteSource
from spembed.senses.uses import Use

LABELS = 8


class Splitter(Protocol):
    def assign(self, uses: Sequence[Use]) -> Array:
        """Return each new use's weight for each sense."""

    @property
    def record(self) -> dict[str, Any]:
        """What a file of senses keeps of it, with the `format` that this takes."""


@dataclass(frozen=True)
class Split:
    """Each use's `weights` for the senses, largest sense first, and how `typical` it is of each.

    `labels` has words for each sense, if the method gives any.
    """

    splitter: Splitter
    weights: Array
    typical: Array
    labels: list[list[str]] | None = None


@dataclass(frozen=True)
class SubstituteSplitter:
    word: str
    language: str
    clustering: Clustering
    recipe: SenseRecipe
    source: SubstituteSource
    seed: int

    def assign(self, uses: Sequence[Use]) -> Array:
        views = self.source.substitutes(self.word, uses, self.recipe, self.language)
        return self.clustering.assign(views, self.recipe, self.seed)

    @property
    def record(self) -> dict[str, Any]:
        return {
            "format": 1,
            "model": self.source.name,
            "precision": self.source.precision,
            "seed": self.seed,
            "recipe": asdict(self.recipe),
            "words": self.clustering.words,
            "idf": np.round(self.clustering.idf, 5).tolist(),
            "means": np.round(self.clustering.means.astype(float), 6).tolist(),
        }

    @classmethod
    def from_record(
        cls, record: dict[str, Any], cache: Path | None, device: str | None, *, offline: bool
    ) -> "SubstituteSplitter":
        views = tuple(tuple(Query(**query) for query in view) for view in record["recipe"]["views"])
        recipe = SenseRecipe(**{**record["recipe"], "views": views})
        words, blocks = record["words"], 1 if recipe.representatives else len(views)
        idf = np.array(record["idf"], float).reshape(blocks, len(words))
        means = np.array(record["means"], np.float32).reshape(
            len(record["senses"]), blocks * len(words)
        )
        source = SubstituteSource(
            record["model"], record["precision"], cache, offline=offline, device=device
        )
        found = Clustering(words, idf, means)
        return cls(record["word"], record["language"], found, recipe, source, int(record["seed"]))


def split_by_substitutes(
    recipe: SenseRecipe,
    source: SubstituteSource,
    language: str,
    seed: int,
    word: str,
    uses: Sequence[Use],
) -> Split:
    views = source.substitutes(word, uses, recipe, language)
    found, weights, typical = cluster(views, recipe, seed)
    labels = telling_substitutes(views, found.words, weights, LABELS)
    return Split(
        SubstituteSplitter(word, language, found, recipe, source, seed), weights, typical, labels
    )
