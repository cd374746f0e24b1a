"""`embed` and `find`: the commands for whole texts."""

from pathlib import Path
from typing import Any

import click

from spembed.cli import flags
from spembed.cli.output import print_json, say
from spembed.cli.quoting import source
from spembed.options import ReadOptions, RuntimeOptions
from spembed.vectors import Vectors


@flags.command()
@click.argument("corpus", nargs=-1, required=True, type=flags.PATH)
@click.argument("file", type=flags.PATH)
@flags.option("--dim", type=int, help="Give at most this many dimensions.", usual="512")
@flags.declared(ReadOptions, "encoding", "field", "unwrap")
@flags.declared(RuntimeOptions, "jobs")
@flags.force
@flags.model
def embed(
    corpus: tuple[Path, ...], file: Path, vectors: Vectors, as_json: bool, **given: Any
) -> None:
    """Write a vector for each document of CORPUS to FILE, a .npy or .parquet file.

    A document is a record or a file. One plain file has a document on each line.
    """
    done = vectors.embed(corpus, file, **given)
    if as_json:
        return print_json(done)
    empty = f" {done.empty:,} had no words, and are zeros." * bool(done.empty)
    say(f"Wrote {done.documents:,} vectors of {done.dimensions:,} dimensions to {file}.{empty}")


@flags.command()
@click.argument("text")
@flags.top(10, "sentences")
@flags.where
@flags.rows
@flags.model
def find(text: str, top: int, where: tuple[str, ...], vectors: Vectors, as_json: bool) -> None:
    """Show the corpus's sentences that are nearest in meaning to TEXT."""
    found = vectors.find(text, top, where=where)
    if as_json:
        return print_json({"matches": found}, found)
    for one in found:
        say(f"{one.score:6.3f}  {' '.join(one.text.split())}  ({source(one.file, one.line)})")
    if not found:
        say("Those documents have no sentence.")
