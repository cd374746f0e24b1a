"""Commands that change a workspace."""

from pathlib import Path
from typing import Any

import click

import spembed
from spembed.cli import options
from spembed.cli.output import print_json, print_table, say


@click.command("extract-patterns")
@click.argument("corpus", nargs=-1, required=True, type=options.PATH)
@click.option(
    "--threshold", default=0.15, show_default=True, help="The least symmetry of a pattern."
)
@options.reading
@options.keep_case
@options.resources
def extract_patterns(
    corpus: tuple[Path, ...], as_json: bool, keep_case: bool | None, **given: Any
) -> None:
    """Read CORPUS and discover its symmetric patterns.

    CORPUS is files, folders, or - for standard input. It replaces the workspace's corpus.
    """
    workspace = options.take_workspace(given)
    found = workspace.extract_patterns(corpus, keep_case=bool(keep_case), **given)
    if as_json:
        return print_json(found)
    say(f"{found.words:,} words, {found.vocabulary:,} of them distinct.\n")
    rows = [
        (p.pattern, p.role, f"{p.symmetry:.2f}", f"{p.count:,}", p.example) for p in found.patterns
    ]
    print_table(["pattern", "role", "symmetry", "count", "example"], rows, right="23")
    say(
        f"\nWrote {workspace.path / 'patterns.txt'}. Edit it if you like, then run `spembed build`."
    )


@click.command()
@click.argument("corpus", nargs=-1, required=True, type=options.PATH)
@options.reading
@options.keep_case
@options.resources
def add(corpus: tuple[Path, ...], as_json: bool, **given: Any) -> None:
    """Add CORPUS to the workspace's corpus, reading only the new text."""
    words = options.take_workspace(given).add(corpus, **given)
    if as_json:
        return print_json({"words": words})
    say(f"The corpus has {words:,} words. Run `spembed build` to use them.")


def _weights(
    context: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> dict[str, float]:
    weights = {}
    for value in values:
        relation, _, number = value.partition("=")
        try:
            weights[relation.strip()] = float(number)
        except ValueError:
            raise click.BadParameter(f"{value!r} is not RELATION=W, like is-a=2.") from None
    return weights


@click.command()
@click.argument("corpus", nargs=-1, type=options.PATH)
@click.option("--beta", type=float, help="How far to push antonyms apart.  [default: 10]")
@options.recipe
@click.option("--max-words", type=int, help="The most words to keep.  [default: by recipe]")
@click.option(
    "--neighbours", "--neighbors", "neighbours", type=int, help="n, the rows that smooth a row."
)
@click.option("--alpha", type=float, help="The weight of those rows.")
@click.option("--dim", type=int, help="Project to this many dense dimensions.")
@click.option("--topic-weight", type=float, help="More gives hybrid related words.  [default: 1]")
@click.option("--phrases", is_flag=True, help="Merge common word pairs and triples.")
@click.option("--terms", type=options.PATH, metavar="FILE", help="Multi-word terms, one to a line.")
@click.option(
    "--weight",
    "weights",
    multiple=True,
    callback=_weights,
    metavar="RELATION=W",
    help="Add a relation's evidence, or subtract it if W is negative.",
)
@click.option("--name", help="The model's name or folder.  [default: from recipe and beta]")
@click.option("--threshold", type=float, help="The least symmetry of a pattern.  [default: 0.15]")
@options.reading
@options.keep_case
@options.resources
def build(corpus: tuple[Path, ...], as_json: bool, **given: Any) -> None:
    """Build word vectors from CORPUS, or from the workspace's corpus."""
    vectors = options.take_workspace(given).build(corpus or None, **given)
    sizes = {"vocabulary": len(vectors), "dimensions": vectors.vector_size}
    if as_json:
        return print_json({"name": vectors.name, **sizes, "settings": vectors.settings})
    say(f"Built {vectors.name}: {len(vectors):,} words, {vectors.vector_size:,} dimensions.")


@click.command()
@click.option("--remove", metavar="NAME", help="Delete this model.")
@options.workdir
@options.as_json
def models(remove: str | None, workdir: Path | None, as_json: bool) -> None:
    """List the workspace's models and their settings."""
    workspace = spembed.Workspace(workdir)
    if remove is not None:
        workspace.remove(remove)
    found = workspace.models()
    if as_json:
        return print_json({"models": found})
    if not found:
        return say(
            f"There is no model in {workspace.path}. Run `spembed build CORPUS` to make one."
        )
    rows = [
        (
            m.name + " *" * m.latest,
            m.recipe,
            f"{m.vocabulary:,}",
            f"{m.dimensions:,}",
            _flags(m.settings),
        )
        for m in found
    ]
    print_table(["name", "recipe", "words", "dimensions", "settings"], rows, right="23")
    say("\n* built last")


def _flags(settings: dict[str, Any]) -> str:
    shown = ("beta", "min_count", "neighbours", "alpha", "dim", "topic_weight")
    flags = [
        f"--{name.replace('_', '-')} {settings[name]:g}"
        for name in shown
        if settings.get(name) is not None
    ]
    flags += [f"--weight {relation}={weight:g}" for relation, weight in settings["weights"].items()]
    return " ".join(
        flags + ["--no-lemmas"] * (not settings["lemmas"]) + ["--phrases"] * settings["phrases"]
    )
