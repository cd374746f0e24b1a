"""Other fields, languages and ratings: from the text alone, and with pretrained models."""

from pathlib import Path

from common import (
    add_other_texts,
    antonym_pairs,
    half,
    headline,
    parser,
    print_table,
    prior_alone,
    subsets,
    workspace_of,
)

import spembed
from spembed.embedding.pretrained import ENGLISH, MULTILINGUAL
from spembed.evaluation.datasets import Ratings, load_dataset

OTHER_TEXTS = {
    "bio": ("Bio-SimLex.txt", ENGLISH),
    "italian": ("simlex-italian.txt", MULTILINGUAL),
    "russian": ("multisimlex-russian.tsv", MULTILINGUAL),
    "german": ("simlex-german.txt", MULTILINGUAL),
    "chinese": ("multisimlex-chinese.tsv", MULTILINGUAL),
}


def both(model: spembed.Vectors, ratings: Ratings, *, infer: bool | None = None) -> str:
    """On all pairs, and on the half that nothing was tuned on."""
    sets = ratings, half(ratings, tuned=False)
    return "{:.3f} ({:.3f})".format(*(headline(model, data, infer=infer) for data in sets))


def other_text(name: str, given) -> list[object]:
    file, models = OTHER_TEXTS[name]
    ratings = load_dataset(given.ratings / file)
    workspace = workspace_of([getattr(given, name)], given.cache)
    alone = workspace.build()
    cells = [both(alone, ratings), both(alone, ratings, infer=True)]
    cells.append(both(workspace.build(prior=list(models.priors)), ratings))
    if name not in given.unjudged:
        cells.append(both(workspace.build(prior=list(models.priors), judge=models.judge), ratings))
    else:
        cells.append("")
    return [name, *cells, both(prior_alone(models.priors[0], ratings), ratings)]


def other_ratings(given, sets: dict[str, Ratings], rare: Ratings):
    def row(label: str, model: spembed.Vectors) -> list[object]:
        rare_score = headline(model, rare, infer=bool(model.settings))
        return [label, *(headline(model, data) for data in sets.values()), rare_score]

    for files in subsets(given.corpus, given.cache, [8]):
        workspace = workspace_of(files, given.cache)
        size = f"{workspace.extract_patterns(files).words / 1e6:.0f}M"
        yield row(f"{size}, the text alone", workspace.build())
        yield row(f"{size}, `--pretrained`", workspace.build(pretrained=True))
    yield row("the prior alone", prior_alone(ENGLISH.priors[0], *sets.values(), rare))


def main() -> None:
    arguments = parser(__doc__, corpus=False, ratings=True)
    arguments.add_argument("corpus", nargs="*", type=Path, help="files of general English")
    add_other_texts(arguments)
    arguments.add_argument("--chinese", type=Path, help="a file in that language")
    arguments.add_argument("--unjudged", nargs="*", default=[], help="texts that get only a prior")
    given = arguments.parse_args()
    header = [
        "",
        "the text alone",
        "and --infer",
        "the priors",
        "and the judge",
        "the first prior alone",
    ]
    rows = (other_text(name, given) for name in OTHER_TEXTS if getattr(given, name))
    print_table("Other texts", header, rows)
    if given.corpus:
        sets = {
            "SimVerb dev": load_dataset(given.ratings / "SimVerb-500-dev.txt"),
            "MEN dev": load_dataset(given.ratings / "MEN_dataset_lemma_form.dev"),
            "antonym AUC": antonym_pairs(given.ratings),
        }
        rows = other_ratings(given, sets, load_dataset(given.ratings / "rare-words-dev.txt"))
        print_table("Other English ratings", ["", *sets, "rare words dev, inferred"], rows)


if __name__ == "__main__":
    main()
