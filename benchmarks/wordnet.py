"""WordNet 3.0 (Princeton University) as labels. Debian has it as `wordnet-base`."""

import re
import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path("/usr/share/wordnet")


def is_even(word: str) -> bool:
    """Only even words are fitted and tuned on. Figures are reported on the odd ones."""
    return zlib.crc32(word.encode()) % 2 == 0


@dataclass
class WordNet:
    """`synonyms` include similar adjectives, and `indirect` the antonyms of those."""

    synonyms: dict[str, set[str]]
    antonyms: dict[str, set[str]]
    indirect: dict[str, set[str]]


def read_wordnet(folder: Path = FOLDER) -> WordNet:
    members, pointers = {}, []
    for name, tag in (("noun", "n"), ("verb", "v"), ("adj", "a"), ("adv", "r")):
        for line in (folder / f"data.{name}").read_text("latin-1").splitlines():
            if line[0] != " ":
                cells = line.split()
                end = 4 + 2 * int(cells[3], 16)
                members[cells[0], tag] = [re.sub(r"\(.*", "", w).lower() for w in cells[4:end:2]]
                for at in range(end + 1, end + 1 + 4 * int(cells[end]), 4):
                    symbol, target, kind, places = cells[at : at + 4]
                    pointers.append((symbol, (cells[0], tag), (target, kind), places))
    found, similar = WordNet(*(defaultdict(set) for _ in range(3))), defaultdict(list)
    for symbol, source, target, _ in pointers:
        if symbol == "&":
            similar[source] += members[target]
    for synset, words in members.items():
        for word in words:
            found.synonyms[word] |= {*words, *similar[synset]} - {word}
    for symbol, source, target, places in pointers:
        if symbol == "!":
            first, second = int(places[:2], 16) - 1, int(places[2:], 16) - 1
            found.antonyms[members[source][first]].add(members[target][second])
            is_class = len(similar[source]) + len(similar[target]) > 150  # As are all numerals.
            for word in [] if is_class else members[source] + similar[source]:
                found.indirect[word].update(members[target], similar[target])
    return found


def compound_nouns(folder: Path = FOLDER) -> list[str]:
    """The nouns of several words, with spaces between them."""
    lines = (folder / "index.noun").read_text("latin-1").splitlines()
    nouns = (line.split()[0] for line in lines if line[0] != " ")
    return [noun.replace("_", " ") for noun in nouns if "_" in noun]


def parts_of_speech(folder: Path = FOLDER) -> dict[str, set[str]]:
    """Return each word's parts of speech."""
    found = defaultdict(set)
    for name in ("noun", "verb", "adj", "adv"):
        for line in (folder / f"index.{name}").read_text("latin-1").splitlines():
            if line[0] != " ":
                found[line.split()[0]].add(name)
    return dict(found)
