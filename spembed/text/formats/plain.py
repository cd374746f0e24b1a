"""Plain text: whatever no other reader claims."""

import re
from collections.abc import Iterator
from functools import cache

from spembed.storage.decoding import NotTextError
from spembed.text.formats import layout
from spembed.text.formats.document import Document
from spembed.text.formats.input_file import BLOCK_CHARACTERS, InputFile, in_blocks
from spembed.text.formats.markup import ENTITY, STRUCTURE, unescaped, whole_entities
from spembed.text.formats.records import record_lines, without_markup
from spembed.text.formats.ruby import RUBY, without_ruby
from spembed.text.formats.wrapping import UNWRAPPED, unwrap_if_wrapped

# Only a line that breaks a word ends so.
_OCR_BREAK = re.compile(r"[^\W\d_][⸗¬] ?\n[^\W\d_]")
_ONE_WORD, _TELLING_LINES = re.compile(rf"[^\s{layout.UNSPACED}]+\s*"), 10
_NUMBERS = re.compile(r"^\S+( -?[0-9]+(\.[0-9]+)?(e-?[0-9]+)?){8}")


def can_read(file: InputFile) -> bool:
    return True


def _advice_on_columns(rows: list[str]) -> str:
    """Return how to have a file read as tokens or a table, if it looks like that and not prose."""
    if len(rows) < _TELLING_LINES:
        return ""
    if all("\t" in row.strip() for row in rows):
        return (
            "{} was read as prose, with all its columns. Name it .tsv if it is a table, "
            "or .vert if it has a token to a line."
        )
    if sum(map(bool, map(_ONE_WORD.fullmatch, rows))) > 0.95 * len(rows):
        return "{} has one word to a line, which no pattern joins. For running text, name it .vert."
    return ""


def _text(file: InputFile) -> Iterator[str]:
    blocks: Iterator[str] = iter(lambda: file.text.stream.read(BLOCK_CHARACTERS), "")
    sample = "" if file.options.tokenized else file.text.sample
    rows = [line for line in file.lines if line.strip()]
    if rows and all(map(_NUMBERS.search, rows[len(rows) > 1 :])):  # A header may come first.
        way_out = "Give text here. `eval --vectors` and `build --prior` read vectors."
        raise NotTextError(file.name, "a table of numbers, such as word vectors", way_out)
    if STRUCTURE.search(sample):
        blocks = in_blocks(map(without_markup, record_lines(file)))
    elif ENTITY.search(sample):
        blocks = map(unescaped, whole_entities(blocks))
    elif RUBY.search(sample):
        blocks = in_blocks(without_ruby(line, file.account) for line in record_lines(file))
    if advice := _advice_on_columns(rows):
        file.account.doubt(file.name, advice)
    if file.options.unwrap or (file.options.unwrap is None and _OCR_BREAK.search(sample)):
        return layout.unwrap_stream(blocks)
    if file.options.unwrap is None and not file.options.tokenized:
        return unwrap_if_wrapped(blocks, cache(lambda: file.account.doubt(file.name, UNWRAPPED)))
    return blocks


def read(file: InputFile) -> Iterator[Document]:
    yield Document(_text(file))
