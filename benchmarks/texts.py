"""Vectors for whole texts beside their peers: accuracy, negation, the export, steadiness and speed.

The corpus is the shop's reviews, as JSONL with `category` and `label`.
"""

import inspect
import json
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, starmap
from pathlib import Path

import numpy as np
from common import built, drawn, headline, parser, print_table, read_rows, stopwatch, workspace_of
from model2vec import StaticModel
from sentence_transformers import SentenceTransformer
from sklearn.feature_extraction.text import TfidfVectorizer

import spembed
from spembed.embedding.pretrained import ENGLISH, MULTILINGUAL
from spembed.embedding.recipes import HYBRID
from spembed.embedding.teacher import Teacher
from spembed.evaluation.datasets import load_dataset
from spembed.evaluation.texts import Texts

SETS = {
    "STS-B": "stsb-en",
    "SICK": "sick",
    "SemAntoNeg": "semantoneg",
    "sentiment: reviews": "customer-reviews",
    "films": "sst2",
    "intent": "banking77",
}
LANGUAGES = {"italian": "it", "german": "de", "russian": "ru", "chinese": "zh"}


class Peer:
    """Anything with `encode` is scored as a model is."""

    def __init__(self, encode) -> None:
        self.encode = lambda texts: encode(list(texts))


def tf_idf(data: Texts, *, by_character: bool = False) -> Peer:
    """Return TF-IDF, fitted on the data set's own texts."""
    counter = TfidfVectorizer(dtype=np.float32, analyzer="char" if by_character else "word")
    counter.fit(text for column in data.columns for text in column)
    return Peer(lambda texts: counter.transform(texts).toarray())


def text_sets(folder: Path, reviews: list[dict]) -> dict[str, Texts]:
    sets = {name: load_dataset(folder / "texts" / f"{file}-dev.tsv") for name, file in SETS.items()}
    short = drawn(
        [(r["text"], r["category"]) for r in reviews if len(r["text"].split()) <= 60], 3000
    )
    texts, labels = zip(*short, strict=True)
    return sets | {"category": Texts("", [texts], labels=np.unique(labels, return_inverse=True)[1])}


def negative_share(model: spembed.Vectors) -> str:
    queries = [" ".join(row) for row in read_rows("negated-queries.txt")]
    labels = [one.fields["label"] for query in queries for one in model.find(query)]
    return f"{labels.count('-1') / len(labels):.0%}"


def export_row(model: spembed.Vectors, texts: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        model.export(Path(folder, "out"), "sentence-transformers")
        encoders = model.encode, StaticModel.from_pretrained(Path(folder, "out")).encode
    for encode in encoders:  # Each prepares its tables at the first call.
        encode(texts[:100])
    (ours, mine), (theirs, exported) = (stopwatch(partial(one, texts)) for one in encoders)
    return [f"{np.mean(np.einsum('ij,ij->i', mine, exported) >= 0.99):.2%}", f"{theirs / ours:.1f}"]


def static_peers(cache: Path) -> Iterator[tuple[str, Peer]]:
    """Yield wordllama, and model2vec's distillation of MiniLM."""
    from model2vec.distill import distill
    from wordllama import WordLlama

    # Its wheel holds the weights and the tokenizer.
    home = Path(inspect.getfile(WordLlama)).parent
    yield (
        "wordllama",
        Peer(partial(WordLlama.load(cache_dir=home, disable_download=True).embed, norm=True)),
    )
    if not (folder := cache / "model2vec").exists():
        distill(ENGLISH.teacher, pca_dims=256).save_pretrained(folder)
    yield "model2vec, from MiniLM", Peer(StaticModel.from_pretrained(folder).encode)


def print_english(given) -> None:
    reviews = list(map(json.loads, given.corpus[0].read_text("utf-8").splitlines()))
    sets, workspace = text_sets(given.ratings, reviews), workspace_of(given.corpus, given.cache)
    texts = drawn((review["text"] for review in reviews), 10_000)
    ours = {"the text alone": workspace.build(), "`--pretrained`": workspace.build(pretrained=True)}
    minilm = Peer(SentenceTransformer(ENGLISH.teacher, device="cpu").encode)

    def row(name: str, model) -> list[object]:
        scores = [headline(model, data) for data in sets.values()]
        timed = texts[:300] if model is minilm else texts
        seconds = min(stopwatch(lambda: model.encode(timed))[0] for _ in range(2))
        return [name, *scores, f"{len(timed) / seconds:,.0f}"]

    models = chain(ours.items(), static_peers(given.cache), [("MiniLM", minilm)])
    counted = ["TF-IDF", *(headline(tf_idf(data), data) for data in sets.values()), None]
    print_table("English", ["", *sets, "reviews a second"], chain(starmap(row, models), [counted]))
    header = ["", "negative reviews", "same in the export", "times as fast as model2vec on it"]
    rows = ([name, negative_share(m), *export_row(m, texts)] for name, m in ours.items())
    print_table("`find` and the export", header, rows)


def main() -> None:
    arguments = parser(__doc__, corpus=False, ratings=True)
    arguments.add_argument("corpus", nargs="*", type=Path, help="the reviews")
    for language in LANGUAGES:
        arguments.add_argument(f"--{language}", type=Path, help="a file in that language")
    arguments.add_argument("--unjudged", nargs="*", default=[], help="texts to spare the judge")
    given = arguments.parse_args()
    if given.corpus:
        print_english(given)

    def row(language: str, code: str) -> list[object]:
        data = load_dataset(given.ratings / "texts" / f"stsb-{code}-dev.tsv")
        workspace = workspace_of([getattr(given, language)], given.cache)
        taught = replace(
            HYBRID.with_priors(MULTILINGUAL.priors), teacher=Teacher(source=MULTILINGUAL.teacher)
        )
        models = (
            workspace.build(),
            built(workspace.path, taught)
            if language in given.unjudged
            else workspace.build(pretrained=True),
            tf_idf(data, by_character=code == "zh"),
        )
        return [language, *(headline(model, data) for model in models)]

    rows = (row(*pair) for pair in LANGUAGES.items() if getattr(given, pair[0]))
    if any(getattr(given, language) for language in LANGUAGES):
        print_table("STS-B", ["", "the text alone", "`--pretrained`", "TF-IDF"], rows)


if __name__ == "__main__":
    main()
