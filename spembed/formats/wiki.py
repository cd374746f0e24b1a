"""WikiExtractor's output."""

import re
from collections.abc import Iterator

from spembed.formats.document import Document
from spembed.formats.markup import unescaped
from spembed.formats.records import record_lines

_TAG = re.compile(r"<doc id=.*>$|</doc>$")


def claims(document: Document) -> bool:
    return document.start.startswith("<doc id=")


def read(document: Document) -> Iterator[str]:
    lines = record_lines(document)
    # It escapes its output once more than the wiki did.
    return ("\n" if _TAG.match(line) else unescaped(unescaped(line)) for line in lines)
