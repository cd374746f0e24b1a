"""The command `terms`."""

from pathlib import Path

import click

from spembed.cli import flags
from spembed.cli.output import print_json, print_table, say, summary_aside
from spembed.options import RuntimeOptions


@flags.command()
@click.argument("file", type=flags.PATH, required=False)
@flags.option(
    "--top", type=int, help="List at most this many terms.", usual="50, or 2000 for a FILE"
)
@flags.force
@flags.resources
@flags.rows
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
        return print_json({"terms": found}, found)
    if not found:
        return say("The text is too small to show terms: each must occur five times.")
    if file:
        return say(
            f"Wrote {len(found):,} terms to {file}. Edit it, and give it to `build --terms`."
        )
    rows = [(one.term, f"{one.count:,}", f"{one.score:.2f}") for one in found]
    print_table(["term", "count", "score"], rows, right="12")
