"""The command `thesaurus`."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

import spembed
from spembed.cli import flags
from spembed.cli.output import print_json, say, summary_aside
from spembed.options import RuntimeOptions
from spembed.thesaurus.entries import ThesaurusOptions
from spembed.vectors import Vectors

_CHANGES_SHOWN = 30


def _print_changes(verb: str, entries: "list[tuple[str, spembed.Entry]]") -> None:
    listed = "; ".join(f"{word} → {entry.word}" for word, entry in entries[:_CHANGES_SHOWN])
    more = "; … (--json lists all)" * (len(entries) > _CHANGES_SHOWN)
    say(f"{verb} {len(entries):,} since the last run{': ' * bool(entries)}{listed}{more}.")


@flags.command()
@click.argument("file", type=flags.PATH)
@flags.option(
    "--format",
    help="The format: solr, elasticsearch, opensearch, querqy, tsv or json.",
    usual="by the suffix, or solr",
)
@flags.query_log
@flags.declared(ThesaurusOptions)
@flags.option(
    "--review",
    type=flags.PATH,
    metavar="FILE",
    help="Obey and update this table of your decisions.",
)
@flags.encoding
@flags.declared(RuntimeOptions, "jobs", "memory")
@flags.force
@flags.model
def thesaurus(
    file: Path,
    format: str | None,
    words: Path | None,
    force: bool,
    vectors: Vectors,
    as_json: bool,
    **given: Any,
) -> None:
    """Write abbreviations, spellings and confirmed synonyms to FILE."""
    from spembed.storage.gate import Output
    from spembed.thesaurus.query_log import read_query_log
    from spembed.thesaurus.writers import thesaurus_format

    format = thesaurus_format(Output(file, "thesaurus", force), format)
    if given["review"] and given["review"].resolve() == file.resolve():
        raise click.UsageError(f"Writing {file} would replace the review. Give two names.")
    listed = None if words is None else read_query_log(words, given["encoding"])
    found = vectors.thesaurus(listed, previous=file, **given)
    files = spembed.write_thesaurus(found, file, format, force=force)
    summary_aside(file)
    kinds = Counter(entry.kind for entries in found.values() for entry in entries)
    waiting = len({frozenset([w, e.word]) for w, entries in found.waiting.items() for e in entries})
    if as_json:
        sizes = {"words": len(found), "synonyms": kinds.total(), "kinds": kinds}
        changed = {
            name: [{"word": w, "entry": e.word, "kind": e.kind} for w, e in getattr(found, name)]
            for name in ("added", "removed")
        }
        return print_json(sizes | changed | {"waiting": waiting, "files": list(map(str, files))})
    parts = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
    say(f"Wrote {kinds.total():,} entries for {len(found):,} words to {file}.")
    if found:
        say(f"By kind: {parts}.")
    if found.removed or len(found.added) < kinds.total():
        _print_changes("Added", found.added)
        _print_changes("Removed", found.removed)
    if waiting:
        review = given["review"]
        way = (
            f"accept them in {review}"
            if review
            else "list them with --review review.tsv and accept them there"
        )
        judge = (
            ""
            if vectors.settings.get("judge")
            else ", or build with --pretrained for a judge to read them"
        )
        say(f"{waiting:,} likely pairs of synonyms wait to be confirmed: {way}{judge}.")
    elif not found:
        say("For unconfirmed entries, give --kinds related or a low --confidence.")
