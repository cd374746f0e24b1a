"""Tune a recipe on a workspace's counts."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import TypeAlias

import numpy as np

from spembed import progress
from spembed.arrays import Array
from spembed.declaring import check_number
from spembed.embedding.pipeline import Builder, building
from spembed.embedding.recipes import Recipe, recipe_for
from spembed.embedding.steps.antonyms import SubtractAntonymRows
from spembed.embedding.steps.smoother import Smooth, SmoothByCosine, SmoothBySynonymy
from spembed.errors import SpembedError
from spembed.evaluation import folds as tuning
from spembed.evaluation.datasets import Ratings, load_dataset
from spembed.model.lookup import lookup_of
from spembed.model.model import Model
from spembed.numeric.smoothing import as_graph
from spembed.numeric.spaces import Matrix, unit
from spembed.options import BuildOptions, PathLike, ReadOptions, RuntimeOptions
from spembed.runner import Runner

_Point: TypeAlias = tuple[dict[str, float], Array]
_BETAS = (-1.0, 0.0, 3.0, 5.0, 7.0, 10.0, 15.0)
# The values of n and alpha, by the kind of smoother and whether it takes the mean.
_GRIDS: dict[tuple[type, bool], tuple[Sequence[int], Sequence[float]]] = {
    (Smooth, False): ((10, 50, 250), (0.01, 0.1, 1.0, 7.0)),
    (Smooth, True): ((5, 10, 50), (0.25, 0.5, 1.0)),
    (SmoothBySynonymy, True): (
        (5, SmoothBySynonymy.neighbours, 20),
        (0.25, SmoothBySynonymy.alpha or 0, 1.0),
    ),
    (SmoothByCosine, True): ((10, 30), (1.0, 2.0, 3.0)),
}


def rows_of_pairs(builder: Builder, ratings: Ratings) -> Array:
    """Return the rows of each pair's words, with -1 for an unknown word."""
    counts = builder.counts
    words, (forms, form_rows) = counts.pattern_counts.words, counts.forms()[:2]
    lookup = lookup_of(words, forms, form_rows.tolist(), counts.vocabulary, counts.language)
    found = (lookup.find(word) for pair in ratings.pairs for word in pair)
    return np.array([-1 if row is None else row for row in found]).reshape(-1, 2)


def _neighbour_sums(
    smoother: Smooth, base: Matrix, rows: Array, runner: Runner
) -> Iterator[tuple[int, Sequence[float], Matrix]]:
    """Yield each n with its values of alpha, and what alpha = 1 adds to some rows."""
    counts, alphas = _GRIDS[type(smoother), smoother.unit_mean]
    near, cosines = replace(smoother, neighbours=max(counts), alpha=1.0).nearest(base, rows, runner)
    for count in (0, *counts):
        shares = replace(smoother, neighbours=count, alpha=1.0).shares(
            base, rows, cosines[:, :count]
        )
        added = as_graph(near[:, :count], shares, base.shape[0]) @ base
        yield count, alphas if count else (0.0,), added


def _at_beta(recipe: Recipe, beta: float) -> Recipe:
    return recipe.changing({"antonyms.beta": beta}) if recipe.part("antonyms") else recipe


def _all_steps(builder: Builder, rows: Array, pairs: Array) -> Iterator[_Point]:
    """Yield each choice of settings with the pairs' cosines.

    Dense rows are few enough to take through every step for each choice.
    """
    recipe, (counts, alphas) = builder.recipe, _GRIDS[SmoothBySynonymy, True]
    later = recipe.steps[len(recipe.unsmoothed.steps) + 1 :]
    for beta in progress.track(_BETAS, "Tuning", [1] * len(_BETAS), "values of beta"):
        unsmoothed = builder.space(_at_beta(recipe.unsmoothed, beta))[0]
        for count, alpha in [(0, 0.0), *product(counts, alphas)]:
            space = unsmoothed
            for step in (SmoothBySynonymy(neighbours=count, alpha=alpha), *later):
                space = step.apply(space, builder.context)
            yield {"beta": beta, "neighbours": count, "alpha": alpha}, space.cosines(*rows[pairs].T)


def _smoothing_last(builder: Builder, rows: Array, pairs: Array) -> Iterator[_Point]:
    recipe, runner = builder.recipe, builder.counts.runner
    betas = _BETAS if recipe.part("antonyms") else (0.0,)
    for beta in progress.track(betas, "Tuning", [1] * len(betas), "values of beta"):
        base = builder.space(_at_beta(recipe.unsmoothed, beta))[0].base
        for count, alphas, added in _neighbour_sums(recipe.part("smoother"), base, rows, runner):
            cosines = tuning.cosines_along(base[rows], added, pairs)
            for alpha in alphas:
                yield {"beta": beta, "neighbours": count, "alpha": alpha}, cosines(alpha)


def _subtracting_last(
    builder: Builder, last: SubtractAntonymRows, rows: Array, pairs: Array
) -> Iterator[_Point]:
    recipe, runner = builder.recipe, builder.counts.runner
    base = builder.space(recipe.unsmoothed)[0].base
    opposed = last.graph(base, builder.context)[rows]
    needed = np.union1d(rows, opposed.indices)
    for count, alphas, added in _neighbour_sums(recipe.part("smoother"), base, needed, runner):
        for alpha in alphas:
            smoothed = unit(base[needed] + np.float32(alpha) * added)
            own = smoothed[np.searchsorted(needed, rows)]
            cosines = tuning.cosines_along(own, opposed[:, needed] @ smoothed, pairs)
            for beta in _BETAS:
                yield {"beta": beta, "neighbours": count, "alpha": alpha}, cosines(-beta)


def _points(builder: Builder, ratings: Ratings, joint: Model | None) -> list[_Point]:
    """Return each choice of settings, with the pairs' cosines under it."""
    rows = rows_of_pairs(builder, ratings)
    covered = rows.min(axis=1) >= 0
    if not covered.any():
        raise SpembedError(
            f"No pair of {ratings.name}, from line {ratings.first_line} on, is covered by the "
            "corpus. Check that the language is the same, or lower --min-count."
        )

    recipe, points = builder.recipe, []
    other = joint.cosines_or_zero(ratings.pairs) if joint else None
    used, pairs = np.unique(rows[covered], return_inverse=True)
    last = next((step for step in recipe.steps if isinstance(step, SubtractAntonymRows)), None)
    if last:
        found = _subtracting_last(builder, last, used, pairs.reshape(-1, 2))
    elif isinstance(recipe.part("smoother"), SmoothBySynonymy):
        found = _all_steps(builder, used, pairs.reshape(-1, 2))
    else:
        found = _smoothing_last(builder, used, pairs.reshape(-1, 2))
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
    runtime: RuntimeOptions,
    dataset: PathLike,
    options: BuildOptions,
    joint: Model | None,
    folds: int,
    seed: int,
    encoding: str | None,
) -> tuning.Tuning:
    recipe, ratings = recipe_for(options, encoding), load_dataset(dataset, encoding)
    folds = check_number("folds", folds, 1, 1000, whole=True)
    seed = check_number("seed", seed, 0, 2**32, whole=True)
    if not isinstance(ratings, Ratings) or len(ratings.pairs) < tuning.LEAST_PAIRS:
        raise SpembedError(
            f"{ratings.name} cannot be tuned on. Give {tuning.LEAST_PAIRS} or more rated pairs "
            "of words."
        )
    with building(runtime, None, ReadOptions(), recipe) as builder:
        scores, chosen = tuning.cross_validate(
            _points(builder, ratings, joint), ratings, folds, seed
        )
    words = ["spembed", "build", "--workdir", str(runtime.path), "--recipe", options.recipe]
    words += ["--patterns", str(options.patterns)] if options.patterns else []
    words += ["--min-count", str(options.min_count)] if options.min_count else []
    words += [] if options.lemmas is None else ["--lemmas" if options.lemmas else "--no-lemmas"]
    for name in ("beta", "neighbours", "alpha"):
        words += [f"--{name}", f"{chosen[name]:g}"]
    mean, spread = float(np.mean(scores)), float(np.std(scores))
    return tuning.Tuning(ratings.name, mean, spread, scores, chosen, shlex.join(words))
