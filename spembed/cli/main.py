"""The `spembed` command, and the one place where errors become messages."""

import atexit
import errno
import gc
import io
import logging
import os
import signal
import sys
from threading import Timer
from typing import Any

import click

from spembed import progress, spelling
from spembed.cli import (
    build,
    changes,
    embed,
    eval,
    explain,
    export,
    models,
    senses,
    serve,
    similar,
    terms,
    thesaurus,
    uses,
)
from spembed.cli.output import Notes, printable, show_progress
from spembed.errors import SpembedError
from spembed.runner import share_one_heap
from spembed.storage.manifest import FORMAT
from spembed.version import __version__

_INTERRUPTED, _UNWIND_SECONDS = 130, 0.8
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _describe(error: OSError) -> str:
    place = f" ({error.filename})" if error.filename else ""
    fix = "Check that the path exists and that you may use it."
    if error.errno in _FULL:
        fix = "Free some disk space, or choose a place with more, and run the command again."
    return f"{error.strerror or error}{place}. {fix} Finished models are unharmed."


class _Program(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for job, commands in _JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(f"{c.name:16}", c.get_short_help_str(78)) for c in commands])

    def invoke(self, ctx: click.Context) -> Any:
        notes, level = Notes(), progress.log.level
        progress.log.addHandler(notes)
        progress.log.setLevel(logging.INFO)
        listening = progress.listener.set(show_progress)
        spelling.uses_flags = True
        try:
            return super().invoke(ctx)
        except SpembedError as error:
            raise click.ClickException(printable(str(error))) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(printable(_describe(error))) from error
        except MemoryError as error:
            raise click.ClickException(
                "Out of memory. Give a --memory budget, a higher --min-count or fewer --jobs."
            ) from error
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)
        finally:
            spelling.uses_flags = False
            progress.listener.reset(listening)
            progress.log.removeHandler(notes)
            progress.log.setLevel(level)


_JOBS: dict[str, list[click.Command]] = {
    "Build a model": [build.build, build.add, terms.terms],
    "Ask about words": [
        *(similar.similar, similar.antonyms, explain.explain, similar.expand, similar.forms),
        serve.serve,
    ],
    "Work with whole texts": [embed.find, embed.embed],
    "Study the text": [uses.uses, uses.collocates, changes.changes, changes.axis, senses.senses],
    "Write files": [thesaurus.thesaurus, uses.entry, export.export, export.report, models.save],
    "Keep house": [models.models, models.disk],
    "Measure, and reproduce the papers": [eval.evaluate, build.extract_patterns, eval.tune],
}


@click.group(
    cls=_Program,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    commands=[command for commands in _JOBS.values() for command in commands],
)
@click.version_option(
    __version__, message=f"spembed %(version)s, which reads the saved formats 1 to {FORMAT}"
)
def cli() -> None:
    """Word vectors and word senses from symmetric patterns.

    \b
    Start with your text, and then ask about a word:
        spembed build corpus.txt
        spembed similar WORD
    Add --pretrained to the first for the best result. It downloads models once.
    """


def _interrupt(*_: object) -> None:
    """Unwind, but do not wait long for a kernel or the compiler: a kill loses nothing either."""
    os.write(2, b"\nInterrupted. The next run reuses the finished stages.\n")
    deadline = Timer(_UNWIND_SECONDS, os._exit, [_INTERRUPTED])
    deadline.daemon = True
    deadline.start()
    raise KeyboardInterrupt


def _open_closed_streams() -> None:
    """Open any standard stream that is closed.

    Otherwise the first files opened would take their numbers, and what is printed.
    """
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            os.dup2(os.open(os.devnull, os.O_RDWR), number)
            setattr(sys, name, os.fdopen(number, "w" if number else "r"))


def main() -> None:
    _open_closed_streams()
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    # spembed runs its own threads, and OpenBLAS's idle ones would spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    share_one_heap()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    # Searching numba's and the lemmatiser's objects for cycles would slow the start and the exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Between kernels a thread needs the interpreter briefly, and would wait 5 ms for it each time.
    sys.setswitchinterval(0.0003)
    cli(prog_name="spembed")
