"""`build`, `extract-patterns` and `add`: the commands that read a corpus."""

from pathlib import Path

import click

from spembed.cli import flags
from spembed.cli.output import print_json, print_table, say
from spembed.cli.precompile import compiling_aside
from spembed.options import BuildOptions, ReadOptions, RuntimeOptions
from spembed.text.formats.accounting import describe_input
from spembed.vectors import Vectors

_CONTRASTS_SHOWN = 25


@flags.command("extract-patterns")
@click.argument("corpus", nargs=-1, required=True, type=flags.PATH)
@flags.declared(ReadOptions)
@flags.resources
@flags.rows
@flags.gathered(runtime=RuntimeOptions, options=ReadOptions)
def extract_patterns(
    corpus: tuple[Path, ...], runtime: RuntimeOptions, options: ReadOptions, as_json: bool
) -> None:
    """Read CORPUS and discover its symmetric patterns.

    CORPUS is files, folders, or - for standard input. It replaces the workspace's corpus.
    """
    from spembed.embedding import corpus as corpora

    with compiling_aside(BuildOptions().recipe, runtime):
        found = corpora.extract_patterns(runtime, corpus, options)
    if as_json:
        return print_json(found, [*found.patterns, *found.contrast])
    say(f"{found.words:,} words, {found.vocabulary:,} of them distinct.")
    say(f"{describe_input(found.input)}\n")
    rows = [
        (p.pattern, p.role, f"{p.symmetry:.2f}", f"{p.count:,}", p.example)
        for p in (*found.patterns, *found.contrast[:_CONTRASTS_SHOWN])
    ]
    print_table(["pattern", "role", "symmetry", "count", "example"], rows, right="23")
    if (more := len(found.contrast) - _CONTRASTS_SHOWN) > 0:
        say(f"… and {more} rarer contrast patterns, which --json lists.")
    if found.negating_prefixes:
        say(f"Negating prefixes: {', '.join(found.negating_prefixes)}")
    say(f"\nWrote {runtime.path / 'patterns.txt'}. Edit it if you like, then run `spembed build`.")


@flags.command()
@click.argument("corpus", nargs=-1, required=True, type=flags.PATH)
@flags.reading
@flags.declared(ReadOptions, "metadata", "keep_case")
@flags.resources
@flags.gathered(runtime=RuntimeOptions, options=ReadOptions)
def add(
    corpus: tuple[Path, ...], runtime: RuntimeOptions, options: ReadOptions, as_json: bool
) -> None:
    """Add CORPUS to the workspace's corpus, reading only the new text."""
    from spembed.embedding import corpus as corpora

    words, account = corpora.add(runtime, corpus, options)
    if as_json:
        return print_json({"words": words, "input": account.summary})
    say(describe_input(account.summary))
    say(f"The corpus has {words:,} words. Run `spembed build` to use them.")


@flags.command()
@click.argument("corpus", nargs=-1, type=flags.PATH)
@flags.declared(BuildOptions)
@flags.declared(ReadOptions)
@flags.resources
@flags.device
@flags.gathered(runtime=RuntimeOptions, options=ReadOptions, choices=BuildOptions)
def build(
    corpus: tuple[Path, ...],
    runtime: RuntimeOptions,
    options: ReadOptions,
    choices: BuildOptions,
    as_json: bool,
) -> None:
    """Build word vectors from CORPUS, or from the workspace's corpus.

    CORPUS is files, folders, or - for standard input. It replaces the workspace's corpus.
    """
    with compiling_aside(choices.recipe, runtime):  # The recipes tokenise patterns as they load.
        from spembed.embedding.pipeline import build_model
        from spembed.embedding.recipes import recipe_for

        recipe = recipe_for(choices, options.encoding)
        model, account = build_model(runtime, corpus or None, options, recipe, choices)
    vectors = Vectors(model)
    if as_json:
        sizes = {"vocabulary": len(vectors), "dimensions": vectors.vector_size}
        settings = {"settings": vectors.settings, "input": account.summary, "moved": vectors.moved}
        return print_json({"name": vectors.name, **sizes, **settings})
    say(describe_input(account.summary))
    say(f"Built {vectors.name}: {len(vectors):,} words, {vectors.vector_size:,} dimensions.")
