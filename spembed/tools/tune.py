"""Tune a recipe on a workspace's counts."""

import shlex

import numpy as np

from spembed.arrays import Array
from spembed.errors import SpembedError
from spembed.evaluation import folds as tuning
from spembed.evaluation.datasets import Analogies, Ratings, load_dataset
from spembed.linalg.spaces import Matrix
from spembed.model.lookup import Habits, Lookup
from spembed.model.scorers import Scorer
from spembed.options import BuildOptions, PathLike, ReadOptions, Site, check_number
from spembed.pipeline import Builder, building
from spembed.recipes import recipe_for


def _rows(builder: Builder, ratings: Ratings) -> Array:
    """The rows of each pair's words, with -1 for an unknown word."""
    counts = builder.counts
    words, (forms, form_rows) = counts.evidence.words, counts.forms()[:2]
    pooled = dict(zip(forms, form_rows.tolist(), strict=True))
    lookup = Lookup(
        words,
        pooled,
        Habits(
            counts.vocabulary.keep_case, counts.vocabulary.writing, counts.language.pairs("same")
        ),
    )
    found = (lookup.find(word) for pair in ratings.pairs for word in pair)
    return np.array([-1 if row is None else row for row in found]).reshape(-1, 2)


def _points(
    builder: Builder, ratings: Ratings, joint: Scorer | None
) -> list[tuple[dict[str, float], Array]]:
    """Each choice of settings, with the pairs' cosines under it."""
    rows = _rows(builder, ratings)
    covered = rows.min(axis=1) >= 0
    if not covered.any():
        raise SpembedError(
            f"No pair of {ratings.name}, from line {ratings.first_line} on, is covered by the "
            "corpus. Check that the language is the same, or lower --min-count."
        )

    def base_for(beta: float) -> Matrix:
        return builder.space(builder.recipe.unfinished.changing(beta=beta))[0].base

    unit_mean = builder.recipe.smoother.unit_mean
    grid, points = tuning.Grid.of("beta" in builder.recipe.values, unit_mean), []
    other = joint.cosines_or_zero(ratings.pairs) if joint else None
    found = tuning.grid_cosines(base_for, rows[covered], grid, unit_mean, builder.counts.runner)
    for point, known in found:
        cosines = np.zeros(len(covered))
        cosines[covered] = known
        if other is None:
            points.append((point, cosines))
        else:
            points += [
                ({**point, "gamma": g}, g * cosines + (1 - g) * other) for g in tuning.GAMMAS
            ]
    return points


def tune(
    site: Site,
    dataset: PathLike,
    options: BuildOptions,
    joint: Scorer | None,
    folds: int,
    seed: int,
    encoding: str | None,
) -> tuning.Tuning:
    recipe, ratings = recipe_for(options, encoding), load_dataset(dataset, encoding)
    folds = check_number("folds", folds, 1, 1000, whole=True)
    seed = check_number("seed", seed, 0, 2**32, whole=True)
    if isinstance(ratings, Analogies) or len(ratings.pairs) < tuning.LEAST_PAIRS:
        raise SpembedError(
            f"{ratings.name} cannot be tuned on. Give {tuning.LEAST_PAIRS} or more rated pairs."
        )
    with building(site, None, ReadOptions(), recipe) as builder:
        scores, chosen = tuning.cross_validate(
            _points(builder, ratings, joint), ratings, folds, seed
        )
    words = ["spembed", "build", "--workdir", str(site.path), "--recipe", options.recipe]
    words += ["--patterns", str(options.patterns)] if options.patterns else []
    words += ["--min-count", str(options.min_count)] if options.min_count else []
    words += [] if options.lemmas is None else ["--lemmas" if options.lemmas else "--no-lemmas"]
    for name in ("beta", "neighbours", "alpha"):
        words += [f"--{name}", f"{chosen[name]:g}"]
    mean, spread = float(np.mean(scores)), float(np.std(scores))
    return tuning.Tuning(ratings.name, mean, spread, scores, chosen, shlex.join(words))
