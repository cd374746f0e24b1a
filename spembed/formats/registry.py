"""The readers, in the order in which they are offered a file.

A reader is a module with `claims(document)` and `read(document)`. It yields text with one \\n for
each line of the file, so that quotes keep their line numbers.
"""

from collections.abc import Iterator

from spembed.formats import json_records, parquet, plain, tabular, wiki
from spembed.formats.document import Document

# Raise it when a file would be read as other text.
VERSION = 1
READERS = (parquet, json_records, tabular, wiki, plain)


def read(document: Document) -> Iterator[str]:
    return next(reader for reader in READERS if reader.claims(document)).read(document)
