"""Whether the examples and collocates that are shown for a sense belong to it."""

import sys

from common import count_labels, parser, print_table, workspace_of

import spembed
from spembed.analysis.sketch import phrase_of

MAIN_SHARE, EXAMPLES, COLLOCATES = 0.1, 3, 5


def row(workspace: spembed.Workspace, model: spembed.Vectors, word: str) -> list[object]:
    senses = spembed.SenseInducer(workdir=workspace.path).induce(word)
    main = [at for at, sense in enumerate(senses.senses) if sense.share >= MAIN_SHARE]
    examples, collocates = [], []
    for at in main:
        name, sense = f"{word}: {', '.join(senses.senses[at].substitutes[:3])}", (senses, at)
        for line in model.uses(word, topn=EXAMPLES, good=True, sense=sense):
            examples.append((name, f"line {line.line}"))
            print(*examples[-1], f"{line.before}{line.word}{line.after}", sep="\t", file=sys.stderr)
        for one in model.collocates(word, COLLOCATES, sense=sense):
            collocates.append((name, phrase_of(word, one)))
    counted = (count_labels(one, "sense-labels.txt", "belongs") for one in (examples, collocates))
    return [word, len(main), *counted]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument(
        "--words", nargs="+", default=["charge", "bank", "light", "capital", "fine"]
    )
    given = arguments.parse_args()
    model = (workspace := workspace_of(given.corpus, given.cache)).build()
    rows = (row(workspace, model, word) for word in given.words)
    print_table("What belongs to its sense", ["", "main senses", "examples", "collocates"], rows)


if __name__ == "__main__":
    main()
