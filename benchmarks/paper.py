"""Regenerate the tables of Schwartz, Reichart and Rappoport (2015) on any English corpus."""

from pathlib import Path

import numpy as np
import peers
from common import antonym_pairs, half, headline, parser, print_table, subsets, workspace_of

import spembed
from spembed.evaluation.datasets import load_dataset
from spembed.languages import resolve_patterns
from spembed.queries import behind

RECIPES = {
    "schwartz2015": {"recipe": "schwartz2015"},
    "sp, β = 10": {},
    "sp, β = −1": {"beta": -1},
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
        cosines = behind(model).cosines_or_zero(load_dataset("simlex999").pairs)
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


def print_sizes(files: list[Path], cache: Path, plot: Path) -> None:
    from matplotlib.figure import Figure

    names, rows = ["hybrid", "sp", "skip-gram"], []
    for subset in subsets(files, cache):
        workspace = workspace_of(subset, cache)
        models = [workspace.build(recipe=recipe) for recipe in names[:2]]
        models.append(spembed.load(peers.word2vec("skip-gram", subset, cache)))
        words = workspace.extract_patterns(subset).words
        rows.append([round(words / 1e6), *(headline(model, "simlex999") for model in models)])
    print_table("SimLex-999 by corpus size", ["million words", *names], rows)

    figure = Figure(figsize=(6, 3.3), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="million words of text", ylabel="SimLex-999 ρ")
    sizes, *columns = zip(*rows, strict=True)
    for name, scores, colour in zip(names, columns, ["#1b6ca8", "#6fb1dc", "#888888"], strict=True):
        axes.plot(sizes, scores, "o-", color=colour, label=name)
    axes.set_xticks(sizes, map(str, sizes))
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(plot, dpi=130)


def main() -> None:
    arguments = parser(__doc__, ratings=True)
    arguments.add_argument("--plot", type=Path, default=Path("size.png"))
    arguments.add_argument("--glove", type=Path, help="GloVe vectors trained on the same text")
    arguments.add_argument("--german", type=Path, help="a German corpus, for German SimLex")
    given = arguments.parse_args()

    workspace = workspace_of(given.corpus, given.cache)
    print_discovery(workspace, given.corpus)
    models = {name: workspace.build(**options) for name, options in RECIPES.items()}
    for kind in ("skip-gram", "cbow"):
        models[kind] = spembed.load(peers.word2vec(kind, given.corpus, given.cache))
    if given.glove:
        models["GloVe"] = spembed.load(given.glove)
    folds = []
    for recipe, name in (("sp", "sp, β = 10"), ("hybrid", "hybrid")):
        joint, row = joint_model(workspace, recipe, models["skip-gram"], models[name])
        models[f"joint {recipe} and skip-gram"] = joint
        folds.append(row)
    print_scores(models)
    print_other_sets(models, given.ratings)
    print_table("Ten folds", ["", "held out", "with skip-gram", "γ on the tuned half"], folds)
    print_deciles(models)
    print_sizes(given.corpus, given.cache, given.plot)

    if given.german:
        workspace = workspace_of([given.german], given.cache)
        print_discovery(workspace, [given.german])
        models = {recipe: workspace.build(recipe=recipe) for recipe in ("hybrid", "sp")}
        models["skip-gram"] = spembed.load(peers.word2vec("skip-gram", [given.german], given.cache))
        scores = [headline(model, given.ratings / "simlex-german.txt") for model in models.values()]
        print_table("German SimLex", list(models), [scores])


if __name__ == "__main__":
    main()
