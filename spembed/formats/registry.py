"""The readers, in the order in which they are offered a file.

A reader is a module with `claims(document)` and `read(document)`. It yields text with one \\n for
each line of the file, so that quotes keep their line numbers. `archives` opens a file into
several, each of which is offered in turn.
"""

from types import ModuleType

from spembed.formats import (
    json_records,
    parquet,
    plain,
    tabular,
    tagged,
    vertical,
    web_page,
    wiki,
    xml_document,
)
from spembed.formats.document import Document

# Raise it when a file would be read as other text.
VERSION = 2
READERS = (parquet, json_records, web_page, vertical, wiki, xml_document, tabular, tagged, plain)
# Each line that these yield is a record, which `thesaurus --search` takes for a document.
RECORD_READERS = (parquet, json_records, tabular)


def reader_for(document: Document) -> ModuleType:
    return next(reader for reader in READERS if reader.claims(document))
