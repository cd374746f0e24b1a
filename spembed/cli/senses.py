"""The `senses` commands."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import spembed
from spembed.cli import flags
from spembed.cli.output import print_json, print_table, say, summary_aside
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
@flags.by
@flags.reading
@inducing
def induce(
    word: str, corpus: tuple[Path, ...], save: Path | None, as_json: bool, **given: Any
) -> None:
    """Find the senses of WORD in CORPUS, or in the workspace's corpus."""
    names = "sample", "assignments", "encoding", "field", "unwrap", "tokenized", "force"
    call = {name: given.pop(name) for name in (*names, "where", "by")}
    found = spembed.SenseInducer(**given).induce(word, corpus or None, **call)
    if save:
        found.save(save, force=call["force"])
    summary_aside(save, call["assignments"])
    if as_json:
        return print_json({"word": found.word, "uses": found.uses, "senses": found.senses})
    sampled = f"{len(found.assignments):,} of {found.uses:,} use(s)"
    say(f"{found.word}: {len(found.senses)} sense(s) in {sampled}")
    for number, sense in enumerate(found.senses):
        say(f"\n{number}. {sense.share:.0%}  {', '.join(sense.substitutes)}")
        if sense.collocates and sense.collocates != sense.substitutes:
            say(f"    Used with: {', '.join(sense.collocates)}")
        for example, source in zip(sense.examples, sense.sources, strict=True):
            say(f"    {example}  ({Path(source['file']).name}:{source['line']})")
    if call["by"]:
        say()
        rows = [
            [
                groups[0]["value"],
                groups[0]["uses"],
                *("{:.0%} ({:.0%} to {:.0%})".format(g["share"], *g["interval"]) for g in groups),
            ]
            for groups in zip(*(sense.groups for sense in found.senses), strict=True)
        ]
        print_table(
            [call["by"], "uses", *(f"sense {n}" for n in range(len(found.senses)))], rows, "1"
        )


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
            return print_json({"uses": len(uses), "assignments": list(placed)})
        for one in placed:
            label = ", ".join(found.senses[one.sense].substitutes[:3])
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
