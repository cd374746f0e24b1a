"""CSV and TSV."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from typing import Any

from spembed.errors import SpembedError
from spembed.storage.tables import SEPARATORS, find_separator
from spembed.text.formats.document import Document
from spembed.text.formats.input_file import InputFile
from spembed.text.formats.layout import SOFT_LINE_END
from spembed.text.formats.records import (
    MAX_RECORD_CHARACTERS,
    cell_text,
    find_column,
    no_column,
    record_document,
    record_lines,
)

_HEADER_ROWS = 30
_SUFFIXES = (".csv", ".tsv", ".tab")


def _rows(file: InputFile, separator: str, width: int) -> Iterator[tuple[int, list[str]]]:
    """Yield each row of a table, with the number of the line on which it starts."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    lines, name, most = record_lines(file), file.name, file.longest_record
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        size = 0
        while line := again.popleft() if again else next(lines, ""):
            size = len(line) + size * bool(taken)
            taken.append(line)
            if size > most:
                raise csv.Error("a row is too long")
            yield line

    number = 1
    while True:
        try:
            for row in csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=True):
                # Lines that are each a whole row were joined by two quotes of an unquoted file.
                if (
                    separator == "\t"
                    and len(taken) > 1 < width
                    and all(t.count("\t") == width - 1 for t in taken)
                ):
                    break
                yield number, row
                number += len(taken)
                taken.clear()
            else:
                return
        except csv.Error as error:
            if separator != "\t" and not re.search(r'" +(\W|$)', taken[-1]):
                raise SpembedError(
                    f"{name}, line {number}, has a quote that is not closed properly, or a field "
                    f"past {most:,} characters ({error}). Mend that row; a quote "
                    "inside a quoted field is written twice."
                ) from error
        if separator == "\t":  # Many TSV files use no quoting, and a quote is just text.
            yield number, taken[0].rstrip("\n").split("\t")
            again.extendleft(reversed(taken[1:]))
            number += 1
        else:  # Spaces after a closing quote.
            yield number, next(csv.reader(taken, delimiter=separator, skipinitialspace=True))
            number += len(taken)
        taken.clear()


def _find_header(sample: str, name: str, field: str | None) -> tuple[str, int, list[str]]:
    """Return the separator, the header's line and its cells: the first row to name the column."""
    numbered = [(n, line) for n, line in enumerate(sample.split("\n"), 1) if line.strip()]
    numbered, marks = (
        numbered[:_HEADER_ROWS],
        ("\t" if ".tsv" in name.lower() else ",") + SEPARATORS,
    )
    lines = [line for _, line in numbered]
    for least in (2, 1):

        def is_header(cells: list[str], least: int = least) -> bool:
            return len(cells) >= least and find_column(cells, field) is not None

        separator, rows = find_separator(lines, is_header, marks)
        for (number, _), cells in zip(numbered, rows, strict=True):
            if is_header(cells):
                return separator, number, cells
    rows = find_separator(lines, lambda cells: cells[1:], marks)[1]
    usual = Counter(len(cells) for cells in rows if cells[1:]).most_common(1) or [(1, 0)]
    raise no_column(name, next((cells for cells in rows if len(cells) == usual[0][0]), []), field)


def _is_list(text: str) -> bool:
    return text.startswith("[") and "\n" not in text


def _is_table(lines: list[str], separator: str, field: str | None) -> bool:
    """Return whether a header of short names is followed only by rows that are as wide as it is."""
    quoting: Any = csv.QUOTE_MINIMAL
    if separator == "\t" and len({line.count("\t") for line in lines}) == 1:
        quoting = csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True)
    header = [cell.strip(' "') for cell in next(reader)]
    if any(len(cell.split()) > 3 for cell in header) or f"{separator} " in lines[0]:
        return False
    # With --field, a table that lacks the column is an error, and no prose.
    if (len(header) == 1 or not field) and find_column(header, field) is None:
        return False
    if len(header) == 1:
        return bool(field)
    widths = list(map(len, reader))
    is_open = bool(widths) and widths[-1] < len(header) and "".join(lines).count('"') % 2 == 1
    return set(widths[: len(widths) - is_open]) <= {len(header)} and bool(widths)


def can_read(file: InputFile) -> bool:
    """Return whether a file is a table.

    A file that is not named as a table is one only if all its lines are rows.
    """
    if file.suffix in _SUFFIXES:
        return bool(file.start)
    lines = [line.replace("\0", " ") for line in file.lines if line.strip()]
    return bool(lines) and any(_is_table(lines, mark, file.options.field) for mark in SEPARATORS)


def read(file: InputFile) -> Iterator[Document]:
    name, field = file.name, file.options.field
    separator, header_line, header = _find_header(file.text.sample, name, field)
    column = find_column(header, field) or 0
    line = 1
    for number, row in _rows(file, separator, len(header)):
        if number <= header_line or row == header or not row:
            continue
        if len(header) == 1:
            row = [f"{separator} ".join(row)]
        elif len(row) < len(header) and file.suffix not in _SUFFIXES:
            raise SpembedError(
                f"{name} starts as a table of {len(header)} columns, but line {number} has "
                f"{len(row)}. Put the table and the prose in files of their own."
            )
        elif any(cell.strip() for cell in row[len(header) :]):
            raise SpembedError(
                f"{name}, line {number}, has {len(row)} columns, but the header has {len(header)}. "
                f"Put quotes around text that holds {separator!r}."
            )
        if number > line:
            yield Document(["\n" * (number - line)])
        text = row[column] if column < len(row) else ""
        line = number + text.count("\n") + 1
        cells = enumerate(zip(header, row, strict=False))
        others = [(title.strip(), cell) for at, (title, cell) in cells if at != column]
        text = cell_text(text, name) if _is_list(text) else text
        document = record_document(text, others, file.options, file.account)
        body, end = document.text
        # A line break in a cell is a boundary and a line of the file, but ends no record.
        document.text = [body.replace("\n", "\r" + SOFT_LINE_END), end]
        yield document
