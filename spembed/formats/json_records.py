"""JSONL, and JSON arrays of records."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from spembed.errors import SpembedError
from spembed.formats.document import Document
from spembed.formats.records import (
    cell_text,
    find_column,
    laid_out,
    no_column,
    record_lines,
    too_large,
)

MAX_JSON_DEPTH = 500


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


def _texts(records: Iterable[tuple[str, Any]], document: Document) -> Iterator[str]:
    name, field, skipped = document.name, document.options.field, document.notices.skipped_records
    columns: dict[str, None] = {}
    found = lacking = 0
    for place, record in records:
        if isinstance(record, dict):
            column = find_column(list(record), field)
            if column is None:
                lacking += 1
                columns.update(dict.fromkeys(islice(record, 30)) if not found else {})
                if not found and lacking >= 1000:
                    break
                record = None
            else:
                found += 1
                record = list(record.values())[column]
        yield cell_text(record, place) + "\n"
    if lacking and not found:
        raise no_column(name, columns, field)
    skipped[f"record(s) without a field {field or 'text'!r}"] += lacking


def _by_line(document: Document) -> Iterator[tuple[str, Any]]:
    name = document.name
    for number, line in enumerate(record_lines(document), 1):
        bare = line.lstrip("\ufeff").strip()
        yield f"{name}, line {number},", _parse_json(bare, name, number) if bare else None


def _whole(document: Document) -> Iterator[tuple[str, Any]]:
    text = document.text.stream.read(document.longest_record + 1)
    if len(text) > document.longest_record:
        raise too_large(document.name, document.longest_record)
    value = _parse_json(text, document.name, 1)
    for number, record in enumerate(value if isinstance(value, list) else [value], 1):
        yield f"{document.name}, record {number},", record


def _has_lines(document: Document) -> bool:
    if document.suffix in (".jsonl", ".ndjson"):
        return not re.match(r"\[\s*\{", document.start)
    first, line_end, _ = document.start.partition("\n")
    if not re.match(r'\{\s*"', first):
        return False
    try:
        return isinstance(json.loads(first, strict=False), dict)
    except (ValueError, RecursionError):  # A first record may be longer than the sample.
        return not line_end and document.suffix != ".txt"


def claims(document: Document) -> bool:
    return _has_lines(document) or document.suffix in (".json", ".jsonl", ".ndjson")


def read(document: Document) -> Iterator[str]:
    records = _by_line(document) if _has_lines(document) else _whole(document)
    return laid_out(_texts(records, document), document.options)
