"""Commands that write a model out for other tools."""

from pathlib import Path
from typing import Any

import click

import spembed
from spembed.cli import flags
from spembed.cli.output import print_json, say, summary_aside


@flags.command()
@click.argument("file", type=flags.PATH)
@click.option(
    "--format",
    help="word2vec, word2vec-binary, glove, spacy, projector or scipy.  "
    "[default: word2vec, or by the suffix .bin or .npz]",
)
@click.option("--dim", type=int, help="Project to this many dimensions.  [default: 300 if sparse]")
@flags.model
def export(
    file: Path,
    format: str | None,
    dim: int | None,
    name: str | None,
    workdir: Path | None,
    as_json: bool,
) -> None:
    """Write the vectors to FILE."""
    words, dimensions = spembed.Workspace(workdir).load(name).export(file, format, dim=dim)
    summary_aside(file)
    if as_json:
        return print_json({"words": words, "dimensions": dimensions})
    say(f"Wrote {words:,} words in {dimensions:,} dimensions to {file}.")


@flags.command()
@click.argument("file", type=flags.PATH)
@click.option(
    "--format", help="solr, elasticsearch, tsv or json.  [default: by the suffix, else solr]"
)
@click.option("--words", type=flags.PATH, metavar="FILE", help="Only these words, one to a line.")
@click.option("--threshold", type=float, help="The least score.  [default: by the kind of model]")
@flags.top(5)
@click.option("--mutual", is_flag=True, help="Keep only words that list each other.")
@flags.encoding
@flags.model
def thesaurus(
    file: Path,
    format: str | None,
    words: Path | None,
    top: int,
    encoding: str | None,
    name: str | None,
    workdir: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Write synonyms to FILE, with opposites left out."""
    from spembed.files.tables import read_word_list
    from spembed.tools.thesaurus import thesaurus_format

    format = thesaurus_format(file, format)
    listed = None if words is None else read_word_list(words, "word list", encoding)
    found = spembed.Workspace(workdir).load(name).thesaurus(listed, topn=top, **given)
    spembed.write_thesaurus(found, file, format)
    summary_aside(file)
    synonyms = sum(map(len, found.values()))
    if as_json:
        return print_json({"words": len(found), "synonyms": synonyms})
    say(f"Wrote {synonyms:,} synonyms of {len(found):,} words to {file}.")
    if not found:
        say("A lower --threshold gives more.")


@flags.command()
@click.argument("file", type=flags.PATH)
@click.option(
    "--words", default=3000, show_default=True, help="How many common words can be searched."
)
@flags.model
def report(file: Path, words: int, name: str | None, workdir: Path | None, as_json: bool) -> None:
    """Write one self-contained HTML page about the model to FILE."""
    searchable = spembed.write_report(spembed.Workspace(workdir).load(name), file, words=words)
    summary_aside(file)
    if as_json:
        return print_json({"file": str(file), "words": searchable})
    say(f"Wrote {file}. Open it in a browser.")
