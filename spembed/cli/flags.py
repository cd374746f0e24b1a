"""Flags that several commands share, and those made from declared options."""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

import spembed
from spembed.cli.output import AS_CSV, summary_aside
from spembed.declaring import EVERYDAY, PAPERS, Option, Options, described_default
from spembed.options import ReadOptions, RuntimeOptions
from spembed.progress import log
from spembed.spelling import flag

if TYPE_CHECKING:
    from spembed.storage.gate import Output

Command = TypeVar("Command", bound=Callable[..., Any])
Decorator = Callable[[Any], Any]

PATH = click.Path(path_type=Path, readable=False)


class Flag(click.Option):
    """An option that stands in a section of the help, with its default in words."""

    def __init__(self, *names: Any, section: str = EVERYDAY, usual: str = "", **more: Any) -> None:
        super().__init__(*names, **more)
        usual = usual or ("off" if self.is_flag else str(more.get("default", "none")))
        self.section = section
        self.help = self.help if self.required else f"{self.help}  [default: {usual}]"


option = functools.partial(click.option, cls=Flag)


def group(*options: Decorator) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for one in reversed(options):
            command = one(command)
        return command

    return decorate


def _as_weights(context: object, parameter: object, values: tuple[str, ...]) -> dict[str, float]:
    weights = {}
    for value in values:
        relation, _, number = value.partition("=")
        try:
            weights[relation.strip()] = float(number)
        except ValueError:
            raise click.BadParameter(f"{value!r} is not RELATION=W, like is-a=2.") from None
    return weights


def _flag_of(name: str, declared: Option, default: Any) -> Decorator:
    spellings, more = list(declared.typed_as or [flag(name)]), dict[str, Any]()
    if declared.kind is bool and default is False:
        more = {"is_flag": True}
    elif declared.kind is bool:
        spellings[0] += f"/{flag(f'no_{name}')}"
    elif declared.kind is dict:
        more = {"callback": _as_weights}
    else:
        more = {"type": PATH if declared.kind is Path else declared.kind}
    return option(
        *spellings, name, default=default, help=declared.help, metavar=declared.metavar,
        multiple=declared.multiple, section=declared.section,
        usual=described_default(declared, default), **more,
    )  # fmt: skip


def declared(kind: type[Options], *names: str) -> Decorator:
    """Return the flags of a group's named options, or of all."""
    every = kind.declared()
    return group(*(_flag_of(name, *every[name]) for name in names or every))


def gathered(**kinds: type[Options]) -> Decorator:
    """Hand a command each of these groups, in place of the options that are its fields."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def gather(**given: Any) -> Any:
            groups = {name: kind.taken_from(given) for name, kind in kinds.items()}
            return command(**given, **groups)

        return gather

    return decorate


as_json = option("--json", "as_json", is_flag=True, help="Print one JSON object.")
workdir = declared(RuntimeOptions, "workdir")
device = declared(RuntimeOptions, "device")
encoding = declared(ReadOptions, "encoding")
reading = declared(ReadOptions, "language", "encoding", "field", "unwrap", "tokenized")
resources = group(declared(RuntimeOptions, "workdir", "jobs", "memory", "scheduler"), as_json)
model_name = option("--name", help="The model to use, by name or folder.", usual="the last built")
infer = option(
    "--infer/--no-infer",
    default=None,
    help="Guess a vector for a word that has none.",
    usual="only from a prior",
)
where = option(
    "--where",
    multiple=True,
    metavar="CONDITIONS",
    help="Use only the documents whose fields meet these, as in 'year>=1946'.",
    usual="all documents",
)
query_log = option(
    "--words",
    type=PATH,
    metavar="FILE",
    help="Make entries only for the words and phrases of this list, query log or catalogue.",
)
by = option("--by", metavar="FIELD", help="Group by a field. year/10 makes spans of ten.")
sense = option(
    "--sense",
    metavar="FILE:NAME",
    help="Keep to one sense, by its name or number in a file from `senses induce --save`.",
)
plot = option("--plot", type=PATH, metavar="FILE", help="Draw a figure, as a PNG, SVG or PDF.")
force = option(
    "--force", is_flag=True, help="Replace even what is not spembed's own, untouched output."
)


def top(default: int, things: str = "words") -> Decorator:
    return option("--top", default=default, help=f"Show at most this many {things}.")


def picture(path: Path | None, force: bool) -> "Output | None":
    """Return the file of --plot, checked before the slow work."""
    if path is None:
        return None
    from spembed.analysis.plots import picture_format
    from spembed.storage.gate import Output

    picture_format(output := Output(path, "plot", force))
    summary_aside(path)
    return output


def rows(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give --csv to a command that prints rows. It then answers as for --json, in a table."""

    @functools.wraps(command)
    def choose(as_csv: bool, as_json: bool, **given: Any) -> Any:
        if as_csv and as_json:
            raise click.UsageError("--csv and --json are two formats. Give one.")
        click.get_current_context().meta[AS_CSV] = as_csv
        return command(as_json=as_json or as_csv, **given)

    return option("--csv", "as_csv", is_flag=True, help="Print the rows as a CSV table.")(choose)


def model(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command the flags that choose a model, and hand it that model as `vectors`."""

    @functools.wraps(command)
    def load(name: str | None, workdir: Path | None, **given: Any) -> Any:
        return command(vectors=spembed.Workspace(workdir).load(name), **given)

    return group(model_name, workdir, as_json)(load)


class Subcommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Warn of a repeated option, whose last value click would take without a word."""
        order = self.make_parser(ctx).parse_args(list(args))[2]
        for one, times in Counter(order).items():
            if times > 1 and not one.multiple and not getattr(one, "is_flag", False):
                name = max(one.opts, key=len)
                log.warning("%s was given %d times: all but the last have no effect.", name, times)
        return super().parse_args(ctx, args)

    def sections(self, ctx: click.Context) -> dict[str, list[tuple[str, str]]]:
        """Return the flags and their help by section: the everyday first, the papers' last."""
        found = defaultdict(list)
        for one in self.get_params(ctx):
            if isinstance(one, click.Option) and (record := one.get_help_record(ctx)):
                found[getattr(one, "section", EVERYDAY)].append(record)
        return {s: found[s] for s in sorted(found, key=lambda s: (s != EVERYDAY, s == PAPERS))}

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for section, records in self.sections(ctx).items():
            with formatter.section(section):
                formatter.write_dl(records)


command = functools.partial(click.command, cls=Subcommand)
