"""How many of a dictionary's terms `spembed terms` finds, and what `--terms auto` costs."""

import re
import tempfile
from collections import Counter
from pathlib import Path
from statistics import fmean

from common import (
    built,
    count_labels,
    drawn,
    headline,
    parser,
    print_table,
    seeded,
    spembed_command,
    workspace_of,
)
from wordnet import compound_nouns, is_even
from xopen import xopen

from spembed.embedding.recipes import recipe_for
from spembed.options import BuildOptions

FIRST, LABELLED, USES, SEEDS = 2000, 1000, 10, 3


def singular(term: str) -> str:
    return re.sub(r"(?<!s)s$", "", re.sub("ies$", "y", term))


def found_share(file: Path, terms: list[str]) -> str:
    """Of WordNet's odd two-word nouns that the text uses often, counted here by a plain search."""
    with xopen(file) as text:
        seen = Counter(
            map(singular, re.findall(r"(?<![\w-])(?=([a-z]+ [a-z]+)\b)", text.read().lower()))
        )
    nouns = {singular(noun) for noun in compound_nouns() if not is_even(noun)}
    wanted = {noun for noun in nouns if seen[noun] >= USES}
    return f"{len(wanted & set(map(singular, terms))) / max(len(wanted), 1):.0%} of {len(wanted)}"


def labelled_share(terms: list[str]) -> str:
    return count_labels(([term] for term in drawn(terms[:LABELLED])), "term-labels.txt", "term")


def cost(file: Path, ratings: str, cache: Path) -> list[object]:
    """The scores are means over seeds, since one draw moves them more than terms do."""
    seconds, scores = [], []
    for terms in (None, "auto"):
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            options = ["--terms", terms] if terms else []
            seconds.append(spembed_command("build", file, *options, "-w", folder).seconds)
            recipes = (seeded(recipe_for(BuildOptions(terms=terms)), seed) for seed in range(SEEDS))
            scores.append(fmean(headline(built(Path(folder), one), ratings) for one in recipes))
    return [file.name, *scores, f"{seconds[1] / seconds[0]:.2f}"]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument(
        "--cost", nargs=2, action="append", default=[], metavar=("TEXT", "RATINGS")
    )
    given, rows = arguments.parse_args(), []
    for file in given.corpus:
        terms = [one.term for one in workspace_of([file], given.cache).terms(FIRST)]
        rows.append([file.name, found_share(file, terms), labelled_share(terms)])
    print_table("Terms", ["", "WordNet's among the first 2,000", "true terms in a sample"], rows)
    costs = (cost(Path(text), ratings, given.cache) for text, ratings in given.cost)
    print_table("--terms auto", ["", "ρ without", "ρ with", "times as long"], costs)


if __name__ == "__main__":
    main()
