"""Fit the constants of the hybrid recipe's steps on the development ratings, and print them.

Each text is built with each seed, from the text alone and with a prior. The search then
starts from today's values. It maximises a sum over the scores in which a loss against today's
score weighs more than a gain, so that no kind of text or rating pays for the others.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from accuracy import OTHER_TEXTS
from common import add_other_texts, development_sets, half, parser, seeded, subsets, workspace_of
from scipy.optimize import minimize
from scipy.stats import rankdata, spearmanr

from spembed.components import BySize
from spembed.embedding.pipeline import building
from spembed.embedding.pretrained import ENGLISH
from spembed.embedding.recipes import HYBRID, Recipe, recipe_for
from spembed.embedding.relations.candidates import STEP_FEATURES, Candidates
from spembed.embedding.rows import Rows
from spembed.embedding.steps.step import BuildContext
from spembed.evaluation.datasets import load_dataset
from spembed.evaluation.tune import rows_of_pairs
from spembed.numeric.spaces import space_of
from spembed.options import BuildOptions, ReadOptions, RuntimeOptions
from spembed.runner import Runner, single_threaded_blas

FITTED = [
    *(f"antonyms.{name}" for name in ("opposites", "siblings", "regression")),
    *(f"antonyms.{name}" for name in ("counted", "margin", "ridge")),
    "smoother.alpha",
    "components.weight",
]
# A loss of this much weighs e times as much as a tiny one. SimLex counts double.
TOLERANCE, SIMLEX_WEIGHT = 0.02, 2
PROBE, DAMPING = 0.2, 10.0
COMMONEST = 25_000


@dataclass
class Case:
    """`sets` has the rows of each data set's pairs, and its ratings."""

    name: str
    words: int
    context: BuildContext
    sets: dict[str, tuple[np.ndarray, np.ndarray]]

    def scores(self, recipe: Recipe) -> dict[tuple[str, str], float]:
        space = space_of(self.context.rows.matrix)
        for step in recipe.without("hubness").sized(self.words).steps:
            space = step.apply(space, self.context)
        found = {}
        for name, (rows, ratings) in self.sets.items():
            cosines = space.cosines(*rows.T) * (rows.min(axis=1) >= 0)
            is_synonym = ratings == 0
            if name == "antonym AUC":
                above = rankdata(cosines)[is_synonym].mean() - (is_synonym.sum() + 1) / 2
                found[self.name, name] = above / (~is_synonym).sum()
            else:
                found[self.name, name] = spearmanr(cosines, ratings)[0]
        return found


def among(context: BuildContext, kept: np.ndarray) -> BuildContext:
    """The context of some of the words, which makes a trial faster."""
    found, row_of = context.candidates, np.full(context.candidates.words + 1, -1, np.int32)
    row_of[kept] = np.arange(len(kept))
    stays = row_of[found.pairs].min(axis=0) >= 0
    nearest = row_of[found.nearest[kept[kept < len(found.nearest)]]]
    features = {name: found.features[name][stays] for name in STEP_FEATURES}
    found = Candidates(row_of[found.pairs[:, stays]], len(kept), nearest, features)
    tables = {name: table[kept][:, kept] for name, table in context.tables.items()}
    rows = Rows(context.rows.matrix[kept])
    return BuildContext(context.pattern_counts, rows, found, tables, Runner())


def make_case(name: str, workspace: Path, sets: dict, prior: str | None, seed: int) -> Case:
    recipe = seeded(recipe_for(BuildOptions(prior=prior)), seed)
    with building(RuntimeOptions(workspace), None, ReadOptions(), recipe) as builder:
        rated = {key: (rows_of_pairs(builder, data), data.scores) for key, data in sets.items()}
        kept = np.union1d(
            np.arange(COMMONEST), np.concatenate([r.ravel() for r, _ in rated.values()])
        )
        kept = kept[(kept >= 0) & (kept < len(builder.context.pattern_counts.words))]
        rated = {k: (np.searchsorted(kept, r) - (r < 0), s) for k, (r, s) in rated.items()}
        context = among(builder.context, kept)
        return Case(name + " with a prior" * bool(prior), builder.counts.size, context, rated)


def mean_scores(cases: list[Case], recipe: Recipe) -> dict[tuple[str, str], float]:
    with ThreadPoolExecutor(Runner.create().jobs) as pool, single_threaded_blas():
        found = list(pool.map(lambda case: case.scores(recipe), cases))
    keys = dict.fromkeys(key for scores in found for key in scores)
    return {key: np.mean([scores[key] for scores in found if key in scores]) for key in keys}


def utility(scores: dict, reference: dict) -> float:
    return sum(
        (SIMLEX_WEIGHT if "SimLex" in key[1] else 1) * -np.exp((reference[key] - score) / TOLERANCE)
        for key, score in scores.items()
    )


def constants(recipe: Recipe) -> dict[str, float | BySize]:
    return {path: getattr(recipe.part(path.split(".")[0]), path.split(".")[1]) for path in FITTED}


def scaled(recipe: Recipe, logs: np.ndarray) -> Recipe:
    """The recipe with each constant times e to its entry. One that follows the size has two."""
    factors = iter(np.exp(logs).tolist())

    def times(value):
        if isinstance(value, BySize):
            return BySize(times(value.small), times(value.large))
        return float(f"{value * next(factors):.2g}")

    return recipe.changing({path: times(value) for path, value in constants(recipe).items()})


def improved(cases: list[Case], recipe: Recipe, reference: dict) -> Recipe:
    """One Gauss-Newton step: the best move if each score were linear in the constants' logs."""
    size = sum(1 + isinstance(value, BySize) for value in constants(recipe).values())
    now = mean_scores(cases, recipe)
    probes = [mean_scores(cases, scaled(recipe, PROBE * unit)) for unit in np.eye(size)]
    slopes = {key: np.array([probe[key] - now[key] for probe in probes]) / PROBE for key in now}

    def cost(move):
        predicted = {key: now[key] + slopes[key] @ move for key in now}
        return DAMPING * move @ move - utility(predicted, reference)

    move = minimize(cost, np.zeros(size), bounds=[(-PROBE, PROBE)] * size).x
    trials = [recipe, *(scaled(recipe, share * move) for share in (0.5, 1))]
    return max(trials, key=lambda trial: utility(mean_scores(cases, trial), reference))


def make_cases(given) -> list[Case]:
    english = development_sets(given.ratings)
    del english["SimLex, other half"]
    texts = [(files, english, ENGLISH.priors[0]) for files in subsets(given.corpus, given.cache)]
    for name, (ratings, models) in OTHER_TEXTS.items():
        if file := getattr(given, name):
            tuned = half(load_dataset(given.ratings / ratings), tuned=True)
            texts.append(([file], {"SimLex, tuned half": tuned}, models.priors[0]))
    cases = []
    for files, sets, prior in texts:
        name, workspace = f"{files[0].stem} ({len(files)})", workspace_of(files, given.cache).path
        cases += [make_case(name, workspace, sets, None, seed) for seed in range(given.seeds)]
        cases.append(make_case(name, workspace, sets, prior, 0))
    return cases


def main() -> None:
    arguments = parser(__doc__, ratings=True)
    add_other_texts(arguments)
    arguments.add_argument("--seeds", type=int, default=3)
    arguments.add_argument("--rounds", type=int, default=4)
    given = arguments.parse_args()
    cases = make_cases(given)
    reference = mean_scores(cases, HYBRID)
    recipe = HYBRID
    for _ in range(given.rounds):
        if (better := improved(cases, recipe, reference)) is recipe:
            break
        recipe = better
        print(constants(recipe), flush=True)
    for key, score in mean_scores(cases, recipe).items():
        print(*key, f"{score:.3f}", f"{score - reference[key]:+.3f}", sep="\t")


if __name__ == "__main__":
    main()
