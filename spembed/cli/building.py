"""Commands that change a workspace."""

from pathlib import Path
from typing import Any

import click

import spembed
from spembed.cli import flags
from spembed.cli.compiling import compiling_aside
from spembed.cli.output import print_json, print_table, say, summary_aside
from spembed.options import BuildOptions, ReadOptions, RuntimeOptions, flag
from spembed.text.formats.accounting import describe_input

_CONTRASTS_SHOWN = 25


@flags.command("extract-patterns")
@click.argument("corpus", nargs=-1, required=True, type=flags.PATH)
@click.option(
    "--threshold", default=0.15, show_default=True, help="The least symmetry of a pattern."
)
@flags.reading
@flags.metadata
@flags.keep_case
@flags.resources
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
        return print_json(found)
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
@flags.metadata
@flags.keep_case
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
@click.argument("file", type=flags.PATH, required=False)
@click.option("--top", type=int, help="How many terms at most.  [default: 50, or 2000 for a FILE]")
@flags.force
@flags.resources
@flags.gathered(runtime=RuntimeOptions)
def terms(
    file: Path | None, top: int | None, force: bool, runtime: RuntimeOptions, as_json: bool
) -> None:
    """List the corpus's terms of two to five words, best first.

    FILE is a table to edit and give to `build --terms`.
    """
    from spembed.embedding.terms import list_terms, table_of
    from spembed.storage.gate import Output

    output = file and Output(file, "table of terms", force)
    if output:
        output.check_suffix(output.path.suffix, (".csv", ".tsv"), "Name it .tsv or .csv.")
    found = list_terms(runtime, (2000 if file or as_json else 50) if top is None else top)
    if output:
        output.write_text(table_of(found, is_csv=output.path.suffix.lower() == ".csv"))
        summary_aside(file)
    if as_json:
        return print_json({"terms": found})
    if not found:
        return say("The text is too small to show terms: each must occur five times.")
    if file:
        return say(
            f"Wrote {len(found):,} terms to {file}. Edit it, and give it to `build --terms`."
        )
    rows = [(one.term, f"{one.count:,}", f"{one.score:.2f}") for one in found]
    print_table(["term", "count", "score"], rows, right="12")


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


@flags.command()
@click.argument("corpus", nargs=-1, type=flags.PATH)
@click.option(
    "--pretrained",
    is_flag=True,
    help="Use the best prior and judge for the language. It downloads them.",
)
@click.option("--beta", type=float, help="How far to push antonyms apart.  [default: 10]")
@flags.recipe
@click.option("--max-words", type=int, help="The most words to keep.  [default: by recipe]")
@click.option(
    "--neighbours", "--neighbors", "neighbours", type=int, help="n, the rows that smooth a row."
)
@click.option("--alpha", type=float, help="The weight of those rows.")
@click.option("--dim", type=int, help="Project to this many dense dimensions.")
@click.option("--topic-weight", type=float, help="More gives hybrid related words.  [default: 1.5]")
@click.option(
    "--prior",
    multiple=True,
    metavar="SOURCE",
    help="Add general knowledge to hybrid: a vector file, a model's folder, or an encoder's hub "
    "name or folder. May be repeated.",
)
@click.option("--prior-weight", type=float, help="Its weight.  [default: by corpus size]")
@click.option("--judge", metavar="MODEL", help="An entailment model that reads pairs of words.")
@flags.device
@click.option("--phrases", is_flag=True, help="Merge common word pairs and triples.")
@click.option("--terms", metavar="FILE|auto", help="Terms of several words: a list, or the text's.")
@click.option(
    "--weight",
    "weights",
    multiple=True,
    callback=_weights,
    metavar="RELATION=W",
    help="Add a relation's evidence, or subtract it if W is negative.",
)
@click.option(
    "--lemma-table",
    type=flags.PATH,
    metavar="FILE",
    help="Forms and their headwords, which overrule spembed's.",
)
@click.option(
    "--keep-identifiers", is_flag=True, help="Give vectors to addresses, URLs and long codes too."
)
@click.option("--name", help="The model's name or folder.  [default: from recipe and beta]")
@click.option("--align-to", metavar="MODEL", help="Rotate the vectors onto this model's.")
@click.option("--threshold", type=float, help="The least symmetry of a pattern.  [default: 0.15]")
@flags.reading
@flags.metadata
@flags.keep_case
@flags.resources
@flags.force
@flags.gathered(runtime=RuntimeOptions, options=ReadOptions, choices=BuildOptions)
def build(
    corpus: tuple[Path, ...],
    runtime: RuntimeOptions,
    options: ReadOptions,
    choices: BuildOptions,
    name: str | None,
    align_to: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Build word vectors from CORPUS, or from the workspace's corpus."""
    with compiling_aside(choices.recipe, runtime):  # The recipes tokenise patterns as they load.
        from spembed.embedding.pipeline import build_model
        from spembed.embedding.recipes import recipe_for
        from spembed.vectors import Vectors

        recipe = recipe_for(choices, options.encoding)
        model, account = build_model(
            runtime, corpus or None, options, recipe, name, force=force, align_to=align_to
        )
    vectors = Vectors(model)
    if as_json:
        sizes = {"vocabulary": len(vectors), "dimensions": vectors.vector_size}
        settings = {"settings": vectors.settings, "input": account.summary, "moved": vectors.moved}
        return print_json({"name": vectors.name, **sizes, **settings})
    say(describe_input(account.summary))
    say(f"Built {vectors.name}: {len(vectors):,} words, {vectors.vector_size:,} dimensions.")


@flags.command()
@click.option("--remove", metavar="NAME", help="Delete this model.")
@flags.workdir
@flags.as_json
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
            _as_flags(m.settings),
        )
        for m in found
    ]
    print_table(["name", "recipe", "words", "dimensions", "settings"], rows, right="23")
    say("\n* built last")


@flags.command()
@click.option("--free", is_flag=True, help="Delete what the next build can make again.")
@click.option("--remove", metavar="NAME", help="Delete this kept text for good.")
@flags.workdir
@flags.as_json
def disk(free: bool, remove: str | None, workdir: Path | None, as_json: bool) -> None:
    """Show what takes the workspace's room."""
    from spembed.model import disk as room

    path = RuntimeOptions(workdir).path
    freed, found = room.delete(path, free=free, name=remove), room.holdings(path)
    if as_json:
        return print_json({"holdings": found, "freed": freed})
    rows = [
        (one.name, f"{one.bytes / 1e6:,.1f}", "yes" * one.rebuildable, one.note) for one in found
    ]
    print_table(["what", "MB", "can be rebuilt", "note"], rows, right="1")
    spare = sum(one.bytes for one in found if one.rebuildable)
    say(
        f"\nFreed {freed / 1e6:,.1f} MB."
        if free or remove
        else f"\n--free would free {spare / 1e6:,.1f} MB."
    )


def _as_flags(settings: dict[str, Any]) -> str:
    shown = (
        "beta",
        "min_count",
        "max_words",
        "neighbours",
        "alpha",
        "dim",
        "topic_weight",
        "prior_weight",
    )
    words = [f"{flag(name)} {settings[name]:g}" for name in shown if settings[name] is not None]
    words += [f"--prior {source}" for source in settings["prior"]]
    words += [f"--judge {settings['judge']}"] * bool(settings["judge"])
    words += [f"--weight {relation}={weight:g}" for relation, weight in settings["weights"].items()]
    words += [f"--language {settings['language']}", *["--no-lemmas"] * (not settings["lemmas"])]
    switches = "phrases", "keep_case", "keep_identifiers", "terms"
    words += [flag(name) for name in switches if settings.get(name)]
    return " ".join(words)
