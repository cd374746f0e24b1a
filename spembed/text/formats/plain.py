"""Plain text: whatever no other reader claims."""

import re
from collections.abc import Iterator

from spembed.storage.decoding import NotTextError
from spembed.text.formats import layout
from spembed.text.formats.document import Document
from spembed.text.formats.input_file import BLOCK_CHARACTERS, InputFile
from spembed.text.formats.markup import ENTITY, STRUCTURE, unescaped, whole_entities
from spembed.text.formats.records import record_lines, without_markup

# Only a line that breaks a word ends so.
_OCR_BREAK = re.compile(r"[^\W\d_][⸗¬] ?\n[^\W\d_]")
_NUMBERS = re.compile(r"^\S+( -?[0-9]+(\.[0-9]+)?(e-?[0-9]+)?){8}")


def claims(file: InputFile) -> bool:
    return True


def _text(file: InputFile) -> Iterator[str]:
    blocks: Iterator[str] = iter(lambda: file.text.stream.read(BLOCK_CHARACTERS), "")
    sample = "" if file.options.tokenized else file.text.sample
    rows = [line for line in file.lines if line.strip()]
    if rows and all(map(_NUMBERS.search, rows[len(rows) > 1 :])):  # A header may come first.
        way_out = "Give text here. `eval --vectors` and `build --prior` read vectors."
        raise NotTextError(file.name, "a table of numbers, such as word vectors", way_out)
    if STRUCTURE.search(sample):
        blocks = map(without_markup, record_lines(file))
    elif ENTITY.search(sample):
        blocks = map(unescaped, whole_entities(blocks))
    if file.options.unwrap or (file.options.unwrap is None and _OCR_BREAK.search(sample)):
        return layout.unwrap_stream(blocks)
    if layout.looks_wrapped(file.text.sample):
        file.account.doubt(
            file.name,
            "The lines of {} look hard-wrapped, which loses the pairs at each line end. "
            "Read the text with --unwrap to join each paragraph's lines.",
        )
    return blocks


def read(file: InputFile) -> Iterator[Document]:
    yield Document(_text(file))
