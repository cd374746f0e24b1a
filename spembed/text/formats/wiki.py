"""WikiExtractor's output."""

import re
from collections.abc import Iterable, Iterator

from spembed.text.formats.document import Document
from spembed.text.formats.input_file import InputFile
from spembed.text.formats.markup import unescaped
from spembed.text.formats.records import record_lines
from spembed.text.formats.sections import split_documents

_TAG = re.compile(r"""<doc id=(?:"[^"<]*"|[^<>])*+>|</doc>""")


def can_read(file: InputFile) -> bool:
    return file.start.startswith("<doc id=")


def _text(lines: Iterable[tuple[int, str]]) -> Iterator[str]:
    # It escapes its output once more than the wiki did.
    return (unescaped(unescaped(_TAG.sub("\r", line))) for _, line in lines)


def read(file: InputFile) -> Iterator[Document]:
    return split_documents(record_lines(file), _text, file.account)
