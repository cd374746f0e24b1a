"""Options that several commands share."""

import dataclasses
import functools
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from spembed.options import DEFAULT_RECIPE
from spembed.progress import log

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)


def group(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
workdir = click.option(
    "-w",
    "--workdir",
    type=PATH,
    metavar="DIR",
    help="The workspace.  [default: $SPEMBED_WORKDIR, or ./spembed-work]",
)
model = group(
    click.option("--name", help="A model's name or folder.  [default: the one built last]"),
    workdir,
    as_json,
)
infer = click.option("--infer", is_flag=True, help="Give a vector to a word that has none.")
encoding = click.option("--encoding", help="The encoding of the files read.  [default: detected]")
reading = group(
    click.option("--language", help="A code such as en or de.  [default: guessed]"),
    encoding,
    click.option("--field", help="The text column of JSONL, CSV, TSV or Parquet.  [default: text]"),
    click.option("--unwrap/--no-unwrap", default=None, help="Join the lines of each paragraph."),
    click.option(
        "--tokenized/--no-tokenized", default=None, help="Words are what white space separates."
    ),
)
metadata = click.option(
    "--metadata", type=PATH, metavar="FILE", help="A table of fields, by file name or record id."
)
where = click.option(
    "--where", multiple=True, metavar="CONDITIONS", help="Only these documents, as in 'year>=1946'."
)
by = click.option("--by", metavar="FIELD", help="Group by a field. year/10 makes spans of ten.")
force = click.option(
    "--force", is_flag=True, help="Replace even what is not spembed's own, untouched output."
)
keep_case = click.option(
    "--keep-case/--no-keep-case", default=None, help="Tell `Apple` from `apple`."
)
machine = group(
    click.option("-j", "--jobs", type=int, help="Threads.  [default: all cores]"),
    click.option("--memory", metavar="SIZE", help="A memory budget, such as 2G."),
)
device = click.option(
    "--device",
    help="Where pretrained models run: cpu, mps, cuda or cuda:N.  "
    "[default: $SPEMBED_DEVICE, or the fastest]",
)
resources = group(
    machine,
    click.option("--scheduler", metavar="ADDRESS", help="Tokenise and count on a Dask cluster."),
    workdir,
    as_json,
)
recipe = group(
    click.option(
        "--recipe",
        default=DEFAULT_RECIPE,
        show_default=True,
        help="hybrid, sp, schwartz2015 or window.",
    ),
    click.option("--patterns", metavar="FILE|NAME", help="A pattern file, or schwartz2015."),
    click.option(
        "--min-count", type=int, help="The least count of a word.  [default: by corpus size]"
    ),
    click.option(
        "--lemmas/--no-lemmas", default=None, help="Pool inflections.  [default: by recipe]"
    ),
)


def top(default: int) -> Callable[[Any], Any]:
    return click.option("--top", default=default, show_default=True, help="How many words at most.")


def gathered(**kinds: type) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Hand a command each of these frozen objects in place of the options that are its fields."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def gather(**given: Any) -> Any:
            for name, kind in kinds.items():
                own = given.keys() & {field.name for field in dataclasses.fields(kind)}
                given[name] = kind(**{key: given.pop(key) for key in own})
            return command(**given)

        return gather

    return decorate


class Subcommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """click lets the last of an option's values win without a word."""
        order = self.make_parser(ctx).parse_args(list(args))[2]
        for option, times in Counter(order).items():
            if times > 1 and not option.multiple and not getattr(option, "is_flag", False):
                name = max(option.opts, key=len)
                log.warning("%s was given %d times: all but the last have no effect.", name, times)
        return super().parse_args(ctx, args)


command = functools.partial(click.command, cls=Subcommand)
