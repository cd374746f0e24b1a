"""HTML."""

import re
from collections.abc import Iterator

from spembed.formats.document import Document
from spembed.formats.markup import HTML, running_text

_START = re.compile(r"(<\?xml[^>]*>\s*|<!--[^>]*>\s*){0,9}<(!doctype html|html|head|body)\b", re.I)


def claims(document: Document) -> bool:
    return document.suffix in (".html", ".htm", ".xhtml") or bool(_START.match(document.start))


def read(document: Document) -> Iterator[str]:
    return running_text(document.text.stream, document.name, HTML, document.notices.skipped_records)
