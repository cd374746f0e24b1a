"""Commands that ask a model about words."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

import spembed
from spembed.cli import flags
from spembed.cli.output import print_json, print_neighbours, print_table, say
from spembed.model.queries import model_of
from spembed.model.scorers import Model
from spembed.model.verdicts import sureness
from spembed.progress import log

if TYPE_CHECKING:
    from spembed.analysis.explain import PatternEvidence

_FIELD_CHARACTERS = 120


def headword_of(model: Model, word: str) -> dict[str, object]:
    """Say so where the answer is another word's, under which this form is counted."""
    row = model.lookup.find(word)
    if row is None or model.words[row] == model.lookup.fold(word):
        return {}
    log.info("%r is counted as %r, so this is the answer for that word.", word, model.words[row])
    return {"headword": model.words[row]}


@flags.command()
@click.argument("word")
@flags.top(10)
@flags.infer
@flags.model
def similar(
    word: str, top: int, infer: bool, name: str | None, workdir: Path | None, as_json: bool
) -> None:
    """Show the words most similar to WORD.

    A word without a vector gets one if that is sure, as for a misspelling. --infer guesses too.
    """
    vectors = spembed.Workspace(workdir).load(name)
    if not (infer or word in vectors):
        from spembed.model.oov.inferring import is_surely_inferred

        infer = is_surely_inferred(model_of(vectors), word)
    found = vectors.most_similar(word, topn=top, infer=infer)
    marks: dict[str, object] = {"inferred": False} if infer else {}
    if infer and (inference := vectors.inference(word)):
        (log.warning if inference.weak else log.info)("%s", inference)
        marks = {"inferred": True, "basis": inference.basis, "weak": inference.weak}
    marks |= headword_of(model_of(vectors), word)
    print_neighbours(found, as_json, f"No word shares any evidence with {word!r}.", marks)


@flags.command()
@click.argument("word")
@flags.top(10)
@flags.model
def antonyms(word: str, top: int, name: str | None, workdir: Path | None, as_json: bool) -> None:
    """Show the opposites of WORD."""
    vectors = spembed.Workspace(workdir).load(name)
    found = vectors.antonyms(word, topn=top)
    none = (
        ""
        if model_of(vectors).lack_of_contrast
        else f"The text shows no clear opposite of {word!r}."
    )
    marks = headword_of(model_of(vectors), word)
    print_neighbours(found, as_json, none, marks, [sureness(score) for _, score in found])


class _ExpandCommand(flags.Subcommand):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Let --against take all the words that follow it, which click's options cannot."""
        spelled: list[str] = []
        for argument in args:
            follows = spelled[-2:-1] == ["--against"] and not argument.startswith("-")
            spelled += ["--against", argument] if follows else [argument]
        return super().parse_args(ctx, spelled)


@flags.command(cls=_ExpandCommand)
@click.argument("words", nargs=-1, required=True)
@click.option("--against", multiple=True, metavar="WORD...", help="Words to stay away from.")
@flags.top(30)
@flags.model
def expand(
    words: tuple[str, ...],
    against: tuple[str, ...],
    top: int,
    name: str | None,
    workdir: Path | None,
    as_json: bool,
) -> None:
    """Grow a lexicon from the seed WORDS."""
    found = spembed.Workspace(workdir).load(name).expand(words, against, topn=top)
    print_neighbours(found, as_json, "No other word is like these seeds.")


def _show_evidence(found: "list[PatternEvidence]", first: str, second: str) -> None:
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
@click.option(
    "--examples", default=2, show_default=True, help="Sentences for each pattern, up to 4."
)
@flags.infer
@flags.model
def explain(
    first: str,
    second: str,
    examples: int,
    infer: bool,
    name: str | None,
    workdir: Path | None,
    as_json: bool,
) -> None:
    """Show the counts and sentences behind two words' similarity."""
    found = spembed.Workspace(workdir).load(name).explain(first, second, examples, infer=infer)
    if found.note:
        log.info("%s", found.note)
    if as_json:
        return print_json(found)
    say(f"{found.words[0]} and {found.words[1]}: similarity {found.similarity:.3f}")
    for inference in found.inferences:
        say(str(inference))
    if verdict := found.verdict:
        ways = " and ".join(f"{chance:.2f}" for chance in verdict.entails)
        chances = f"entailment {ways}, contradiction {verdict.contradicts:.2f}"
        say(f"The judge reads them as: {verdict.reading} ({chances}).")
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


@flags.command()
@click.argument("word")
@flags.model
def forms(word: str, name: str | None, workdir: Path | None, as_json: bool) -> None:
    """Show the spellings that are counted as WORD. `build --lemma-table` overrules them."""
    model = model_of(spembed.Workspace(workdir).load(name))
    row = model.lookup.row(word)
    found = model.pooled_under(row)
    if as_json:
        listed = [{"form": form, "count": count} for form, count in found]
        return print_json({"word": model.words[row], "forms": listed})
    print_table(
        ["form", "headword", "count"], [(f, model.words[row], f"{n:,}") for f, n in found], "2"
    )
