"""The `senses` commands."""

from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import click

import spembed
from spembed.cli import flags
from spembed.cli.output import print_json, print_table, say, summary_aside
from spembed.model.queries import model_of
from spembed.options import ReadOptions, RuntimeOptions
from spembed.senses.options import SenseOptions

inducing = flags.group(
    flags.option(
        "--model",
        help="A language model's hub name or folder, or for the recipe mixture a spembed model.",
        usual="by language",
    ),
    flags.declared(SenseOptions),
    flags.device,
    flags.force,
    flags.workdir,
    flags.as_json,
)


@click.group()
def senses() -> None:
    """Split a word's uses into senses."""


@senses.command(cls=flags.Subcommand)
@click.argument("word")
@click.argument("corpus", nargs=-1, type=flags.PATH)
@flags.option("--sample", default=300, help="Cluster at most this many uses.")
@flags.option(
    "--assignments", type=flags.PATH, metavar="FILE", help="Write every use's senses as JSONL."
)
@flags.option(
    "--save", type=flags.PATH, metavar="FILE", help="Save the senses for `senses assign`."
)
@flags.where
@flags.option("--by", metavar="FIELD", help="Give the senses' shares by a field, such as year/10.")
@flags.plot
@flags.reading
@inducing
@flags.rows
def induce(
    word: str,
    corpus: tuple[Path, ...],
    save: Path | None,
    plot: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Find the senses of WORD in CORPUS, or in the workspace's corpus."""
    from spembed.storage.gate import Output

    names = "sample", "assignments", "encoding", "field", "unwrap", "tokenized", "force"
    call = {name: given.pop(name) for name in (*names, "where", "by")}
    by, picture = call["by"], flags.picture(plot, call["force"])
    if picture and not by:
        raise click.UsageError("--plot draws the senses' shares by group. Give --by FIELD too.")
    if save:
        Output(save, "senses", call["force"])
    found = spembed.SenseInducer(**given).induce(word, corpus or None, **call)
    if save:
        found.save(save, force=call["force"])
    summary_aside(save, call["assignments"])
    shares = [
        {"sense": f"{number}. {sense.label}", **group}
        for number, sense in enumerate(found.senses)
        for group in sense.groups
    ]
    if picture and shares:
        from spembed.analysis import plots

        points = [plots.Point(g["sense"], [g["value"]], g["share"], g["interval"]) for g in shares]
        plots.plot(points, (g["value"] for g in shares), by, f"share of {word}", picture)
    if as_json:
        answer = {"word": found.word, "uses": found.uses, "senses": found.senses}
        return print_json(answer, shares if by else found.senses)
    sampled = f"{len(found.assignments):,} of {found.uses:,} use(s)"
    say(f"{found.word}: {len(found.senses)} sense(s) in {sampled}")
    _print_senses(found)
    if by:
        say()
        rows = [
            [
                groups[0]["value"],
                groups[0]["uses"],
                *("{:.0%} ({:.0%} to {:.0%})".format(g["share"], *g["interval"]) for g in groups),
            ]
            for groups in zip(*(sense.groups for sense in found.senses), strict=True)
        ]
        print_table([by, "uses", *(f"sense {n}" for n in range(len(found.senses)))], rows, "1")


def _print_senses(found: "spembed.SenseInventory") -> None:
    for number, sense in enumerate(found.senses):
        words = ", ".join(sense.substitutes)
        label = f"{sense.name} ({words})" if sense.name and words else words or sense.label
        say(f"\n{number}. {sense.share:.0%}  {label}")
        if sense.collocates and sense.collocates != sense.substitutes:
            say(f"    Used with: {', '.join(sense.collocates)}")
        for example, source in zip_longest(sense.examples, sense.sources):
            place = f"  ({Path(source['file']).name}:{source['line']})" if source else ""
            say(f"    {example}{place}")


@senses.command(cls=flags.Subcommand)
@click.argument("saved", metavar="SENSES", type=flags.PATH)
@flags.option("--rename", metavar="SENSE", help="Name this sense, given by its number or name.")
@flags.option("--merge", metavar="A,B", help="Make one sense of these.")
@flags.option("--split", metavar="SENSE", help="Split off this sense's uses that hold the --words.")
@flags.option("--words", metavar="A,B", help="The words or phrases for --split. `word*` may go on.")
@flags.option("--as", "name", metavar="NAME", help="The name of the sense that results.")
@flags.workdir
@flags.as_json
@flags.rows
def edit(
    saved: Path,
    rename: str | None,
    merge: str | None,
    split: str | None,
    words: str | None,
    name: str | None,
    workdir: Path | None,
    as_json: bool,
) -> None:
    """Name, merge or split the SENSES that `induce --save` wrote, and show them."""
    from spembed.analysis.indexed_text import IndexedText
    from spembed.senses.inventory import edit_file

    actions = sum(one is not None for one in (rename, merge, split))
    if actions > 1 or (name and not actions) or bool(words) != (split is not None):
        raise click.UsageError("Give one of --rename, --merge, and --split with --words.")

    def change(senses: "spembed.SenseInventory") -> None:
        if rename is not None:
            senses.name(rename, name or "")
        elif merge is not None:
            senses.merge(merge.split(","), name)
        elif split is not None:
            senses.split(split, (words or "").split(","), name)

    text = None
    with suppress(spembed.SpembedError):  # Without the text, a new sense just has no examples yet.
        text = IndexedText(model_of(spembed.Workspace(workdir).load())) if words else None
    found = edit_file(saved, change, text) if actions else spembed.load_senses(saved)
    if as_json:
        return print_json(
            {"word": found.word, "uses": found.uses, "senses": found.senses}, found.senses
        )
    say(f"{found.word}: {len(found.senses)} sense(s)")
    _print_senses(found)


@senses.command(cls=flags.Subcommand)
@click.argument("saved", metavar="SENSES", type=flags.PATH)
@click.argument("corpus", nargs=-1, required=True, type=flags.PATH)
@flags.option(
    "--assignments",
    type=flags.PATH,
    metavar="FILE",
    help="Write the assignments to this file, as JSONL.",
)
@flags.reading
@flags.device
@flags.force
@flags.workdir
@flags.as_json
@flags.rows
@flags.gathered(runtime=RuntimeOptions, options=ReadOptions)
def assign(
    saved: Path,
    corpus: tuple[Path, ...],
    assignments: Path | None,
    force: bool,
    runtime: RuntimeOptions,
    options: ReadOptions,
    as_json: bool,
) -> None:
    """Assign each use in CORPUS to the SENSES that `induce --save` wrote."""
    import numpy as np

    from spembed.senses.finding import uses_in
    from spembed.senses.inducer import write_assignments
    from spembed.senses.inventory import assign_uses
    from spembed.storage.gate import Output

    found = spembed.load_senses(saved, cache=runtime.path, device=runtime.device)
    options = replace(options, language=options.language or found.language)
    with uses_in(found.word, corpus, runtime, options) as uses:
        placed = assign_uses(found, uses.fetch(np.arange(len(uses))))
        if assignments:
            write_assignments(placed, Output(assignments, "uses", force))
        summary_aside(assignments)
        if as_json:
            listed = list(placed)
            return print_json({"uses": len(uses), "assignments": listed}, listed)
        senses = found.senses
        for one in placed:
            label = senses[one.sense].name or ", ".join(senses[one.sense].substitutes[:3])
            say(f"{one.sense} ({label})\t{one.weights[one.sense]:.2f}\t{one.sentence}")


@senses.command(cls=flags.Subcommand)
@click.argument("xml", type=flags.PATH)
@flags.option("--key", required=True, type=flags.PATH, metavar="OUT", help="The key file to write.")
@flags.declared(ReadOptions, "language")
@flags.encoding
@inducing
def semeval(
    xml: Path, key: Path, encoding: str | None, force: bool, as_json: bool, **given: Any
) -> None:
    """Answer SemEval-2013 task 13, whose contexts are in XML."""
    instances = spembed.SenseInducer(**given).semeval(xml, key, encoding=encoding, force=force)
    summary_aside(key)
    if as_json:
        return print_json({"instances": instances})
    say(f"Wrote the senses of {instances:,} instances to {key}.")


@senses.command(cls=flags.Subcommand)
@click.argument("gold", type=flags.PATH)
@click.argument("key", type=flags.PATH)
@flags.encoding
@flags.as_json
def score(gold: Path, key: Path, encoding: str | None, as_json: bool) -> None:
    """Score KEY against GOLD by fuzzy NMI and fuzzy B-cubed."""
    scores = spembed.score_senses(gold, key, encoding=encoding)
    if as_json:
        return print_json(scores)
    say(f"FNMI {scores.fnmi:.4f}  FBC {scores.fbc:.4f}  AVG {scores.avg:.4f}")
