"""`models`, `save` and `disk`: the commands that keep house."""

from pathlib import Path
from typing import Any

import click

import spembed
from spembed.cli import flags
from spembed.cli.output import print_json, print_table, say
from spembed.options import RuntimeOptions
from spembed.spelling import flag
from spembed.vectors import Vectors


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


@flags.command()
@flags.option("--remove", metavar="NAME", help="Delete this model.")
@flags.workdir
@flags.as_json
@flags.rows
def models(remove: str | None, workdir: Path | None, as_json: bool) -> None:
    """List the workspace's models and their settings."""
    workspace = spembed.Workspace(workdir)
    if remove is not None:
        workspace.remove(remove)
    found = workspace.models()
    if as_json:
        return print_json({"models": found}, found)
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
@click.argument("folder", type=flags.PATH)
@flags.option(
    "--text/--no-text",
    default=False,
    help="Put the whole corpus in, for `explain` and `uses` to quote.",
)
@flags.force
@flags.model
def save(folder: Path, text: bool, force: bool, vectors: Vectors, as_json: bool) -> None:
    """Copy a model to FOLDER. It holds no sentence, unless you give --text."""
    vectors.save(folder, text=text, force=force)
    size = sum(file.stat().st_size for file in folder.glob("data-*/*"))
    if as_json:
        return print_json({"folder": str(folder), "bytes": size})
    say(f"Saved {size / 1e6:,.1f} MB in {folder}. Use it with --name {folder}/.")


@flags.command()
@flags.option("--free", is_flag=True, help="Delete what the next build can make again.")
@flags.option("--remove", metavar="NAME", help="Delete this kept text for good.")
@flags.workdir
@flags.as_json
@flags.rows
def disk(free: bool, remove: str | None, workdir: Path | None, as_json: bool) -> None:
    """Show what takes the workspace's room."""
    from spembed.model import disk as room

    path = RuntimeOptions(workdir).path
    freed, found = room.delete(path, free=free, name=remove), room.holdings(path)
    if as_json:
        return print_json({"holdings": found, "freed": freed}, found)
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
