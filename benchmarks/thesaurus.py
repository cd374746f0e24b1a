"""How often the thesaurus's synonyms are right, and how much of a field's variants it links."""

import re
import tempfile
from collections import Counter
from pathlib import Path

from common import count_labels, drawn, parser, print_table, workspace_of
from wordnet import is_even, read_wordnet
from xopen import xopen

import spembed
from spembed.model.queries import model_of
from spembed.thesaurus.reviewing import PairKeys, open_review
from spembed.thesaurus.writers import thesaurus_files

RANKS, SUREST, QUEUE = slice(100, 15_000), 1000, 100
# They are found here without spembed's own rules, so that the check can fail.
BRITISH = {r"(?<=\w{3})our": "or", r"is(?=e[ds]?$|ing$|ations?$)": "iz", "ys(?=e[ds]?$|ing$)": "yz"}
BRITISH |= {"(?<=[tb])re(?=s?$)": "er", "ll(?=ed$|ing$)": "l", "ae": "e", "oe(?=[sd]..)": "e"}
BRACKET = re.compile(r"((?:[A-Za-z]+[ -]){2,6})\(([A-Z]{2,6})\)")


def precision(vectors: spembed.Vectors, synonyms, *, even: bool) -> str:
    words = [word for word in vectors.index_to_key[RANKS] if is_even(word) == even]
    listed = vectors.thesaurus(words, kinds="synonym", confidence=0, topn=1)
    firsts = sorted(listed.items(), key=lambda item: -item[1][0].confidence)[:SUREST]
    return f"{sum(entry.word in synonyms.get(word, ()) for word, (entry,) in firsts) / SUREST:.0%}"


def variants_in(text: str) -> dict[str, list[tuple[str, str]]]:
    defined: Counter[tuple[str, str]] = Counter()
    for before, short in BRACKET.findall(text):
        words = re.findall(r"[a-z]+[ -]", before.lower())[-len(short) :]
        if "".join(word[0] for word in words) == short.lower():
            defined["".join(words)[:-1], short.lower()] += 1
    counts = Counter(re.findall(r"[^\W_]+(?:-[^\W_]+)*", text.lower()))
    used = {word for word, count in counts.items() if count >= 10 and len(word) > 4}
    regional = {(word, re.sub(old, new, word)) for word in used for old, new in BRITISH.items()}
    joined = {(word, word.replace("-", "")) for word in used if re.fullmatch(r"\D+-\D+", word)}
    return {
        "abbreviations": [pair for pair, count in defined.items() if count >= 5],
        "regional spellings": [(a, b) for a, b in regional if a != b and b in used],
        "hyphen variants": [(a, b) for a, b in joined if b in used],
    }


def print_field(file: Path, cache: Path) -> None:
    found = workspace_of([file], cache).build().thesaurus()
    linked = {frozenset(w.replace("-", " ") for w in pair) for pair in pairs_of(found)}
    with xopen(file) as text:
        wanted = variants_in(text.read())

    def share(listed):
        keys = [frozenset(word.replace("-", " ") for word in pair) for pair in listed]
        return f"{sum(key in linked for key in keys) / len(keys):.0%} of {len(keys)}"

    print_table("Linked", list(wanted), [list(map(share, wanted.values()))])


def pairs_of(thesaurus, kind: str | None = None) -> set[tuple[str, ...]]:
    entries = ((word, entry) for word, listed in thesaurus.items() for entry in listed)
    return {tuple(sorted([w, e.word])) for w, e in entries if kind in (None, e.kind)}


def default_row(model: spembed.Vectors, antonyms, wanted, *, is_read: bool) -> list[object]:
    """The default file's synonyms, its opposites, the wanted pairs in it, and a sample's labels."""
    found, key = model.thesaurus(), PairKeys(model_of(model))
    pairs, synonyms = pairs_of(found), pairs_of(found, "synonym")
    rules = [rule.strip() for rule in thesaurus_files(found, "opensearch", found.language)[0]]
    adding = [[rule] for rule in rules if "," in rule]
    return [
        len(synonyms),
        " ".join(f"{a}/{b}" for a, b in sorted(pairs) if b in antonyms.get(a, ())) or "none",
        len(set(map(key, pairs)).intersection(map(key, wanted))) if wanted else None,
        count_labels(drawn(adding), "rule-labels.txt", "harmless") if is_read else None,
    ]


def query_row(model: spembed.Vectors, wanted) -> list[int]:
    """The wanted pairs in the file for their left-hand words, and there or in the first rows."""
    key = PairKeys(model_of(model))
    with tempfile.TemporaryDirectory() as folder:
        found = model.thesaurus([word for word, _ in wanted], review=f"{folder}/review.tsv")
        queue = list(open_review(model_of(model), Path(folder, "review.tsv")).read().rows)
    shipped, keys = set(map(key, pairs_of(found))), set(map(key, wanted))
    return [len(keys & shipped), len(keys & shipped.union(map(key, queue[:QUEUE])))]


def default_rows(given, antonyms):
    for name in filter(lambda name: getattr(given, name), ("shop", "bio", "sample")):
        workspace, wanted = workspace_of([getattr(given, name)], given.cache), []
        if name == "shop":
            wanted = [tuple(line.split("\t")) for line in given.pairs.read_text().splitlines()]
        model = workspace.build(pretrained=True, terms="auto" if wanted else None)
        cells = default_row(model, antonyms, wanted, is_read=bool(wanted))
        yield name, *cells, *(query_row(model, wanted) if wanted else [None] * 2)


def main() -> None:
    arguments = parser(__doc__)
    for name in ("bio", "shop", "sample"):
        arguments.add_argument(f"--{name}", type=Path, help="a file of that text")
    arguments.add_argument("--pairs", type=Path, help="a TSV file of the shop's wanted synonyms")
    arguments.add_argument("--only", nargs="+", choices=["surest", "default", "linked"])
    given, wordnet = arguments.parse_args(), read_wordnet()
    wanted = given.only or ["surest", "default", "linked"]

    def row(label, **options):
        model = workspace_of(given.corpus, given.cache).build(**options)
        return label, *(precision(model, wordnet.synonyms, even=even) for even in (False, True))

    if "surest" in wanted:
        rows = [row("hybrid"), row("sp", recipe="sp"), row("--pretrained", pretrained=True)]
        print_table("The surest 1,000 in WordNet", ["", "odd half", "even half"], rows)
    if "default" in wanted:
        header = ["", "synonyms", "antonyms", "wanted", "harmless rules"]
        header += ["wanted, with --words", f"or in the first {QUEUE} rows"]
        print_table("The default file", header, default_rows(given, wordnet.antonyms))
    if "linked" in wanted and given.bio:
        print_field(given.bio, given.cache)


if __name__ == "__main__":
    main()
