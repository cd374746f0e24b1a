"""What each step of the hybrid recipe earns, and what its settings do."""

import tempfile
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
from common import development_sets, headline, parser, print_table, with_rows, workspace_of
from gensim.models import KeyedVectors
from scipy.stats import spearmanr

import spembed
from spembed.compute.runner import Runner
from spembed.counting.windows import POSITIONAL, TOPIC
from spembed.embedding import blocks, contrast, ppmi
from spembed.embedding.nearest import nearest
from spembed.evaluation.datasets import load_dataset
from spembed.settings import make_settings

PUSHES = {
    "the push between contrasted words": "contrast",
    "negating prefixes": "prefixes",
    "two-sidedness": "two_sided",
    "the push between listed words": "listed",
    "contrast carried to unseen pairs": "carried",
    "rare words' own coordinates": "own_length",
}


def crowding(vectors: spembed.Vectors, first: int = 0, last: int = 5000) -> str:
    """The share of some words' ten nearest neighbours that rank past 20,000."""
    rows = np.arange(min(first, len(vectors) - 1), min(last, len(vectors)))
    return f"{np.mean(nearest(vectors._space, rows, 10, Runner.create())[0] >= 20_000):.1%}"


def ablations(builder):
    """Each variant's name and vectors. A variant lacks one step."""
    counts, plan, runner = builder.counts, builder.plan, builder.runner
    usual, weights = builder.blocks(), [plan.pattern_weight, 1, 1]

    def vectors(parts=usual, weights=weights, beta=10.0, **changes):
        pushes = replace(contrast.Pushes(contrast=plan.contrast_push), **changes)
        settings = replace(builder.settings, beta=beta)
        return contrast.separate(
            blocks.join(parts, weights), counts.evidence, settings, pushes, runner
        )

    def window(kind, dimensions):
        return blocks.window_block(counts.windows(blocks.CONTEXTS, kind), dimensions, runner)

    yield "all steps", vectors()
    for index, name in enumerate(["pattern", "window", "topic"]):
        yield (
            f"without the {name} block",
            vectors(weights=np.array(weights) * (np.arange(3) != index)),
        )
    with mock.patch.object(blocks, "discounted_ppmi", ppmi.ppmi):
        yield (
            "without the discount on rare pairs",
            vectors([blocks.pattern_block(counts.evidence, runner), *usual[1:]]),
        )
    with mock.patch.object(blocks, "soft_ppmi", ppmi.ppmi):
        plain = window(POSITIONAL, plan.window_dimensions), window(TOPIC, blocks.TOPIC_DIMENSIONS)
        yield "without soft PPMI in the windows", vectors([usual[0], *plain])
    for label, name in PUSHES.items():
        yield f"without {label}", vectors(**{name: 0.0})
    yield "without any push (β = 0)", vectors(beta=0.0)
    if plan != (large := blocks.Plan.for_corpus(10**8)):
        parts = [usual[0], window(POSITIONAL, large.window_dimensions), usual[2]]
        yield (
            "without settings that follow the size",
            vectors(parts, [large.pattern_weight, 1, 1], contrast=large.contrast_push),
        )


def print_ablations(workspace: spembed.Workspace, hybrid: spembed.Vectors, sets: dict) -> None:
    def rows(builder):
        for label, matrix in ablations(builder):
            vectors = with_rows(hybrid, matrix)
            yield label, *(headline(vectors, data) for data in sets.values()), crowding(vectors)

    with workspace._stages("hybrid") as stages:
        builder = workspace._builder(stages, make_settings("hybrid"), None, [])
        print_table("Ablations", ["", *sets, "rare neighbours"], rows(builder))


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
    print_ablations(workspace, vectors, sets)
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
