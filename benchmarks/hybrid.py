"""What each step of the hybrid recipe earns, and what its settings do."""

import tempfile
from dataclasses import replace
from itertools import starmap
from pathlib import Path

import numpy as np
from common import development_sets, headline, parser, print_table, workspace_of
from gensim.models import KeyedVectors
from scipy.stats import spearmanr

import spembed
from spembed.embedding.pipeline import build_model
from spembed.embedding.recipes import HYBRID
from spembed.evaluation.datasets import load_dataset
from spembed.numeric.nearest import nearest
from spembed.options import ReadOptions, RuntimeOptions
from spembed.runner import Runner
from spembed.vectors import Vectors


def crowding(vectors: spembed.Vectors, first: int = 0, last: int = 5000) -> str:
    """The share of some words' ten nearest neighbours that rank past 20,000."""
    rows = np.arange(min(first, len(vectors) - 1), min(last, len(vectors)))
    return (
        f"{np.mean(nearest(model_of(vectors).space, rows, 10, Runner.create())[0] >= 20_000):.1%}"
    )


def ablations(recipe):
    """Each variant's name and recipe. A variant lacks one thing."""
    yield "all steps", recipe
    for field in ("blocks", "steps"):
        parts = getattr(recipe.unfinished, field)
        for part in parts:
            others = tuple(other for other in parts if other is not part)
            yield f"without `{type(part).__name__}`", replace(recipe, **{field: others})
    yield "without the discount on rare pairs", recipe.changing(discount=0.0)
    yield "without soft PPMI", recipe.changing(soft=False)
    yield "without negating prefixes", recipe.changing(prefixes=0.0)
    yield "without two-sidedness", recipe.changing(two_sided=0.0)
    yield "without any push (β = 0)", recipe.changing(beta=0.0)
    yield "with the settings for 100 million words", recipe.sized(10**8)


def print_ablations(workspace: spembed.Workspace, sets: dict) -> None:
    def row(label, recipe):
        vectors = Vectors(
            build_model(RuntimeOptions(workspace.path), None, ReadOptions(), recipe, "trial")[0]
        )
        return label, *(headline(vectors, data) for data in sets.values()), crowding(vectors)

    print_table("Ablations", ["", *sets, "rare neighbours"], starmap(row, ablations(HYBRID)))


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
    given = arguments.parse_args()
    workspace, sets = workspace_of(given.corpus, given.cache), development_sets(given.ratings)
    vectors = workspace.build(recipe="hybrid")
    print_ablations(workspace, sets)
    if given.only_ablations:
        return
    print_checks(vectors)

    related = {
        "MEN dev": sets["MEN dev"],
        **{n: n for n in ("wordsim353", "wordsim353-sim", "simlex999")},
    }
    choices = [
        {"recipe": "hybrid", "beta": beta, "topic_weight": weight}
        for beta, weight in ((0, 1), (0, 4), (0, 20), (-3, 4), (-3, 20))
    ]
    print_settings(workspace, "Related words", choices, related)

    kinds = {
        "HyperLex dev": given.ratings / "hyperlex-dev.txt",
        "SimLex, tuned half": sets["SimLex, tuned half"],
    }
    choices = [
        {"recipe": recipe, "weights": {"is-a": weight}}
        for recipe, weights in (("sp", (-1, 0, 1, 3)), ("hybrid", (-5, 0, 5, 15)))
        for weight in weights
    ]
    print_settings(workspace, "The relation is-a", choices, kinds)


if __name__ == "__main__":
    main()
