"""The commands `export` and `report`."""

from pathlib import Path

import click

import spembed
from spembed.cli import flags
from spembed.cli.output import print_json, say, summary_aside
from spembed.exporting import FORMATS
from spembed.vectors import Vectors


@flags.command()
@click.argument("file", type=flags.PATH)
@flags.option(
    "--format",
    help=f"The format: {', '.join(FORMATS)}.",
    usual="word2vec, or by the suffix .bin or .npz",
)
@flags.option(
    "--dim",
    type=int,
    help="Project to this many dimensions.",
    usual="all, or 300 for a sparse model",
)
@flags.option("--headwords", is_flag=True, help="Write no key for an inflected form.")
@flags.force
@flags.model
def export(
    file: Path,
    format: str | None,
    dim: int | None,
    headwords: bool,
    force: bool,
    vectors: Vectors,
    as_json: bool,
) -> None:
    """Write the vectors to FILE, for other tools to read."""
    words, dimensions = vectors.export(file, format, dim=dim, headwords=headwords, force=force)
    summary_aside(file)
    if as_json:
        return print_json({"words": words, "dimensions": dimensions})
    say(f"Wrote {words:,} words in {dimensions:,} dimensions to {file}.")


@flags.command()
@click.argument("file", type=flags.PATH)
@flags.option("--words", default=3000, help="Let so many of the commonest words be searched.")
@flags.force
@flags.model
def report(file: Path, words: int, force: bool, vectors: Vectors, as_json: bool) -> None:
    """Write one self-contained HTML page about the model to FILE."""
    searchable = spembed.write_report(vectors, file, words=words, force=force)
    summary_aside(file)
    if as_json:
        return print_json({"file": str(file), "words": searchable})
    say(f"Wrote {file}. Open it in a browser.")
