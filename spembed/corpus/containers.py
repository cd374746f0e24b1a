"""The text inside JSON, CSV, TSV, Parquet and WikiExtractor files.

Each reader yields text with one \\n for each line of the file, so that quotes keep their line
numbers. A line break inside a record becomes \\r, which is a boundary too.
"""

import csv
import json
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any

from spembed.errors import SpembedError, import_extra, shown
from spembed.files.tables import SEPARATORS

MAX_RECORD_CHARACTERS = 1 << 26
MAX_JSON_DEPTH = 500
_HEADER_ROWS = 30
_WIKI_TAG = re.compile(r"<doc id=.*>$|</doc>$")


def record_text(text: str) -> str:
    return text.replace("\r\n", "\r").replace("\n", "\r")


def _lines(stream: IO[str], name: str) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: stream.readline(MAX_RECORD_CHARACTERS + 1), ""), 1):
        if len(line) > MAX_RECORD_CHARACTERS:
            raise _too_large(f"{name}, line {number},")
        yield line


def _too_large(place: str) -> SpembedError:
    return SpembedError(
        f"{place} is a record of more than {MAX_RECORD_CHARACTERS:,} characters. Split it into "
        "records on lines of their own, or save the text as a plain file, which has no such limit."
    )


def _find_column(columns: Sequence[str], field: str | None) -> int | None:
    wanted = field or "text"
    if wanted in columns:
        return columns.index(wanted)
    folded = [column.strip().casefold() for column in columns]
    return folded.index(wanted.casefold()) if wanted.casefold() in folded else None


def _no_column(place: str, columns: Iterable[str], field: str | None) -> SpembedError:
    listed = ", ".join(shown(column, 40) for column in islice(columns, 30)) or "none"
    return SpembedError(
        f"{place} has no column named {shown(field or 'text')}. Its columns are: {listed}. "
        "Name the one that holds the text with --field."
    )


def _cell_text(value: object, place: str) -> str:
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        # A list without spaces is a sentence's tokens; any other is a document's paragraphs.
        value = ("\n" if any(" " in part for part in value) else " ").join(value)
    if isinstance(value, dict | list | bytes):
        raise SpembedError(f"{place} holds {shown(value)}, not text. Choose another --field.")
    return "" if value is None else record_text(str(value))


def _parse_json(text: str, name: str, line: int) -> Any:
    try:
        return json.loads(text, strict=False, parse_int=str)
    except json.JSONDecodeError as error:
        line += min(error.lineno, text.rstrip().count("\n") + 1) - 1
        raise SpembedError(
            f"{name}, line {line}, is not valid JSON ({error.msg}). Mend or remove that line."
        ) from error
    except RecursionError as error:
        raise SpembedError(
            f"{name}, line {line}, nests JSON deeper than {MAX_JSON_DEPTH} levels. Flatten it."
        ) from error


def _json_texts(
    records: Iterable[tuple[str, Any]], name: str, field: str | None, skipped: Counter[str]
) -> Iterator[str]:
    columns: dict[str, None] = {}
    found = lacking = 0
    for place, record in records:
        if isinstance(record, dict):
            column = _find_column(list(record), field)
            if column is None:
                lacking += 1
                columns.update(dict.fromkeys(islice(record, 30)) if not found else {})
                if not found and lacking >= 1000:
                    break
                record = None
            else:
                found += 1
                record = list(record.values())[column]
        yield _cell_text(record, place) + "\n"
    if lacking and not found:
        raise _no_column(name, columns, field)
    skipped[f"record(s) without a field {field or 'text'!r}"] += lacking


def json_lines(
    stream: IO[str], name: str, field: str | None, skipped: Counter[str]
) -> Iterator[str]:
    def records() -> Iterator[tuple[str, Any]]:
        for number, line in enumerate(_lines(stream, name), 1):
            bare = line.lstrip("\ufeff").strip()
            yield f"{name}, line {number},", _parse_json(bare, name, number) if bare else None

    return _json_texts(records(), name, field, skipped)


def json_document(
    stream: IO[str], name: str, field: str | None, skipped: Counter[str]
) -> Iterator[str]:
    text = stream.read(MAX_RECORD_CHARACTERS + 1)
    if len(text) > MAX_RECORD_CHARACTERS:
        raise _too_large(name)
    value = _parse_json(text, name, 1)
    records = enumerate(value if isinstance(value, list) else [value], 1)
    return _json_texts(((f"{name}, record {n},", r) for n, r in records), name, field, skipped)


def _rows(lines: Iterator[str], separator: str, name: str) -> Iterator[tuple[int, list[str]]]:
    """Each row of a table, with the number of the line on which it starts."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, ""):
            taken.append(line)
            yield line

    number = 1
    while True:
        try:
            for row in csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=True):
                yield number, row
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            if separator != "\t" and not re.search(r'" +(\W|$)', taken[-1]):
                raise SpembedError(
                    f"{name}, line {number}, has a quote that is not closed properly, or a field "
                    f"past {MAX_RECORD_CHARACTERS:,} characters ({error}). Mend that row; a quote "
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
    lines = sample.replace("\0", " ").split("\n")[:_HEADER_ROWS]
    order = sorted(SEPARATORS, key=lambda mark: mark != ("\t" if ".tsv" in name.lower() else ","))
    rows = [
        (separator, number, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        for number, line in enumerate(lines, 1)
        for separator in order
        if line.strip()
    ]
    if headers := [row for row in rows if _find_column(row[2], field) is not None]:
        first = [row for row in headers if len(row[2]) > 1 or row[1] == headers[0][1]]
        return next((row for row in first if len(row[2]) > 1), first[0])
    shapes = Counter((separator, len(cells)) for separator, _, cells in rows if len(cells) > 1)
    usual = shapes.most_common(1)[0][0] if shapes else (order[0], 1)
    raise _no_column(name, next(row[2] for row in rows if (row[0], len(row[2])) == usual), field)


def table(sample: str, stream: IO[str], name: str, field: str | None) -> Iterator[str]:
    separator, header_line, header = _find_header(sample, name, field)
    column = _find_column(header, field) or 0
    line = 1
    for number, row in _rows(_lines(stream, name), separator, name):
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
        yield "\n" * (number - line) + text
        line = number + text.count("\n")


def wiki_extractor(stream: IO[str], name: str) -> Iterator[str]:
    return ("\n" if _WIKI_TAG.match(line) else line for line in _lines(stream, name))


def parquet(path: Path, field: str | None) -> Iterator[str]:
    library = import_extra("pyarrow.parquet", "parquet", f"Reading {path}")
    try:
        file = library.ParquetFile(path)
        columns = file.schema_arrow.names
        column = _find_column(columns, field)
        if column is None:
            raise _no_column(str(path), columns, field)
        for batch in file.iter_batches(1024, columns=[columns[column]]):
            for value in batch.column(0).to_pylist():
                yield _cell_text(value, str(path)) + "\n"
    except SpembedError:
        raise
    except (ValueError, OSError) as error:
        raise SpembedError(
            f"{path} is not a whole, uncompressed Parquet file ({error}). Write it again."
        ) from error
