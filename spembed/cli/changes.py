"""The commands `changes` and `axis`."""

import os
import re
from pathlib import Path

import click

from spembed.cli import flags
from spembed.cli.output import print_json, print_table, say
from spembed.cli.quoting import excerpt, source
from spembed.vectors import Vectors

words_option = flags.option(
    "--words",
    metavar="A,B|FILE",
    help="Use only these words, with commas between them or in a file.",
)


def _listed(words: str | None) -> list[str] | None:
    from spembed.storage.tables import read_word_list

    if words is not None and (os.path.isfile(words) or re.search(r"\.(txt|csv|tsv)$", words)):
        return read_word_list(Path(words), "word list")
    return (
        None
        if words is None
        else [
            w.strip()
            for w in re.split("[,，]" if re.search("[,，]", words) else " ", words)
            if w.strip()
        ]
    )


@flags.command()
@click.argument("first", metavar="PART")
@click.argument("second", metavar="PART")
@flags.top(20)
@words_option
@flags.where
@flags.model
def changes(
    first: str,
    second: str,
    top: int,
    words: str | None,
    where: tuple[str, ...],
    vectors: Vectors,
    as_json: bool,
) -> None:
    """Show the words that are used differently in two parts of the corpus.

    A PART is conditions on the documents' fields, such as party=Whig or 'year>=1946,year<1990'.
    """
    found = vectors.changes(first, second, top, words=_listed(words), where=where)
    if as_json:
        return print_json({"words": found})
    for one in found:
        sure = (
            "q < .001"
            if one.q < 0.001
            else f"q = {one.q:.3f}" + ", which may be chance" * (one.q >= 0.05)
        )
        uses = "{:,} and {:,} uses".format(*one.counts)
        say(f"{one.word}: change {one.change:.2f} ({sure}), {uses}, keyness {one.keyness:+.1f}")
        for part, near, lines in zip(
            (first, second), (one.lost, one.gained), one.examples, strict=True
        ):
            say(f"  {part}: nearer to {', '.join(near) or 'nothing'}")
            for line in lines[:1]:
                shown = excerpt(line.before + line.word + line.after, line.word.lower())
                say(f"      {shown}  ({source(line.file, line.line)})")
        say()


@flags.command()
@click.argument("poles", metavar="A:B [A:B ...]", nargs=-1, required=True)
@words_option
@flags.top(10, "words at each end")
@flags.where
@flags.model
def axis(
    poles: tuple[str, ...],
    words: str | None,
    top: int,
    where: tuple[str, ...],
    vectors: Vectors,
    as_json: bool,
) -> None:
    """Place words between two poles, such as rich:poor. More pairs make a steadier axis."""
    found = vectors.axis(list(poles), _listed(words), topn=top, where=where)
    if as_json:
        return print_json({"words": found})
    rows = [
        (one.word, f"{one.score:+.3f}", "{:+.3f} to {:+.3f}".format(*one.interval)) for one in found
    ]
    print_table(["word", f"toward {poles[0].partition(':')[0]}", "95% interval"], rows, right="12")
