"""Tune a recipe on a workspace's counts."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spembed.arrays import Array
from spembed.errors import SpembedError
from spembed.evaluation import tuning
from spembed.evaluation.datasets import Analogies, Dataset, Ratings
from spembed.vectors.lookup import Lookup
from spembed.vectors.model import Vectors
from spembed.workspace.building import ModelBuilder


def check_ratings(dataset: Dataset) -> Ratings:
    if isinstance(dataset, Analogies) or len(dataset.pairs) < tuning.LEAST_PAIRS:
        raise SpembedError(
            f"{dataset.name} cannot be tuned on. Give {tuning.LEAST_PAIRS} or more rated pairs."
        )
    return dataset


def _rows(builder: ModelBuilder, ratings: Ratings) -> Array:
    """The rows of each pair's words, with -1 for an unknown word."""
    counts = builder.counts
    words, (forms, form_rows) = counts.evidence.words, counts.forms()[:2]
    pooled = dict(zip(forms, form_rows.tolist(), strict=True))
    lookup = Lookup(words, pooled, counts.vocabulary.keep_case, "")
    found = (lookup.find(word) for pair in ratings.pairs for word in pair)
    return np.array([-1 if row is None else row for row in found]).reshape(-1, 2)


def tune(
    builder: ModelBuilder,
    ratings: Ratings,
    joint: Vectors | None,
    folds: int,
    seed: int,
    options: Sequence[str],
) -> tuning.Tuning:
    """`options` are the words that the `build` command needs beside the chosen settings."""
    rows = _rows(builder, ratings)
    covered = rows.min(axis=1) >= 0
    if not covered.any():
        raise SpembedError(
            f"No pair of {ratings.name}, from line {ratings.first_line} on, is covered by the "
            "corpus. Check that the language is the same, or lower --min-count."
        )

    def base_for(beta: float) -> Array:
        builder.settings = replace(builder.settings, beta=beta)
        return builder.base()

    grid, points = tuning.Grid.of(builder.settings), []
    other = joint._cosines_or_zero(ratings.pairs) if joint else None
    found = tuning.grid_cosines(
        base_for, rows[covered], grid, builder.settings.unit_mean, builder.runner
    )
    for point, known in found:
        cosines = np.zeros(len(covered))
        cosines[covered] = known
        if other is None:
            points.append((point, cosines))
        else:
            points += [
                ({**point, "gamma": g}, g * cosines + (1 - g) * other) for g in tuning.GAMMAS
            ]
    scores, chosen = tuning.cross_validate(points, ratings, folds, seed)
    flags = [
        word
        for name in ("beta", "neighbours", "alpha")
        for word in (f"--{name}", f"{chosen[name]:g}")
    ]
    command = shlex.join(["spembed", "build", *options, *flags])
    return tuning.Tuning(
        ratings.name, float(np.mean(scores)), float(np.std(scores)), scores, chosen, command
    )
