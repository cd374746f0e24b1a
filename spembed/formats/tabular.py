"""CSV and TSV."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator

from spembed.errors import SpembedError
from spembed.files.tables import SEPARATORS
from spembed.formats.document import Document
from spembed.formats.layout import SOFT_LINE_END
from spembed.formats.records import (
    MAX_RECORD_CHARACTERS,
    cell_text,
    find_column,
    laid_out,
    no_column,
    record_lines,
)

_HEADER_ROWS = 30


def _rows(document: Document, separator: str, width: int) -> Iterator[tuple[int, list[str]]]:
    """Each row of a table, with the number of the line on which it starts."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    lines, name, most = record_lines(document), document.name, document.longest_record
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
    """The separator, the header's line and its cells: the widest row that names the column."""
    lines = enumerate(sample.replace("\0", " ").split("\n"), 1)
    filled = [(number, line) for number, line in lines if line.strip()][:_HEADER_ROWS]
    order = sorted(SEPARATORS, key=lambda mark: mark != ("\t" if ".tsv" in name.lower() else ","))
    rows = [
        (separator, number, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        for number, line in filled
        for separator in order
    ]
    if headers := [row for row in rows if find_column(row[2], field) is not None]:
        first = [row for row in headers if len(row[2]) > 1 or row[1] == headers[0][1]]
        return next((row for row in first if len(row[2]) > 1), first[0])
    shapes = Counter((separator, len(cells)) for separator, _, cells in rows if len(cells) > 1)
    usual = shapes.most_common(1)[0][0] if shapes else (order[0], 1)
    shaped = (cells for separator, _, cells in rows if (separator, len(cells)) == usual)
    raise no_column(name, next(shaped, []), field)


def _is_list(text: str) -> bool:
    return text.startswith("[") and "\n" not in text


def _column(document: Document) -> Iterator[str]:
    name, field = document.name, document.options.field
    separator, header_line, header = _find_header(document.text.sample, name, field)
    column = find_column(header, field) or 0
    line = 1
    for number, row in _rows(document, separator, len(header)):
        if number <= header_line or row == header:
            continue
        if len(header) == 1:
            row = [f"{separator} ".join(row)]
        elif any(cell.strip() for cell in row[len(header) :]):
            raise SpembedError(
                f"{name}, line {number}, has {len(row)} columns, but the header has {len(header)}. "
                f"Put quotes around text that holds {separator!r}."
            )
        text = row[column] if column < len(row) else ""
        yield "\n" * (number - line) + (cell_text(text, name) if _is_list(text) else text)
        line = number + text.count("\n")


def claims(document: Document) -> bool:
    """A file that is not named as a table may have a header all the same."""
    field, first = document.options.field, document.start.partition("\n")[0]
    cells = [cell.strip(' "').casefold() for cell in re.split("[\t;,|]", first)]
    is_header = all(len(cell.split()) <= 2 for cell in cells) and (len(cells) > 1 or bool(field))
    return bool(first) and (
        document.suffix in (".csv", ".tsv", ".tab")
        or (is_header and (field or "text").casefold() in cells)
        or (field is not None and document.suffix != ".txt")
    )


def read(document: Document) -> Iterator[str]:
    """Only the ends of records stay \\n, so that a record can be told as one document."""
    for record in laid_out(_column(document), document.options):
        body = record.lstrip("\n")
        yield "\n" * (len(record) - len(body)) + body.replace("\n", "\r" + SOFT_LINE_END)
