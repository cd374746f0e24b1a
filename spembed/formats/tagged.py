"""Words with their tags attached, as `cats_NOUN` or `cats/NNS`."""

import re
from collections.abc import Iterator

from spembed.formats.document import Document
from spembed.formats.layout import as_tokens
from spembed.formats.records import record_lines

# The Brown corpus writes its tags in small letters, but `new_york` has none.
_TAG = re.compile(r"(?<=\S)(?:[_|][^\sa-z_|]{1,12}|/[^\s/]{1,12})(?!\S)")


def claims(document: Document) -> bool:
    words = document.start[:5000].split()
    tags = [found[0] for word in words if (found := _TAG.search(word))]
    has_letters = sum(any(map(str.isalpha, tag)) for tag in tags) > len(tags) / 2
    return len(tags) >= max(3, 0.9 * len(words)) and has_letters


def read(document: Document) -> Iterator[str]:
    lines = record_lines(document)
    return (as_tokens(_TAG.sub("", line)) for line in lines)
