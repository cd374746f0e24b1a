"""Regenerate the tables of Schwartz, Reichart and Rappoport (2015) on any English corpus."""

from pathlib import Path

import baselines
import numpy as np
import peers
from common import antonym_pairs, half, headline, parser, print_table, workspace_of

import spembed
from spembed.evaluation.datasets import load_dataset
from spembed.model.queries import model_of
from spembed.patterns.languages import resolve_patterns

RECIPES = {
    "schwartz2015": {"recipe": "schwartz2015"},
    "sp, β = 10": {"recipe": "sp"},
    "sp, β = −1": {"recipe": "sp", "beta": -1},
    "window": {"recipe": "window"},
    "hybrid": {"recipe": "hybrid"},
}
# SimLex-999, its adjectives, nouns and verbs, and WordSim's similarity part.
PUBLISHED = {
    "schwartz2015": ".517 / .663 / .497 / .578 / –",
    "sp, β = −1": ".434 / – / – / – / .728",
    "window": ".423 / .548 / .451 / .276 / .729",
    "skip-gram": ".462 / .604 / .501 / .307 / .792",
    "cbow": ".43 / .579 / .48 / .252 / .734",
    "joint sp and skip-gram": ".563 / – / – / – / –",
    "GloVe": ".35 / .571 / .377 / .163 / .677",
    "NNSE": ".455 / .594 / .487 / .318 / .78",
    "dependency skip-gram": ".436 / .54 / .449 / .376 / .712",
    "one person against the rest": ".651 / – / – / – / .756",
}
# At beta = 10, at beta = -1, and for skip-gram.
PUBLISHED_DECILES = {
    ("new", "old"): "1 / 6 / 6",
    ("narrow", "wide"): "1 / 7 / 8",
    ("necessary", "unnecessary"): "2 / 2 / 9",
    ("bottom", "top"): "3 / 8 / 10",
    ("absence", "presence"): "4 / 7 / 9",
    ("receive", "send"): "1 / 9 / 8",
    ("fail", "succeed"): "1 / 8 / 6",
}


def print_discovery(workspace: spembed.Workspace, files: list[Path]) -> None:
    found = workspace.extract_patterns(files)
    paper = {pattern.text for pattern in resolve_patterns("schwartz2015").patterns}
    rows = [
        (p.pattern, p.symmetry, f"{p.count:,}", "yes" * (p.pattern in paper))
        for p in found.patterns
    ]
    print_table(
        f"Patterns in {found.words:,} words", ["pattern", "symmetry", "count", "the paper's"], rows
    )


def print_scores(models: dict) -> None:
    def cells(model):
        simlex = spembed.evaluate(model, "simlex999")
        return simlex.spearman, *simlex.by_pos.values(), headline(model, "wordsim353-sim")

    names = dict.fromkeys([*models, *PUBLISHED])
    rows = (
        [name, *(cells(models[name]) if name in models else [None] * 5), PUBLISHED.get(name)]
        for name in names
    )
    header = ["", "SimLex-999", "adjectives", "nouns", "verbs", "WordSim similarity"]
    print_table("The paper's table", [*header, "the same five, published on 8 billion words"], rows)


def print_other_sets(models: dict, ratings: Path) -> None:
    simlex = load_dataset("simlex999")
    sets = {
        "SimLex, tuned half": half(simlex, tuned=True),
        "SimLex, other half": half(simlex, tuned=False),
        "WordSim-353": "wordsim353",
        "SimVerb dev": ratings / "SimVerb-500-dev.txt",
        "MEN dev": ratings / "MEN_dataset_lemma_form.dev",
        "antonym AUC": antonym_pairs(ratings),
        "antonym analogies": ratings / "question-antonyms.dat",
    }
    rows = (
        [name, *(headline(model, data) for data in sets.values())] for name, model in models.items()
    )
    print_table("Other data sets", ["", *sets], rows)


def print_deciles(models: dict) -> None:
    def decile(model, pair):
        if not all(word in model for word in pair):
            return None
        cosines = model_of(model).cosines_or_zero(load_dataset("simlex999").pairs)
        return min(10, 1 + int(10 * np.mean(cosines < model.similarity(*pair))))

    names = ["sp, β = 10", "sp, β = −1", "skip-gram", "hybrid"]
    rows = (
        ["–".join(pair), *(decile(models[name], pair) for name in names), published]
        for pair, published in PUBLISHED_DECILES.items()
    )
    print_table("Deciles of antonym pairs", ["", *names, "the first three, published"], rows)


def joint_model(
    workspace: spembed.Workspace, recipe: str, other: spembed.Vectors, ours: spembed.Vectors
):
    tuned = half(load_dataset("simlex999"), tuned=True)
    mixes = (spembed.JointModel(ours, other, step / 10) for step in range(11))
    joint = max(mixes, key=lambda mix: headline(mix, tuned))
    plain, mixed = (workspace.tune("simlex999", recipe=recipe, joint=j) for j in (None, other))
    held_out = [f"{found.mean:.3f} ± {found.std:.3f}" for found in (plain, mixed)]
    return joint, [recipe, *held_out, joint.gamma]


def main() -> None:
    arguments = parser(__doc__, ratings=True)
    arguments.add_argument("--rscript", help="an Rscript that has rsparse, for GloVe")
    arguments.add_argument("--parser", help="a spaCy pipeline, for dependency skip-gram")
    given = arguments.parse_args()

    workspace = workspace_of(given.corpus, given.cache)
    print_discovery(workspace, given.corpus)
    models = {name: workspace.build(**options) for name, options in RECIPES.items()}
    for kind in ("skip-gram", "cbow"):
        models[kind] = spembed.load(peers.word2vec(kind, given.corpus, given.cache))
    models["NNSE"] = spembed.load(baselines.nnse(given.corpus, given.cache))
    if given.rscript:
        models["GloVe"] = spembed.load(baselines.glove(given.corpus, given.cache, given.rscript))
    if given.parser:
        trained = baselines.dependency_skip_gram(given.corpus, given.cache, given.parser)
        models["dependency skip-gram"] = spembed.load(trained)
    folds = []
    for recipe, name in (("sp", "sp, β = 10"), ("hybrid", "hybrid")):
        joint, row = joint_model(workspace, recipe, models["skip-gram"], models[name])
        models[f"joint {recipe} and skip-gram"] = joint
        folds.append(row)
    print_scores(models)
    print_other_sets(models, given.ratings)
    print_table("Ten folds", ["", "held out", "with skip-gram", "γ on the tuned half"], folds)
    print_deciles(models)


if __name__ == "__main__":
    main()
