"""`similar`, `antonyms`, `expand` and `forms`: the commands that list words."""

import click

from spembed.cli import flags
from spembed.cli.output import print_json, print_neighbours, print_table
from spembed.model.listing import is_weak
from spembed.model.model import Model
from spembed.model.queries import model_of
from spembed.model.verdicts import sureness
from spembed.progress import log
from spembed.vectors import Vectors, is_surely_inferred

_unfiltered = flags.option(
    "--all", "unfiltered", is_flag=True, help="List the words that are left out by default too."
)


def headword_of(model: Model, word: str) -> dict[str, object]:
    """Say so where the answer is another word's, under which this form is counted."""
    row = model.lookup.find(word)
    if row is None or model.words[row] == model.lookup.fold(word):
        return {}
    log.info("%r is counted as %r, so this is the answer for that word.", word, model.words[row])
    return {"headword": model.words[row]}


def see_also(model: Model, word: str) -> dict[str, object]:
    """Point to a word's forms that have an entry of their own, and to what it is a form of."""
    row = model.lookup.find(word)
    if row is None or not (others := model.see_also(row)):
        return {}
    log.info("See also, with an entry of their own: %s.", ", ".join(others))
    return {"see_also": others}


def _marks(model: Model, word: str) -> dict[str, object]:
    """Say how many uses an answer rests on, and warn if they are too few."""
    marks, row = headword_of(model, word) | see_also(model, word), model.lookup.find(word)
    if row is None or model.saved is None:
        return marks
    count, weak = int(model.counts[row]), is_weak(model, row)
    uses = f"{model.words[row]!r} has {count:,} use{'s' * (count != 1)} in the text"
    if weak:
        log.warning("%s, too few to trust this answer. Add text, or build with --pretrained.", uses)
    else:
        log.info("%s.", uses)
    return marks | {"count": count, "weak": weak}


@flags.command()
@click.argument("word")
@flags.top(10)
@flags.infer
@_unfiltered
@flags.sense
@flags.rows
@flags.model
def similar(
    word: str,
    top: int,
    infer: bool | None,
    unfiltered: bool,
    sense: str | None,
    vectors: Vectors,
    as_json: bool,
) -> None:
    """Show the words that could stand in the place of WORD.

    A word without a vector gets one if that is sure, as for a misspelling. --infer guesses too.
    """
    if infer is None and is_surely_inferred(vectors, word):
        infer = True
    found = vectors.most_similar(word, topn=top, infer=infer, unfiltered=unfiltered, sense=sense)
    marks: dict[str, object] = {"inferred": False} if infer else {}
    if inference := vectors.inference(word):
        (log.warning if inference.weak else log.info)("%s", inference)
        marks = {"inferred": True, "basis": inference.basis, "weak": inference.weak}
    marks |= _marks(model_of(vectors), word)
    print_neighbours(found, as_json, f"No word shares any evidence with {word!r}.", marks)


@flags.command()
@click.argument("word")
@flags.top(10)
@_unfiltered
@flags.sense
@flags.rows
@flags.model
def antonyms(
    word: str, top: int, unfiltered: bool, sense: str | None, vectors: Vectors, as_json: bool
) -> None:
    """Show the opposites of WORD."""
    found = vectors.antonyms(word, topn=top, unfiltered=unfiltered, sense=sense)
    none = (
        f"No opposite of {word!r} was found."
        if model_of(vectors).lack_of_contrast
        else f"The text shows no clear opposite of {word!r}."
    )
    if (
        not found
        and not model_of(vectors).lack_of_contrast
        and vectors.antonyms(word, unfiltered=True, sense=sense)
    ):
        none += " --all lists some possible ones."
    marks = _marks(model_of(vectors), word)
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
@flags.option("--against", multiple=True, metavar="WORD...", help="Stay away from these words.")
@flags.top(30)
@_unfiltered
@flags.rows
@flags.model
def expand(
    words: tuple[str, ...],
    against: tuple[str, ...],
    top: int,
    unfiltered: bool,
    vectors: Vectors,
    as_json: bool,
) -> None:
    """Grow a lexicon from the seed WORDS."""
    found = vectors.expand(words, against, topn=top, unfiltered=unfiltered)
    print_neighbours(found, as_json, "No other word is like these seeds.")


@flags.command()
@click.argument("word")
@flags.rows
@flags.model
def forms(word: str, vectors: Vectors, as_json: bool) -> None:
    """Show the spellings that are counted as WORD. `build --lemma-table` overrules them."""
    model = model_of(vectors)
    row = model.lookup.row(word)
    found, marks = model.pooled_under(row), see_also(model, word)
    if as_json:
        listed = [{"form": form, "count": count} for form, count in found]
        return print_json({"word": model.words[row], "forms": listed} | marks, listed)
    print_table(
        ["form", "headword", "count"], [(f, model.words[row], f"{n:,}") for f, n in found], "2"
    )
