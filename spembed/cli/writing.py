"""Commands that write a model out for other tools."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

import spembed
from spembed.cli import flags
from spembed.cli.output import print_json, say, summary_aside

_CHANGES_SHOWN = 30


@flags.command()
@click.argument("file", type=flags.PATH)
@click.option(
    "--format",
    help="word2vec, word2vec-binary, glove, spacy, projector or scipy.  "
    "[default: word2vec, or by the suffix .bin or .npz]",
)
@click.option("--dim", type=int, help="Project to this many dimensions.  [default: 300 if sparse]")
@flags.force
@flags.model
def export(
    file: Path,
    format: str | None,
    dim: int | None,
    force: bool,
    name: str | None,
    workdir: Path | None,
    as_json: bool,
) -> None:
    """Write the vectors to FILE."""
    words, dimensions = (
        spembed.Workspace(workdir).load(name).export(file, format, dim=dim, force=force)
    )
    summary_aside(file)
    if as_json:
        return print_json({"words": words, "dimensions": dimensions})
    say(f"Wrote {words:,} words in {dimensions:,} dimensions to {file}.")


def _print_changes(verb: str, entries: "list[tuple[str, spembed.Entry]]") -> None:
    listed = "; ".join(f"{word} → {entry.word}" for word, entry in entries[:_CHANGES_SHOWN])
    more = "; … (--json lists all)" * (len(entries) > _CHANGES_SHOWN)
    say(f"{verb} {len(entries):,} since the last run{': ' * bool(entries)}{listed}{more}.")


@flags.command()
@click.argument("file", type=flags.PATH)
@click.option(
    "--format",
    help="solr, elasticsearch, opensearch, querqy, tsv or json.  [default: by the suffix, or solr]",
)
@click.option("--words", type=flags.PATH, metavar="FILE", help="Only these words, one to a line.")
@click.option(
    "--kinds",
    metavar="A,B",
    help="abbreviation, spelling, synonym, derivation, related.  [default: the first three]",
)
@click.option(
    "--confidence", type=float, help="Let in unconfirmed entries too, from this confidence on."
)
@click.option("--threshold", type=float, help="The least cosine.")
@flags.top(5)
@click.option("--mutual", is_flag=True, help="Keep only words that list each other.")
@click.option("--search", is_flag=True, help="Write weighted expansions for queries.")
@click.option("--review", type=flags.PATH, metavar="FILE", help="A table of your decisions.")
@flags.encoding
@flags.machine
@flags.force
@flags.model
def thesaurus(
    file: Path,
    format: str | None,
    words: Path | None,
    top: int,
    force: bool,
    name: str | None,
    workdir: Path | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Write abbreviations, spellings and confirmed synonyms to FILE."""
    from spembed.storage.gate import Output
    from spembed.storage.tables import read_word_list
    from spembed.thesaurus.writers import thesaurus_format

    format = thesaurus_format(Output(file, "thesaurus", force), format)
    if given["review"] and given["review"].resolve() == file.resolve():
        raise click.UsageError(f"Writing {file} would replace the review. Give two names.")
    listed = None if words is None else read_word_list(words, "word list", given["encoding"])
    vectors = spembed.Workspace(workdir).load(name)
    found = vectors.thesaurus(listed, topn=top, previous=file, **given)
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


@flags.command()
@click.argument("file", type=flags.PATH)
@click.option(
    "--words", default=3000, show_default=True, help="How many common words can be searched."
)
@flags.force
@flags.model
def report(
    file: Path, words: int, force: bool, name: str | None, workdir: Path | None, as_json: bool
) -> None:
    """Write one self-contained HTML page about the model to FILE."""
    searchable = spembed.write_report(
        spembed.Workspace(workdir).load(name), file, words=words, force=force
    )
    summary_aside(file)
    if as_json:
        return print_json({"file": str(file), "words": searchable})
    say(f"Wrote {file}. Open it in a browser.")


@flags.command()
@click.argument("folder", type=flags.PATH)
@click.option(
    "--text/--no-text", default=False, help="Put the whole corpus in, for `explain` to quote."
)
@flags.force
@flags.model
def save(
    folder: Path, text: bool, force: bool, name: str | None, workdir: Path | None, as_json: bool
) -> None:
    """Copy a model to FOLDER. It holds no sentence, unless you give --text."""
    spembed.Workspace(workdir).load(name).save(folder, text=text, force=force)
    size = sum(file.stat().st_size for file in folder.glob("data-*/*"))
    if as_json:
        return print_json({"folder": str(folder), "bytes": size})
    say(f"Saved {size / 1e6:,.1f} MB in {folder}. Use it with --name {folder}/.")
