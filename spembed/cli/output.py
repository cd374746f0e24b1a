"""Results go to standard output; progress, notes and warnings to standard error."""

import csv
import dataclasses
import json
import logging
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from datetime import timedelta
from itertools import zip_longest
from pathlib import Path
from typing import Any

import click

from spembed.storage.tables import as_text_cell
from spembed.storage.targets import descriptor

AS_CSV = "spembed.csv"
_TERMINAL_SECONDS, _LOG_SECONDS, _LOG_GROWTH = 0.2, 10.0, 3.0
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Keep a corpus's control characters from driving the terminal."""
    return _CONTROL.sub("\ufffd", text)


def say(text: str = "") -> None:
    click.echo(printable(text))


def summary_aside(*written: Path | None) -> None:
    """Send all else to standard error, if one of these files went to standard output."""

    if any(path and descriptor(path) == 1 for path in written):
        click.get_current_context().with_resource(redirect_stdout(sys.stderr))


def _cells(value: Any, name: str = "") -> Iterator[tuple[str, object]]:
    """Yield a row's columns. An interval takes two, and a list of words one."""
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _cells(inner, f"{name}.{key}".removeprefix("."))
    elif name.endswith("interval") and value:
        yield from zip((f"{name}_low", f"{name}_high"), value, strict=True)
    elif isinstance(value, tuple):
        yield from _cells(dict(enumerate(value, 1)), name)
    elif isinstance(value, list) and all(isinstance(one, str) for one in value):
        yield name, as_text_cell(", ".join(value))
    elif not isinstance(value, list):
        yield name, as_text_cell(value) if isinstance(value, str) else value


def print_json(value: Any, rows: Iterable[Any] = ()) -> None:
    """Print an answer as JSON or, with --csv, its `rows` as a table."""
    if not click.get_current_context().meta.get(AS_CSV):
        return click.echo(json.dumps(value, default=dataclasses.asdict, allow_nan=False))
    table = [dict(_cells(row)) for row in rows]
    columns = list(dict.fromkeys(name for row in table for name in row))
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows([map(as_text_cell, columns)] * bool(table))
    writer.writerows([row.get(name) for name in columns] for row in table)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], right: str = "") -> None:
    """Print rows under a header. `right` holds the indices of the columns to align right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, title in enumerate(header):
        table.add_column(
            Text(title), justify="right" if str(index) in right else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 1000)
    with console.capture() as captured:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


def print_neighbours(
    found: Sequence[tuple[str, float]],
    as_json: bool,
    if_empty: str,
    marks: dict[str, object] | None = None,
    sureness: Sequence[str] = (),
) -> None:
    if as_json:
        listed = [{"word": word, "score": score} for word, score in found]
        for entry, label in zip(listed, sureness, strict=False):
            entry["sureness"] = label
        return print_json({"neighbours": listed} | (marks or {}), listed)
    for (word, score), label in zip_longest(found, sureness):
        say(f"{score:6.3f}  {word}" + f"  ({label})" * bool(label))
    if if_empty and not found:
        say(if_empty)


def figure(value: float | None, sign: str = "") -> str:
    return "undefined" if value is None else f"{value:{sign}.3f}"


def _amount(value: float, unit: str) -> str:
    scale, prefix = next(
        (s, p) for s, p in ((1e9, "G"), (1e6, "M"), (1e3, "k"), (1, "")) if value >= s or s == 1
    )
    return (
        f"{value / scale:.4g} {prefix}B" if unit == "B" else f"{value / scale:.4g}{prefix} {unit}"
    )


@contextmanager
def show_progress(label: str, total: int | None, unit: str) -> Iterator[Callable[[int], None]]:
    """Show progress on one line, which a log repeats ever more seldom."""
    on_terminal = sys.stderr.isatty()
    started, done, due = time.monotonic(), 0, _TERMINAL_SECONDS if on_terminal else _LOG_SECONDS

    def advance(amount: int) -> None:
        nonlocal done, due
        done += amount
        if done and (spent := time.monotonic() - started) >= due:
            due, rate = (
                spent + _TERMINAL_SECONDS if on_terminal else spent * _LOG_GROWTH,
                done / spent,
            )
            line = f"{label}: {_amount(done, unit)}, {_amount(rate, unit)}/s"
            if total:
                left = timedelta(seconds=round(max(total - done, 0) / rate))
                line += f", {min(done / total, 1):.0%}, {left} left"
            click.echo(f"\r{line}\x1b[K" if on_terminal else line, err=True, nl=not on_terminal)

    try:
        yield advance
    finally:
        if on_terminal:
            click.echo("\r\x1b[K", err=True, nl=False)


class Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        clear = "\r\x1b[K" if sys.stderr.isatty() else ""
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        click.echo(clear + prefix + printable(record.getMessage()), err=True)
