"""Commands that study words in the text itself."""

import os
import re
import shutil
import sys
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING

import click

import spembed
from spembed.cli import flags
from spembed.cli.output import print_json, print_table, say, summary_aside
from spembed.cli.querying import headword_of
from spembed.model.queries import model_of

if TYPE_CHECKING:
    from spembed.analysis.concordance import Line

_EXAMPLE_CHARACTERS = 90
words_option = click.option(
    "--words", metavar="A,B|FILE", help="Only these words: with commas between them, or in a file."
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


def _columns(text: str) -> int:
    return sum(
        1 + (unicodedata.east_asian_width(c) in "WF") - bool(unicodedata.combining(c)) for c in text
    )


def _fitted(text: str, width: int, *, keep_end: bool = False) -> str:
    """The start or the end of a text, padded to so many columns of a terminal."""
    text = " ".join(f"|{text}|".split())[1:-1]
    text = text[-width:] if keep_end else text[:width]
    while _columns(text) > width:
        text = text[1:] if keep_end else text[:-1]
    return (
        " " * (width - _columns(text)) + text if keep_end else text + " " * (width - _columns(text))
    )


def _source(file: str, line: int) -> str:
    return f"{os.path.basename(file)}:{line}"


def _print_lines(lines: "list[Line]") -> None:
    sources = [_source(line.file, line.line) for line in lines]
    screen = shutil.get_terminal_size().columns if sys.stdout.isatty() else 160
    side = max(20, (screen - max(map(len, sources), default=0) - 4) // 2)
    for line, source in zip(lines, sources, strict=True):
        before, rest = (
            _fitted(line.before, side - 4, keep_end=True),
            _fitted(f"[{line.word}]{line.after}", side + 4),
        )
        say(f"{before}{rest}  {source}")


@flags.command()
@click.argument("word")
@click.argument("other", required=False)
@click.option("--top", default=20, show_default=True, help="How many uses at most.")
@click.option("--good", is_flag=True, help="Choose whole, short, plain and typical sentences.")
@flags.where
@flags.by
@click.option("--plot", type=flags.PATH, metavar="FILE", help="Draw --by as a PNG, SVG or PDF.")
@flags.force
@flags.model
def uses(
    word: str,
    other: str | None,
    top: int,
    good: bool,
    where: tuple[str, ...],
    by: str | None,
    plot: Path | None,
    force: bool,
    name: str | None,
    workdir: Path | None,
    as_json: bool,
) -> None:
    """Show WORD in its sentences, in all its forms, or those that hold OTHER too."""
    if plot and not by:
        raise click.UsageError("--plot draws the frequency by group. Give --by FIELD too.")
    vectors = spembed.Workspace(workdir).load(name)
    found = vectors.uses(word, other, topn=top, good=good, where=where, by=by)
    if plot and by and found.groups:
        from spembed.analysis.plots import plot_frequencies
        from spembed.storage.gate import Output

        plot_frequencies(word, by, found.groups, Output(plot, "plot", force))
        summary_aside(plot)
    marks = headword_of(model_of(vectors), word)
    if as_json:
        return print_json({"count": found.count, "uses": found, "groups": found.groups} | marks)
    say(f"{found.count:,} use(s) of {word}{f' with {other}' if other else ''}.")
    if good:
        for line in found:
            say(f"{line.before}[{line.word}]{line.after}  ({_source(line.file, line.line)})")
    else:
        _print_lines(found)
    if by:
        say()
        rows = [
            (
                g.value,
                f"{g.count:,}",
                f"{g.per_million:.1f}",
                "{:.1f} to {:.1f}".format(*g.interval),
                f"{g.documents:,}",
            )
            for g in found.groups
        ]
        print_table([by, "uses", "per million", "95% interval", "documents"], rows, right="1234")


def _frame(word: str, relation: str) -> str:
    side, _, link = relation.partition(": ")
    parts = {"before": ("_", link, word), "after": (word, link, "_")}.get(side, (word, side, "_"))
    return " ".join(filter(None, parts))


def _excerpt(sentence: str, word: str) -> str:
    start = max(0, sentence.lower().find(word[:4]) - _EXAMPLE_CHARACTERS // 2)
    start = sentence.find(" ", start) + 1 if start and len(sentence) > _EXAMPLE_CHARACTERS else 0
    shown = sentence[start : start + _EXAMPLE_CHARACTERS]
    return "… " * bool(start) + shown + " …" * (start + len(shown) < len(sentence))


@flags.command()
@click.argument("word")
@flags.top(40)
@click.option("--versus", metavar="WORD", help="Show what sets this word and WORD apart.")
@flags.where
@flags.model
def collocates(
    word: str,
    top: int,
    versus: str | None,
    where: tuple[str, ...],
    name: str | None,
    workdir: Path | None,
    as_json: bool,
) -> None:
    """Show the words that go with WORD, by their place and the word that links them."""
    vectors = spembed.Workspace(workdir).load(name)
    found = vectors.collocates(word, top, versus=versus, where=where)
    marks = headword_of(model_of(vectors), word)
    if as_json:
        return print_json({"collocates": found} | marks)
    if not found:
        return say(f"The text has too few uses of {word!r} to show collocates.")
    if versus:
        rows = [
            (
                _frame(word if c.score > (c.versus_score or 0) else versus, c.relation),
                c.word,
                f"{c.count:,}",
                f"{c.versus_count:,}",
                _excerpt(c.example, c.word),
            )
            for c in found
        ]
        return print_table(["place", "collocate", word, versus, "example"], rows, right="23")
    rows = []
    for relation in dict.fromkeys(c.relation for c in found):
        for at, c in enumerate(c for c in found if c.relation == relation):
            frame = "" if at else _frame(word, relation)
            rows.append(
                (frame, c.word, f"{c.count:,}", f"{c.score:.1f}", _excerpt(c.example, c.word))
            )
    print_table(["place", "collocate", "count", "logDice", "example"], rows, right="23")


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
    name: str | None,
    workdir: Path | None,
    as_json: bool,
) -> None:
    """Show the words that are used differently in two parts of the corpus.

    A PART is conditions on the documents' fields, such as party=Whig or 'year>=1946,year<1990'.
    """
    found = (
        spembed.Workspace(workdir)
        .load(name)
        .changes(first, second, top, words=_listed(words), where=where)
    )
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
                excerpt = _excerpt(line.before + line.word + line.after, line.word.lower())
                say(f"      {excerpt}  ({_source(line.file, line.line)})")
        say()


@flags.command()
@click.argument("poles", metavar="A:B [A:B ...]", nargs=-1, required=True)
@words_option
@click.option("--top", default=10, show_default=True, help="How many words at each end.")
@flags.where
@flags.model
def axis(
    poles: tuple[str, ...],
    words: str | None,
    top: int,
    where: tuple[str, ...],
    name: str | None,
    workdir: Path | None,
    as_json: bool,
) -> None:
    """Place words between two poles, such as rich:poor. More pairs make a steadier axis."""
    found = (
        spembed.Workspace(workdir)
        .load(name)
        .axis(list(poles), _listed(words), topn=top, where=where)
    )
    if as_json:
        return print_json({"words": found})
    rows = [
        (one.word, f"{one.score:+.3f}", "{:+.3f} to {:+.3f}".format(*one.interval)) for one in found
    ]
    print_table(["word", f"toward {poles[0].partition(':')[0]}", "95% interval"], rows, right="12")
