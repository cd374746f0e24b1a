"""What the ten nearest words are like, by WordNet: their part of speech, synonyms and opposites."""

from itertools import pairwise

import numpy as np
from common import parser, print_table, read_rows, workspace_of
from rapidfuzz.distance import Prefix
from wordnet import is_even, parts_of_speech, read_wordnet

import spembed
from spembed.model.queries import model_of

RANKS, USES = slice(100, 6000), (2, 5, 10, 20, 50, 200, 1000)
WORDNET, CLASSES = read_wordnet(), parts_of_speech()


def askable(model: spembed.Vectors, words: list[str], *, even: bool) -> list[str]:
    """Return the words of one half that have one part of speech, and a synonym in the model."""
    known = set(model.index_to_key)
    return [
        word
        for word in words
        if is_even(word) == even
        and len(CLASSES.get(word, ())) == 1
        and known & WORDNET.synonyms[word]
    ]


def figures(model: spembed.Vectors, *, even: bool, unfiltered: bool) -> list[str]:
    def nearest(word: str) -> list[str]:
        return [other for other, _ in model.most_similar(word, unfiltered=unfiltered)]

    lists = {word: nearest(word) for word in askable(model, model.index_to_key[RANKS], even=even)}
    pairs = [(word, other) for word, found in lists.items() for other in found]
    shares = (
        [not CLASSES[word] & CLASSES[other] for word, other in pairs if other in CLASSES],
        [Prefix.similarity(*pair) >= max(4, min(map(len, pair)) - 2) for pair in pairs],
        [bool(WORDNET.synonyms[word].intersection(found[:1])) for word, found in lists.items()],
        [bool(WORDNET.synonyms[word].intersection(found)) for word, found in lists.items()],
    )
    opposed = [(a, b) for a, b in read_rows("everyday-opposites.txt") if a in model and b in model]
    listed = sum(b in nearest(a) for a, b in opposed)
    return [*(f"{np.mean(share):.0%}" for share in shares), f"{listed} of {len(opposed)}"]


def by_uses(model: spembed.Vectors, *, even: bool) -> list[str | None]:
    """Return how often a list has a synonym, for the words in each span of uses."""
    words, counts, cells = np.array(model.index_to_key), model_of(model).counts, []
    for least, most in pairwise(USES):
        asked = askable(model, words[(counts >= least) & (counts < most)].tolist(), even=even)[:300]
        hits = [bool(WORDNET.synonyms[w] & dict(model.most_similar(w)).keys()) for w in asked]
        cells.append(f"{np.mean(hits):.0%}" if hits else None)
    return cells


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--even", action="store_true", help="use the half that is tuned on")
    given, models = arguments.parse_args(), {}
    for file in given.corpus:
        workspace = workspace_of([file], given.cache)
        models[file.stem] = workspace.build()
        models[f"{file.stem}, `--pretrained`"] = workspace.build(pretrained=True)

    def row(name: str) -> list[str]:
        both = (figures(models[name], even=given.even, unfiltered=way) for way in (False, True))
        return [name, *(f"{ours} ({every})" for ours, every in zip(*both, strict=True))]

    header = ["another class", "of its own family", "the first is a synonym", "one of ten is"]
    print_table("Lists, and with --all", ["", *header, "everyday opposites"], map(row, models))
    rows = ([name, *by_uses(model, even=given.even)] for name, model in models.items())
    print_table("A synonym among the ten, by uses", ["", *(f"from {n}" for n in USES[:-1])], rows)


if __name__ == "__main__":
    main()
