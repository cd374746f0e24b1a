"""The commands `uses`, `collocates` and `entry`."""

from pathlib import Path
from typing import Any

import click

import spembed
from spembed.cli import flags
from spembed.cli.output import print_json, print_table, say, summary_aside
from spembed.cli.quoting import excerpt, print_lines, source
from spembed.cli.similar import headword_of, see_also
from spembed.model.queries import model_of
from spembed.progress import log
from spembed.vectors import Vectors


def _marks(vectors: Vectors, word: str) -> dict[str, object]:
    if marks := headword_of(model_of(vectors), word):
        log.info("For that form alone, put it in double quotes: '\"%s\"'.", word)
    if ", " in word and '"' not in word:
        log.info("%r is one phrase. For several words, put no space after the commas.", word)
    return marks | see_also(model_of(vectors), word)


def _print_groups(by: str, groups: "list[spembed.Frequency]") -> None:
    several = len({group.word for group in groups}) > 1
    rows = [
        (
            f"{g.word}: " * several + g.value,
            f"{g.count:,}",
            f"{g.per_million:.1f}",
            "{:.1f} to {:.1f}".format(*g.interval),
            f"{g.documents:,}",
        )
        for g in groups
    ]
    print_table([by, "uses", "per million", "95% interval", "documents"], rows, right="1234")


@flags.command()
@click.argument("word")
@click.argument("other", required=False)
@flags.top(20, "uses")
@flags.option("--good", is_flag=True, help="Choose whole, short, plain and typical sentences.")
@flags.option(
    "--sort",
    metavar="left|right|text",
    help="Order the uses by the words on one side, or as the text has them.",
    usual="a draw from all over the text",
)
@flags.option("--page", type=int, help="Show this run of --top uses, from 1.")
@flags.option(
    "--relation", help="Keep the uses that `collocates` counted for OTHER in this relation."
)
@flags.sense
@flags.where
@flags.by
@flags.plot
@flags.force
@flags.rows
@flags.model
def uses(
    word: str,
    other: str | None,
    top: int,
    plot: Path | None,
    force: bool,
    vectors: Vectors,
    as_json: bool,
    **asked: Any,
) -> None:
    """Show WORD in its sentences, or those that hold OTHER too.

    WORD is a word in all its forms, a '"form"' alone, a 'wild*card', a word/TAG, or a phrase of
    these. Commas part several.
    """
    by, picture = asked["by"], flags.picture(plot, force)
    if picture and not by:
        raise click.UsageError("--plot draws the frequency by group. Give --by FIELD too.")
    found = vectors.uses(word, other, topn=top, **asked)
    if picture and found.groups:
        from spembed.analysis import plots

        points = [plots.Point(g.word, g.values, g.per_million, g.interval) for g in found.groups]
        plots.plot(
            points, (g.values[0] for g in found.groups), by, "uses per million words", picture
        )
    marks = _marks(vectors, word)
    if as_json:
        answer = {"count": found.count, "uses": found, "groups": found.groups}
        return print_json(answer | marks, found.groups if by else found)
    say(f"{found.count:,} use(s) of {word}{f' with {other}' if other else ''}.")
    if asked["good"]:
        for line in found:
            say(f"{line.before}[{line.word}]{line.after}  ({source(line.file, line.line)})")
    else:
        print_lines(found)
    if (asked["sort"] or asked["page"]) and top:
        say(f"Page {asked['page'] or 1:,} of {max(-(-found.count // top), 1):,}.")
    if by:
        say()
        _print_groups(by, found.groups)


@flags.command()
@click.argument("word")
@flags.top(40)
@flags.option("--versus", metavar="WORD", help="Show what sets this word and WORD apart.")
@flags.sense
@flags.where
@flags.rows
@flags.model
def collocates(
    word: str, top: int, versus: str | None, vectors: Vectors, as_json: bool, **asked: Any
) -> None:
    """Show the words that go with WORD, by their place and the word that links them.

    WORD is any one query that `uses` takes.
    """
    from spembed.analysis.sketch import frame_of

    found = vectors.collocates(word, top, versus=versus, **asked)
    marks = _marks(vectors, word)
    if as_json:
        return print_json({"collocates": found} | marks, found)
    if not found:
        return say(f"The text has too few uses of {word!r} to show collocates.")
    if versus:
        rows = [
            (
                frame_of(word if c.score > (c.versus_score or 0) else versus, c.relation),
                c.form,
                f"{c.count:,}",
                f"{c.versus_count:,}",
                excerpt(c.example, c.form),
            )
            for c in found
        ]
        return print_table(["place", "collocate", word, versus, "example"], rows, right="23")
    rows = []
    for relation in dict.fromkeys(c.relation for c in found):
        for at, c in enumerate(c for c in found if c.relation == relation):
            frame = "" if at else frame_of(word, relation)
            rows.append(
                (frame, c.form, f"{c.count:,}", f"{c.score:.1f}", excerpt(c.example, c.form))
            )
    print_table(["place", "collocate", "count", "logDice", "example"], rows, right="23")


@flags.command()
@click.argument("word")
@click.argument("file", type=flags.PATH)
@flags.option("--format", help="The format: markdown or tei.", usual="tei for .xml, or markdown")
@flags.option("--senses", type=flags.PATH, metavar="FILE", help="Divide it by these saved senses.")
@flags.force
@flags.model
def entry(word: str, file: Path, vectors: Vectors, as_json: bool, **given: Any) -> None:
    """Write a dictionary entry for WORD to FILE, with its sources."""
    vectors.write_entry(word, file, **given)
    summary_aside(file)
    if as_json:
        return print_json({"file": str(file)})
    say(f"Wrote {file}. It quotes your text.")
