"""What the readers of records share. A line break inside a record becomes \\r, a boundary too."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import IO

from spembed.errors import SpembedError, shown
from spembed.formats.layout import unwrap_record
from spembed.options import ReadOptions

MAX_RECORD_CHARACTERS = 1 << 26


def laid_out(records: Iterator[str], options: ReadOptions) -> Iterator[str]:
    return map(unwrap_record, records) if options.unwrap else records


def record_text(text: str) -> str:
    return text.replace("\r\n", "\r").replace("\n", "\r")


def record_lines(stream: IO[str], name: str) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: stream.readline(MAX_RECORD_CHARACTERS + 1), ""), 1):
        if len(line) > MAX_RECORD_CHARACTERS:
            raise too_large(f"{name}, line {number},")
        yield line


def too_large(place: str) -> SpembedError:
    return SpembedError(
        f"{place} is a record of more than {MAX_RECORD_CHARACTERS:,} characters. Split it into "
        "records on lines of their own, or save the text as a plain file, which has no such limit."
    )


def find_column(columns: Sequence[str], field: str | None) -> int | None:
    wanted = field or "text"
    if wanted in columns:
        return columns.index(wanted)
    folded = [column.strip().casefold() for column in columns]
    return folded.index(wanted.casefold()) if wanted.casefold() in folded else None


def no_column(place: str, columns: Iterable[str], field: str | None) -> SpembedError:
    listed = ", ".join(shown(column, 40) for column in islice(columns, 30)) or "none"
    return SpembedError(
        f"{place} has no column named {shown(field or 'text')}. Its columns are: {listed}. "
        "Name the one that holds the text with --field."
    )


def cell_text(value: object, place: str) -> str:
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        # A list without spaces is a sentence's tokens; any other is a document's paragraphs.
        value = ("\n" if any(" " in part for part in value) else " ").join(value)
    if isinstance(value, dict | list | bytes):
        raise SpembedError(f"{place} holds {shown(value)}, not text. Choose another --field.")
    return "" if value is None else record_text(str(value))
