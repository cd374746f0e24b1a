"""What each step of the hybrid recipe earns, and what its settings do."""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import built, development_sets, headline, parser, print_table, seeded, workspace_of
from gensim.models import KeyedVectors
from scipy.stats import spearmanr

import spembed
from spembed.embedding.recipes import HYBRID
from spembed.evaluation.datasets import load_dataset
from spembed.model.queries import model_of
from spembed.numeric.nearest import nearest
from spembed.runner import Runner


def crowding(vectors: spembed.Vectors, first: int = 0, last: int = 5000) -> float:
    """The share of some words' ten nearest neighbours that rank past 20,000."""
    rows = np.arange(min(first, len(vectors) - 1), min(last, len(vectors)), 5)
    return float(np.mean(nearest(model_of(vectors).space, rows, 10, Runner.create())[0] >= 20_000))


def ablations(recipe):
    """Each variant's name and recipe. A variant lacks one thing."""
    yield "the whole recipe", recipe
    for block in recipe.blocks:
        yield f"without the {block.name} block", recipe.without(block.name)
    yield "without the antonym step (β = 0)", recipe.changing({"antonyms.beta": 0.0})
    for term in ("opposites", "siblings", "regression"):
        yield f"without its term `{term}`", recipe.changing({f"antonyms.{term}": 0.0})
    yield "without the smoother", recipe.without("smoother")
    yield "without the main axes", recipe.changing({"components.weight": 0.0})
    yield "without the rare words' own directions", recipe.without("hubness")


def print_ablations(workspace: spembed.Workspace, sets: dict, seeds: int) -> None:
    scores = defaultdict(list)
    for seed in range(seeds):
        for label, recipe in ablations(seeded(HYBRID, seed)):
            vectors = built(workspace.path, recipe)
            scores[label].append(
                [*(headline(vectors, d) for d in sets.values()), crowding(vectors)]
            )
    means = {label: np.mean(found, axis=0).tolist() for label, found in scores.items()}
    rows = ([label, *found[:-1], f"{found[-1]:.1%}"] for label, found in means.items())
    print_table("Ablations", ["", *sets, "rare neighbours"], rows)


def print_checks(vectors: spembed.Vectors) -> None:
    ratings = load_dataset("simlex999")
    with tempfile.TemporaryDirectory() as folder:
        vectors.export(Path(folder, "out.bin"))
        read = KeyedVectors.load_word2vec_format(Path(folder, "out.bin"), binary=True)
    cosines = [read.similarity(a, b) if a in read and b in read else 0 for a, b in ratings.pairs]
    header = ["SimLex by eval", "exported and read by gensim", "rare neighbours of rare words"]
    row = (
        headline(vectors, ratings),
        float(spearmanr(cosines, ratings.scores)[0]),
        crowding(vectors, 30_000, 31_000),
    )
    print_table("Checks", header, [row])


def print_settings(
    workspace: spembed.Workspace, title: str, choices: list[dict], sets: dict
) -> None:
    def row(options):
        vectors = workspace.build(name="trial", **options)
        label = ", ".join(f"{name} {value}" for name, value in options.items())
        return label, *(headline(vectors, data) for data in sets.values())

    print_table(title, ["", *sets], map(row, choices))


def main() -> None:
    arguments = parser(__doc__, ratings=True)
    arguments.add_argument("--only-ablations", action="store_true")
    arguments.add_argument("--seeds", type=int, default=3)
    given = arguments.parse_args()
    workspace, sets = workspace_of(given.corpus, given.cache), development_sets(given.ratings)
    vectors = workspace.build(recipe="hybrid")
    print_ablations(workspace, sets, given.seeds)
    if given.only_ablations:
        return
    print_checks(vectors)

    kinds = {
        "HyperLex dev": given.ratings / "hyperlex-dev.txt",
        "SimLex, tuned half": sets["SimLex, tuned half"],
    }
    choices = [
        {"recipe": recipe, "weights": {"is-a": weight}}
        for recipe, weights in (("sp", (0, 1)), ("hybrid", (0, 15)))
        for weight in weights
    ]
    print_settings(workspace, "The relation is-a", choices, kinds)


if __name__ == "__main__":
    main()
