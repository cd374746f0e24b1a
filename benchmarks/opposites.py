"""How well `antonyms` finds opposites, in English and in other languages."""

from unittest import mock

from common import (
    add_other_texts,
    antonym_pairs,
    count_labels,
    drawn,
    headline,
    parser,
    print_table,
    read_rows,
    workspace_of,
)
from wordnet import is_even, read_wordnet

import spembed
from spembed.model.queries import model_of
from spembed.model.verdicts import SURENESS, sureness
from spembed.patterns.languages import load_language

COMMON_WORDS = 10_000
OTHER_TEXTS = {
    "italian": ("it", "simlex-italian.txt"),
    "russian": ("ru", "multisimlex-russian.tsv"),
    "german": ("de", "simlex-german.txt"),
}


def against_wordnet(vectors: spembed.Vectors, antonyms, *, even: bool) -> list[str]:
    """Of the common words with an antonym in the model: one in the top 3, and the first right."""
    words = vectors.index_to_key
    right = {w: antonyms[w].intersection(words) for w in words[:COMMON_WORDS] if w in antonyms}
    asked = [word for word, known in right.items() if known and is_even(word) == even]
    found = [
        [other in right[w] for other, _ in vectors.antonyms(w, 3, unfiltered=True)] for w in asked
    ]
    firsts = [hits[0] for hits in found if hits]
    return [f"{sum(map(any, found)) / len(found):.0%}", f"{sum(firsts) / len(firsts):.0%}"]


def hits(vectors: spembed.Vectors, pairs) -> tuple[int, int]:
    """The second words that are in the first's top 3 opposites, and in its top 10 similar words."""
    row = model_of(vectors).lookup.row
    known = [(a, vectors.index_to_key[row(b)]) for a, b in pairs if a in vectors and b in vectors]
    found = sum(b in dict(vectors.antonyms(a, 3, unfiltered=True)) for a, b in known)
    return found, sum(b in dict(vectors.most_similar(a)) for a, b in known)


def english_row(vectors: spembed.Vectors, antonyms, ratings) -> list[str]:
    lone = [word for row in read_rows("no-opposites.txt") for word in row]
    given = sum(bool(vectors.antonyms(word)) for word in lone if word in vectors)
    halves = (against_wordnet(vectors, antonyms, even=even) for even in (False, True))
    cells = [f"{odd} ({even})" for odd, even in zip(*halves, strict=True)]
    contrasts = antonym_pairs(ratings)
    hard = [pair for pair, score in zip(contrasts.pairs, contrasts.scores, strict=True) if score]
    for pairs in (read_rows("everyday-opposites.txt"), hard):
        asked = [way for pair in pairs for way in (pair, pair[::-1])]
        cells.append(" / ".join(f"{count / len(asked):.0%}" for count in hits(vectors, asked)))
    return [*cells, f"{given} of {len(lone)}"]


def offered(vectors: spembed.Vectors) -> dict[tuple[str, ...], float]:
    """Each pair that `antonyms --all` gives for a common word, with its score."""
    words = vectors.index_to_key[:COMMON_WORDS]
    found = ((w, *one) for w in words for one in vectors.antonyms(w, unfiltered=True))
    return {tuple(sorted([word, other])): score for word, other, score in found}


def true_share(pairs, size: int) -> str:
    return count_labels(drawn(pairs, size), "opposite-labels.txt", "opposite")


def by_sureness(vectors: spembed.Vectors) -> list[str]:
    scores = offered(vectors)
    listed = [pair for pair in scores if sureness(scores[pair]) != "possible"]
    each = (true_share([p for p in scores if sureness(scores[p]) == s], 40) for s in SURENESS)
    return [true_share(listed, 100), *each]


def prefixed(vectors: spembed.Vectors) -> str:
    pairs = {(w, other) for w in vectors for other, _ in vectors.antonyms(w) if other.endswith(w)}
    return true_share([tuple(sorted(pair)) for pair in pairs], 100)


def without_file(files, code: str, cache, ratings) -> list[float]:
    """The score at β = 0, and with contrast discovered where the language's file is taken away."""
    language, workspace = load_language(code), spembed.Workspace(cache / f"no-file-{code}")
    kept = {
        k: v
        for k, v in language.directives.items()
        if k not in ("negating-prefixes", "conjunction")
    }
    bare = type(language)(language.code, language.name, (), kept)
    with mock.patch("spembed.counting.corpus_stages.load_language", return_value=bare):
        models = [workspace.build(files, recipe="hybrid", language=code, beta=b) for b in (0, 10)]
    return [headline(model, ratings) for model in models]


def main() -> None:
    arguments = parser(__doc__, ratings=True)
    add_other_texts(arguments)
    arguments.add_argument("--discovery", action="store_true", help="try without the files too")
    given, antonyms = arguments.parse_args(), read_wordnet().antonyms
    workspace = workspace_of(given.corpus, given.cache)
    header = ["WordNet: top 3", "first is right", "everyday", "antsyn", "given one wrongly"]
    models = {recipe: workspace.build(recipe=recipe) for recipe in ("sp", "hybrid")}
    models["--pretrained"] = workspace.build(pretrained=True)
    rows = ([name, *english_row(one, antonyms, given.ratings)] for name, one in models.items())
    print_table("English", ["", *header], rows)
    rows = ([name, *by_sureness(one)] for name, one in list(models.items())[1:])
    print_table("True opposites in model-labelled samples", ["", "by default", *SURENESS], rows)
    texts = {"en": (given.corpus[:1], "simlex999")} | {
        code: ([getattr(given, name)], given.ratings / ratings)
        for name, (code, ratings) in OTHER_TEXTS.items()
        if getattr(given, name)
    }

    def row(code, files, ratings):
        model = workspace_of(files, given.cache).build(recipe="hybrid")
        pairs = [pair for language, *pair in read_rows("foreign-opposites.txt") if language == code]
        bare = without_file(files, code, given.cache, ratings) if given.discovery else [None] * 2
        scores = *bare, headline(model, ratings)
        return (
            code,
            *(hits(model, pairs) if pairs else (None, None)),
            *scores,
            prefixed(model) if code == "it" else None,
        )

    header = ["of 20: in antonyms", "in similar", "ρ at β = 0", "ρ by discovery", "ρ with the file"]
    header.append("prefixed pairs that are true")
    print_table("Languages", ["", *header], (row(code, *text) for code, text in texts.items()))


if __name__ == "__main__":
    main()
