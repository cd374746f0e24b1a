"""The readers, in the order in which they are offered a file.

A reader is a module with `claims(file)` and `read(file)`, which yields documents. Together their
texts have one line end for each line of the file, so that quotes keep their line numbers.
`archives` opens a file into several, each of which is offered in turn.
"""

from types import ModuleType

from spembed.text.formats import (
    json_records,
    mail,
    markdown,
    ocr,
    parquet,
    plain,
    subtitles,
    tabular,
    tagged,
    vertical,
    web_page,
    wiki,
    xml_document,
)
from spembed.text.formats.input_file import InputFile

# Raise it when a file would be read as other text.
VERSION = 6
READERS = (
    *(parquet, markdown, subtitles, mail, json_records, web_page, ocr, vertical, wiki),
    *(xml_document, tabular, tagged, plain),
)


def reader_for(file: InputFile) -> ModuleType:
    return next(reader for reader in READERS if reader.can_read(file))
