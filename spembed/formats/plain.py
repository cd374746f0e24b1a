"""Plain text: whatever no other reader claims."""

import re
from collections.abc import Iterator

from spembed.files.decoding import NotTextError
from spembed.formats import layout
from spembed.formats.document import BLOCK_CHARACTERS, Document
from spembed.formats.markup import ENTITY, STRUCTURE, unescaped, whole_entities
from spembed.formats.records import record_lines, without_markup

_NUMBERS = re.compile(r"^\S+( -?[0-9]\.[0-9]+(e-?[0-9]+)?){8}")


def claims(document: Document) -> bool:
    return True


def read(document: Document) -> Iterator[str]:
    blocks: Iterator[str] = iter(lambda: document.text.stream.read(BLOCK_CHARACTERS), "")
    sample = "" if document.options.tokenized else document.text.sample
    if sum(bool(_NUMBERS.search(line)) for line in document.lines) > len(document.lines) // 2:
        way_out = "Give text here. `eval --vectors` and `build --prior` read vectors."
        raise NotTextError(document.name, "a table of numbers, such as word vectors", way_out)
    if STRUCTURE.search(sample):
        blocks = map(without_markup, record_lines(document))
    elif ENTITY.search(sample):
        blocks = map(unescaped, whole_entities(blocks))
    if document.options.unwrap:
        return layout.unwrap_stream(blocks)
    if layout.looks_wrapped(document.text.sample):
        document.notices.note(
            document.name,
            "The lines of {} look hard-wrapped, which loses the pairs at each line end. "
            "Read the text with --unwrap to join each paragraph's lines.",
        )
    return blocks
