"""JSONL, and JSON arrays of records."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from spembed.errors import SpembedError
from spembed.text.formats.document import Document
from spembed.text.formats.input_file import InputFile
from spembed.text.formats.records import (
    cell_text,
    find_column,
    no_column,
    record_document,
    record_lines,
    too_large,
)

MAX_JSON_DEPTH = 500
_BLANK_LINE = object()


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


def _documents(records: Iterable[tuple[str, Any]], file: InputFile) -> Iterator[Document]:
    name, field = file.name, file.options.field
    columns: dict[str, None] = {}
    found = lacking = 0
    for place, record in records:
        if record is _BLANK_LINE:
            yield Document(["\n"])
            continue
        others = []
        if isinstance(record, dict):
            column = find_column(list(record), field)
            if column is None and "field" in file.options.remembered:
                column = find_column(list(record), None)
            if column is None:
                lacking += 1
                columns.update(dict.fromkeys(islice(record, 30)) if not found else {})
                if not found and lacking >= 1000:
                    break
                record = None
            else:
                found += 1
                others = list(record.items())
                record = others.pop(column)[1]
        yield record_document(cell_text(record, place), others, file.options, file.account)
    if lacking and not found:
        raise no_column(name, columns, field)
    if lacking:
        file.account.doubt(name, f"Some records of {{}} have no field {field or 'text'!r}.")


def _by_line(file: InputFile) -> Iterator[tuple[str, Any]]:
    name = file.name
    for number, line in enumerate(record_lines(file), 1):
        bare = line.lstrip("\ufeff").strip()
        yield f"{name}, line {number},", _parse_json(bare, name, number) if bare else _BLANK_LINE


def _whole(file: InputFile) -> Iterator[tuple[str, Any]]:
    text = file.text.stream.read(file.longest_record + 1)
    if len(text) > file.longest_record:
        raise too_large(file.name, file.longest_record)
    value = _parse_json(text, file.name, 1)
    for number, record in enumerate(value if isinstance(value, list) else [value], 1):
        yield f"{file.name}, record {number},", record


def _has_lines(file: InputFile) -> bool:
    if file.suffix in (".jsonl", ".ndjson"):
        return not re.match(r"\[\s*\{", file.start)
    first, line_end, _ = file.start.partition("\n")
    if not re.match(r'\{\s*"', first):
        return False
    # A broken line among records is an error, but prose after a record is prose.
    others = [line.lstrip("\ufeff \t") for line in file.lines if line.strip()]
    if file.suffix != ".json" and not all(line.startswith("{") for line in others):
        return False
    try:
        return isinstance(json.loads(first, strict=False), dict)
    except (ValueError, RecursionError):  # A first record may be longer than the sample.
        return not line_end and file.suffix != ".txt"


def can_read(file: InputFile) -> bool:
    return _has_lines(file) or file.suffix in (".json", ".jsonl", ".ndjson")


def read(file: InputFile) -> Iterator[Document]:
    return _documents(_by_line(file) if _has_lines(file) else _whole(file), file)
