"""How often the thesaurus's synonyms are right, and how much of a field's variants it links."""

import re
from collections import Counter
from pathlib import Path

from common import count_labels, drawn, parser, print_table, workspace_of
from wordnet import is_even, read_wordnet
from xopen import xopen

import spembed

RANKS, SUREST = slice(100, 15_000), 1000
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
    found = model.thesaurus()
    pairs, synonyms = pairs_of(found), pairs_of(found, "synonym")

    def key(pair):
        return frozenset(model.forms(word)[0][0] if word in model else word for word in pair)

    linked = set(map(key, pairs))
    hits = [key(pair) in linked for pair in wanted]
    return [
        len(synonyms),
        " ".join(f"{a}/{b}" for a, b in sorted(pairs) if b in antonyms.get(a, ())) or "none",
        *((sum(hits[:20]), f"{sum(hits)} of {len(hits)}") if wanted else (None, None)),
        count_labels(drawn(synonyms), "thesaurus-labels.txt", "fit") if is_read else None,
    ]


def default_rows(given, antonyms):
    with_terms = {"pretrained": True, "terms": "auto"}
    for name in filter(lambda name: getattr(given, name), ("shop", "bio", "sample")):
        workspace, wanted = workspace_of([getattr(given, name)], given.cache), []
        if name == "shop":
            wanted = [line.split("\t") for line in given.pairs.read_text().splitlines()]
        for options in [{}, {"pretrained": True}, *[with_terms] * bool(wanted)]:
            model, is_read = workspace.build(**options), list(options) == ["pretrained"]
            cells = default_row(model, antonyms, wanted, is_read=is_read)
            yield name, " and ".join(options) or "the text alone", *cells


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
        header = ["", "", "synonyms", "antonyms", "of the first 20", "wanted", "fit to ship"]
        print_table("The default file", header, default_rows(given, wordnet.antonyms))
    if "linked" in wanted and given.bio:
        print_field(given.bio, given.cache)


if __name__ == "__main__":
    main()
