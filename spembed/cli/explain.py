"""The command `explain`."""

import click

import spembed
from spembed.cli import flags
from spembed.cli.output import print_json, say
from spembed.progress import log
from spembed.vectors import Vectors

_FIELD_CHARACTERS = 120


def _show_evidence(found: "list[spembed.PatternEvidence]", first: str, second: str) -> None:
    for entry in found:
        orders = f"{entry.forward:,} with {first} as X, {entry.reverse:,} with {second} as X"
        within = f", all also counted under {entry.within}" * bool(entry.within)
        say(f"\n{entry.pattern}  ({entry.role}): {orders}{within}")
        for example, source in zip(entry.examples, entry.sources, strict=True):
            fields = "".join(f"  {key}={value}" for key, value in source.get("fields", {}).items())
            place = f"{source['file']}:{source['line']}"
            say(f"    {example}\n        {place}{fields[:_FIELD_CHARACTERS]}")


@flags.command()
@click.argument("first")
@click.argument("second")
@flags.option(
    "--examples", default=2, help="Show at most this many sentences for each pattern, up to 4."
)
@flags.infer
@flags.rows
@flags.model
def explain(
    first: str,
    second: str,
    examples: int,
    infer: bool | None,
    vectors: Vectors,
    as_json: bool,
) -> None:
    """Show the counts and sentences behind two words' similarity."""
    found = vectors.explain(first, second, examples, infer=infer)
    if found.note:
        log.info("%s", found.note)
    if as_json:
        return print_json(found, found.patterns + found.other_patterns)
    say(f"{found.words[0]} and {found.words[1]}: similarity {found.similarity:.3f}")
    for inference in found.inferences:
        say(str(inference))
    if verdict := found.verdict:
        ways = " and ".join(f"{one:.2f}" for one in verdict.entails if one is not None)
        probabilities = f"entailment {ways}, contradiction {verdict.contradicts:.2f}"
        say(f"The judge reads them as: {verdict.reading} ({probabilities}).")
    neutral = found.similarity_without_beta
    if found.beta and not found.inferred and neutral is not None:
        change = found.similarity - neutral
        say(f"β = {found.beta:g} moved it by {change:+.3f}, from {neutral:.3f} at β = 0.")
    shared = ", ".join(f"{entry['word']} {entry['score']:.3f}" for entry in found.shared_neighbours)
    say(f"Shared neighbours: {shared or 'none'}")
    say(f"The pair stands in the model's patterns {found.count:,} time(s).")
    _show_evidence(found.patterns, *found.words)
    if found.other_patterns:
        say("\nIn patterns that this recipe uses only for `antonyms`:")
        _show_evidence(found.other_patterns, *found.words)
