"""HTML."""

import re
from collections.abc import Iterator

from spembed.text.formats.dialects import HTML
from spembed.text.formats.document import Document
from spembed.text.formats.input_file import InputFile
from spembed.text.formats.markup import running_text

_START = re.compile(r"(<\?xml[^>]*>\s*|<!--[^>]*>\s*){0,9}<(!doctype html|html|head|body)\b", re.I)


def can_read(file: InputFile) -> bool:
    return file.suffix in (".html", ".htm", ".xhtml") or bool(_START.match(file.start))


def read(file: InputFile) -> Iterator[Document]:
    yield Document(running_text(file, HTML))
