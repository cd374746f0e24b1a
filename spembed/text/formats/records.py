"""What the readers of records share. A line break inside a record becomes \\r, a boundary too."""

import ast
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from spembed.errors import SpembedError, shown
from spembed.options import ReadOptions
from spembed.runner import BASE_MEMORY, JOB_MEMORY
from spembed.storage.decoding import NotTextError
from spembed.storage.npy import PARSING_LITERAL
from spembed.text.formats.accounting import InputAccount
from spembed.text.formats.document import Document, short_fields
from spembed.text.formats.input_file import InputFile
from spembed.text.formats.layout import OWN_TOKEN, own_tokens, unwrap_record
from spembed.text.formats.markup import STRUCTURE, html_text, unescaped
from spembed.text.formats.ruby import without_ruby
from spembed.text.formats.wrapping import UNWRAPPED, unwrap_if_wrapped

MAX_RECORD_CHARACTERS, _BYTES_PER_CHARACTER = 1 << 26, 24
_STRING = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_PRINTED_LIST = re.compile(rf"\[{_STRING}(?:, ?{_STRING}){{0,100000}}+\]")


def without_markup(record: str) -> str:
    """Return a record's text without any HTML. Posts and advertisements often come with their
    HTML.
    """
    if "<" not in record or not STRUCTURE.search(record):
        return unescaped(record)
    body = record.strip("\n")
    return record.replace(body, html_text(body.replace("\r", "<br>")), 1)


def record_document(
    text: str, others: Iterable[tuple[str, object]], options: ReadOptions, account: InputAccount
) -> Document:
    """Return the document of one record, whose other columns give the fields."""
    if not text.strip():
        account.skipped_records += 1
        return Document([text, "\n"])
    account.records += 1
    if not options.tokenized and OWN_TOKEN not in text:
        text = without_ruby(without_markup(text), account)
        if options.unwrap is None and ("\r" in text or "\n" in text):
            note = partial(account.doubt_once, "some records", UNWRAPPED)
            text = "".join(unwrap_if_wrapped([text], note))
    text = unwrap_record(text) if options.unwrap else text
    return Document([text, "\n"], short_fields(others, account))


def record_text(text: str) -> str:
    return text.replace("\r\n", "\r").replace("\n", "\r")


def longest_record(memory: int | None) -> int:
    """Return the most characters that a record may have under a budget."""
    room = math.inf if memory is None else memory - BASE_MEMORY - JOB_MEMORY
    return int(min(MAX_RECORD_CHARACTERS, room / _BYTES_PER_CHARACTER))


def record_lines(file: InputFile) -> Iterator[str]:
    stream, most = file.text.stream, file.longest_record
    for number, line in enumerate(iter(lambda: stream.readline(most + 1), ""), 1):
        if len(line) > most:
            raise too_large(f"{file.name}, line {number},", most)
        yield line


def too_large(place: str, most: int) -> SpembedError:
    enough = (BASE_MEMORY + JOB_MEMORY + _BYTES_PER_CHARACTER * MAX_RECORD_CHARACTERS) >> 20
    budget = f" Or give --memory {enough}M, which holds {MAX_RECORD_CHARACTERS:,}."
    return SpembedError(
        f"{place} is a record of more than {most:,} characters. Split it into records on lines of "
        "their own, or save the text as a plain file, which has no such limit."
        + budget
        * (most < MAX_RECORD_CHARACTERS)
    )


def find_column(columns: Sequence[str], field: str | None) -> int | None:
    wanted = field or "text"
    if wanted in columns:
        return columns.index(wanted)
    folded = [column.strip().casefold() for column in columns]
    return folded.index(wanted.casefold()) if wanted.casefold() in folded else None


def no_column(place: str, columns: Iterable[str], field: str | None) -> NotTextError:
    """Return the error for a table without the text's column.

    A folder's walk skips such a table, which is often one of metadata.
    """
    listed = ", ".join(shown(column, 40) for column in islice(columns, 30)) or "none"
    reason = f"a table with no column named {shown(field or 'text')} (its columns are: {listed})"
    return NotTextError(place, reason, "Name the one that holds the text with --field.")


def listed_text(items: Sequence[str]) -> str:
    """Return the text of a list.

    A list of words is a sentence's tokens. Any other is a document's sentences.
    """
    is_prose = 2 * sum(part.count(" ") > 1 for part in items) >= len(items)
    return record_text("\n".join(items)) if is_prose else own_tokens(items)


def cell_text(value: object, place: str) -> str:
    if isinstance(value, str) and _PRINTED_LIST.fullmatch(value):  # As pandas writes one to CSV.
        with PARSING_LITERAL, suppress(ValueError, SyntaxError):
            value = ast.literal_eval(value)
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return listed_text(value)
    if isinstance(value, dict | list | bytes):
        raise SpembedError(f"{place} holds {shown(value)}, not text. Choose another --field.")
    return "" if value is None else record_text(str(value))
