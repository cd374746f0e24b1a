"""Plain text: whatever no other reader claims."""

from collections.abc import Iterator

from spembed.formats import layout
from spembed.formats.document import BLOCK_CHARACTERS, Document


def claims(document: Document) -> bool:
    return True


def read(document: Document) -> Iterator[str]:
    blocks = iter(lambda: document.text.stream.read(BLOCK_CHARACTERS), "")
    if document.options.unwrap:
        return layout.unwrap_stream(blocks)
    if layout.looks_wrapped(document.text.sample):
        document.notices.note(
            document.name,
            "The lines of {} look hard-wrapped, which loses the pairs at each line end. "
            "Read the text with --unwrap to join each paragraph's lines.",
        )
    return blocks
