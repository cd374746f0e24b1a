"""The commands `uses` and `collocates`."""

from pathlib import Path

import click

from spembed.cli import flags
from spembed.cli.output import print_json, print_table, say, summary_aside
from spembed.cli.quoting import excerpt, print_lines, source
from spembed.cli.similar import headword_of
from spembed.model.queries import model_of
from spembed.vectors import Vectors


@flags.command()
@click.argument("word")
@click.argument("other", required=False)
@flags.top(20, "uses")
@flags.option("--good", is_flag=True, help="Choose whole, short, plain and typical sentences.")
@flags.where
@flags.by
@flags.option("--plot", type=flags.PATH, metavar="FILE", help="Draw --by as a PNG, SVG or PDF.")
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
    vectors: Vectors,
    as_json: bool,
) -> None:
    """Show WORD in its sentences, in all its forms, or those that hold OTHER too."""
    if plot and not by:
        raise click.UsageError("--plot draws the frequency by group. Give --by FIELD too.")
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
            say(f"{line.before}[{line.word}]{line.after}  ({source(line.file, line.line)})")
    else:
        print_lines(found)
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


@flags.command()
@click.argument("word")
@flags.top(40)
@flags.option("--versus", metavar="WORD", help="Show what sets this word and WORD apart.")
@flags.where
@flags.model
def collocates(
    word: str,
    top: int,
    versus: str | None,
    where: tuple[str, ...],
    vectors: Vectors,
    as_json: bool,
) -> None:
    """Show the words that go with WORD, by their place and the word that links them."""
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
                excerpt(c.example, c.word),
            )
            for c in found
        ]
        return print_table(["place", "collocate", word, versus, "example"], rows, right="23")
    rows = []
    for relation in dict.fromkeys(c.relation for c in found):
        for at, c in enumerate(c for c in found if c.relation == relation):
            frame = "" if at else _frame(word, relation)
            rows.append(
                (frame, c.word, f"{c.count:,}", f"{c.score:.1f}", excerpt(c.example, c.word))
            )
    print_table(["place", "collocate", "count", "logDice", "example"], rows, right="23")
