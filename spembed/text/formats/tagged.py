"""Words with their tags attached, as `cats_NOUN` or `cats/NNS`."""

import re
from collections.abc import Iterator

from spembed.text.formats.document import Document
from spembed.text.formats.input_file import InputFile
from spembed.text.formats.layout import as_tokens
from spembed.text.formats.records import record_lines

# The Brown corpus writes its tags in small letters, but `new_york` has none.
_TAG = re.compile(r"(?<=\S)(?:[_|][^\sa-z_|]{1,12}|/[^\s/]{1,12})(?!\S)")


def _is_tagged(text: str) -> bool:
    words = text.split()
    return len(_TAG.findall(text)) >= 0.9 * len(words)


def can_read(file: InputFile) -> bool:
    if not _is_tagged(file.start[:5000]) or not _is_tagged(file.start):
        return False
    tags = _TAG.findall(file.start)
    return len(tags) >= 3 and sum(any(map(str.isalpha, tag)) for tag in tags) > len(tags) / 2


def _text(file: InputFile) -> Iterator[str]:
    for line in record_lines(file):
        is_prose = 2 * len(_TAG.findall(line)) < len(line.split())
        yield (
            line if is_prose else as_tokens(_TAG.sub(lambda tag: file.tags.mark(tag[0][1:]), line))
        )


def read(file: InputFile) -> Iterator[Document]:
    yield Document(_text(file))
