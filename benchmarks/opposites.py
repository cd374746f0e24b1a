"""How well `antonyms` finds opposites, and how well `thesaurus` keeps to synonyms."""

import hashlib
from collections import Counter
from pathlib import Path

import numpy as np
import peers
from common import antonym_pairs, half, parser, print_table, workspace_of

import spembed
from spembed.evaluation.datasets import load_dataset
from spembed.files.tables import content_lines
from spembed.queries import behind

HERE = Path(__file__).parent
THRESHOLDS = (0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6)
COMMON_WORDS, SAMPLE = 10_000, 200
LABELS = ("synonym", "related", "opposite", "wrong")


def read_rows(name: str) -> list[list[str]]:
    return [line.split() for _, line in content_lines((HERE / name).read_text().split("\n"), name)]


def opposite_shares(vectors: spembed.Vectors, pairs) -> list[str]:
    """Each pair is asked both ways. One with an unknown word is a miss in both columns."""
    asked = [(a, b) for pair in pairs for a, b in (pair, pair[::-1])]
    known = [
        (a, vectors.index_to_key[behind(vectors).lookup.row(b)])
        for a, b in asked
        if a in vectors and b in vectors
    ]
    similar = sum(b in dict(vectors.most_similar(a)) for a, b in known)
    found = sum(b in dict(vectors.antonyms(a, 3)) for a, b in known) if vectors.settings else None
    return ["" if count is None else f"{count / len(asked):.0%}" for count in (found, similar)]


def judged_pairs(ratings: Path) -> dict[tuple[str, str], bool]:
    """Development pairs, and whether people found them alike: 6 of 10 or more, or synonyms."""
    judged = {}
    for rated in (
        half(load_dataset("simlex999"), tuned=True),
        load_dataset(ratings / "SimVerb-500-dev.txt"),
    ):
        judged.update(zip(rated.pairs, rated.scores >= 6, strict=True))
    contrasts = antonym_pairs(ratings)
    return judged | dict(zip(contrasts.pairs, contrasts.scores == 0, strict=True))


def threshold_rows(vectors: spembed.Vectors, judged: dict[tuple[str, str], bool]):
    common = vectors.index_to_key[:COMMON_WORDS]
    rated = {word for pair in judged for word in pair if word in vectors}
    listed = {
        word: dict(found)
        for word, found in vectors.thesaurus({*common, *rated}, threshold=0).items()
    }
    alike = np.array(list(judged.values()))
    scores = np.array(
        [max(listed.get(a, {}).get(b, 0), listed.get(b, {}).get(a, 0)) for a, b in judged]
    )
    best = np.array([max(listed.get(word, {"": 0}).values()) for word in common])
    for threshold in THRESHOLDS:
        kept = alike[scores >= threshold]
        shares = (
            kept.sum() / max(len(kept), 1),
            kept.sum() / alike.sum(),
            np.mean(best >= threshold),
        )
        yield f"{threshold:g}", len(kept), *(f"{share:.0%}" for share in shares)


def print_judged_sample(models: dict) -> None:
    """The same headwords for each model, each with the first word that it offers."""
    ours = models["hybrid"]
    entries = ours.thesaurus(ours.index_to_key[:COMMON_WORDS])
    shuffled = sorted(entries, key=lambda word: hashlib.sha256(word.encode()).digest())
    headwords = [word for word in shuffled if word in models["skip-gram"]][:SAMPLE]
    samples = {
        "hybrid's thesaurus": [(word, entries[word][0][0]) for word in headwords],
        "skip-gram's nearest": [
            (w, models["skip-gram"].most_similar(w, topn=1)[0][0]) for w in headwords
        ],
    }
    labels = {(a, b): label for a, b, label in read_rows("thesaurus-labels.txt")}
    kinds = [*LABELS, "inflection", None]
    counts = {name: Counter(map(labels.get, pairs)) for name, pairs in samples.items()}
    rows = ([name, *(found[kind] for kind in kinds)] for name, found in counts.items())
    print_table("A model-labelled sample", ["", *kinds[:-1], "no label yet"], rows)
    for pair in sorted({pair for pairs in samples.values() for pair in pairs} - labels.keys()):
        print("No label:", *pair)


def main() -> None:
    given = parser(__doc__, ratings=True).parse_args()
    workspace = workspace_of(given.corpus, given.cache)
    models = {recipe: workspace.build(recipe=recipe) for recipe in ("hybrid", "sp")}
    models["skip-gram"] = spembed.load(peers.word2vec("skip-gram", given.corpus, given.cache))

    contrasts = antonym_pairs(given.ratings)
    lists = {
        "everyday": read_rows("everyday-opposites.txt"),
        "antsyn": [
            pair for pair, score in zip(contrasts.pairs, contrasts.scores, strict=True) if score
        ],
    }
    header = [
        f"{name}: {what}" for name in lists for what in ("top 3 of antonyms", "top 10 of similar")
    ]
    rows = (
        [name, *(cell for pairs in lists.values() for cell in opposite_shares(model, pairs))]
        for name, model in models.items()
    )
    print_table("Opposites", ["", *header], rows)

    header = ["threshold", "rated pairs listed", "precision", "recall", "words with an entry"]
    for recipe in ("hybrid", "sp"):
        print_table(
            f"Thesaurus of {recipe}",
            header,
            threshold_rows(models[recipe], judged_pairs(given.ratings)),
        )
    print_judged_sample(models)


if __name__ == "__main__":
    main()
