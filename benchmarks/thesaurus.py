"""How often the thesaurus's synonyms are right, and how much of a field's variants it links."""

import hashlib
import re
from collections import Counter
from pathlib import Path

from common import add_other_texts, parser, print_table, read_rows, workspace_of
from wordnet import is_even, read_wordnet
from xopen import xopen

import spembed

RANKS, SUREST, SAMPLE = slice(100, 15_000), 1000, 100
# They are found here without spembed's own rules, so that the check can fail.
BRITISH = {r"(?<=\w{3})our": "or", r"is(?=e[ds]?$|ing$|ations?$)": "iz", "ys(?=e[ds]?$|ing$)": "yz"}
BRITISH |= {"(?<=[tb])re(?=s?$)": "er", "ll(?=ed$|ing$)": "l", "ae": "e", "oe(?=[sd]..)": "e"}
BRACKET = re.compile(r"((?:[A-Za-z]+[ -]){2,6})\(([A-Z]{2,6})\)")


def precisions(vectors: spembed.Vectors, synonyms, *, even: bool) -> list[str]:
    words = [word for word in vectors.index_to_key[RANKS] if is_even(word) == even]
    listed = vectors.thesaurus(words, kinds="synonym", confidence=0, topn=1)
    firsts = sorted(listed.items(), key=lambda item: -item[1][0].confidence)
    right = [entry.word in synonyms.get(word, ()) for word, (entry,) in firsts]
    sure = sum(entry.confidence >= 0.5 for _, (entry,) in firsts)
    return [
        f"{sum(right[:SUREST]) / SUREST:.0%}",
        f"{sum(right[:sure]) / max(sure, 1):.0%} of {sure}",
    ]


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
    found = workspace_of([file], cache).build(recipe="hybrid").thesaurus()
    pairs = {(word, entry.word): entry.kind for word, entries in found.items() for entry in entries}
    linked = {frozenset(re.sub(r"[- ](?=\w)", " ", word) for word in pair) for pair in pairs}
    with xopen(file) as text:
        wanted = variants_in(text.read())

    def share(listed):
        keys = [frozenset(word.replace("-", " ") for word in pair) for pair in listed]
        return f"{sum(key in linked for key in keys) / len(keys):.0%} of {len(keys)}"

    print_table("Linked", list(wanted), [list(map(share, wanted.values()))])
    drawn = sorted(pairs, key=lambda pair: hashlib.sha256(repr(pair).encode()).digest())[:SAMPLE]
    labels = {(a, b): label for a, b, label in read_rows("thesaurus-labels.txt", "\t")}
    counts = Counter((pairs[pair], labels.get(pair, "no label yet")) for pair in drawn)
    print_table(
        "A model-labelled sample", ["kind", "label", ""], sorted((*k, n) for k, n in counts.items())
    )
    for pair in sorted(set(drawn) - labels.keys()):
        print("No label:", *pair, sep="\t")


def main() -> None:
    arguments = parser(__doc__)
    add_other_texts(arguments)
    arguments.add_argument("--prior", default="sentence-transformers/all-mpnet-base-v2")
    given, synonyms = arguments.parse_args(), read_wordnet().synonyms
    workspace = workspace_of(given.corpus, given.cache)

    def row(label, **options):
        model = workspace.build(**options)
        halves = (precisions(model, synonyms, even=even) for even in (False, True))
        return label, *(f"{odd} ({even})" for odd, even in zip(*halves, strict=True))

    rows = [row("hybrid", recipe="hybrid"), row("sp", recipe="sp")]
    rows.append(row("hybrid with a prior", recipe="hybrid", prior=given.prior))
    print_table("First entries in WordNet", ["", "the surest 1,000", "the default's"], rows)
    if given.bio:
        print_field(given.bio, given.cache)


if __name__ == "__main__":
    main()
