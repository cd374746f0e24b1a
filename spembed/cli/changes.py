"""The commands `changes` and `axis`."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import spembed
from spembed.cli import flags
from spembed.cli.output import print_json, print_table, say
from spembed.cli.quoting import excerpt, source
from spembed.vectors import Vectors

if TYPE_CHECKING:
    from spembed.storage.gate import Output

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


def _sureness(q: float) -> str:
    return "q < .001" if q < 0.001 else f"q = {q:.3f}" + ", which may be chance" * (q >= 0.05)


def _follow(found: "list[spembed.Trend]", by: str, picture: "Output | None", as_json: bool) -> None:
    if picture:
        from spembed.analysis import plots

        points = [plots.Point(one.word, one.values, one.change, one.interval) for one in found]
        order = (one.values[0] for one in sorted(found, key=lambda one: one.period))
        plots.plot(points, order, by, "change since the first period", picture)
    if as_json:
        return print_json({"words": found}, found)
    rows = [
        (
            *(one.word, one.value, f"{one.count:,}", f"{one.change:.2f}"),
            "{:.2f} to {:.2f}".format(*one.interval),
            _sureness(one.q) if one.interval[1] else "the first period",
            " to ".join(dict.fromkeys(one.span)),
            ", ".join(one.nearest),
        )
        for one in found
    ]
    header = ["word", by, "uses", "change", "95% interval", "test", "draws on", "used with"]
    print_table(header, rows, right="234")


@flags.command()
@click.argument("parts", metavar="[PART PART]", nargs=-1)
@flags.top(20)
@words_option
@flags.where
@flags.option(
    "--control",
    metavar="FIELD",
    help="Compare only documents that have the same value of this field, or of two.",
)
@flags.option(
    "--by", metavar="FIELD", help="In place of two parts, follow the --words through these periods."
)
@flags.plot
@flags.force
@flags.rows
@flags.model
def changes(
    parts: tuple[str, ...],
    top: int,
    words: str | None,
    by: str | None,
    plot: Path | None,
    force: bool,
    vectors: Vectors,
    as_json: bool,
    **asked: Any,
) -> None:
    """Show the words that are used differently in two parts of the corpus.

    A PART is conditions on the documents' fields, such as party=Whig or 'year>=1946,year<1990'.
    """
    if len(parts) != (0 if by else 2):
        raise click.UsageError("Give two parts, or else --by FIELD with --words.")
    picture = flags.picture(plot, force)
    if by:
        return _follow(vectors.trends(_listed(words) or [], by, **asked), by, picture, as_json)
    first, second = parts
    found = vectors.changes(first, second, top, words=_listed(words), **asked)
    if picture:
        from spembed.analysis import plots

        title = f"{first} against {second}"
        points = [plots.Point(title, [one.word], one.distance, one.interval) for one in found]
        plots.plot(points, (one.word for one in found), "", "distance between the parts", picture)
    if as_json:
        return print_json({"words": found}, found)
    for one in found:
        low, high = one.interval
        size = f"{one.distance:.2f} (95%: {low:.2f} to {high:.2f}; {_sureness(one.q)})"
        uses = "{:,} and {:,} uses".format(*one.counts)
        say(f"{one.word}: distance {size}, {uses}, keyness {one.keyness:+.1f}")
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
@flags.rows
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
        return print_json({"words": found}, found)
    rows = [
        (one.word, f"{one.score:+.3f}", "{:+.3f} to {:+.3f}".format(*one.interval)) for one in found
    ]
    print_table(["word", f"toward {poles[0].partition(':')[0]}", "95% interval"], rows, right="12")
