"""XML. TEI, JATS and feeds are known by their elements, so that only their running text is read."""

import re
from collections.abc import Iterator
from itertools import chain

from spembed.storage.decoding import NotTextError
from spembed.text.formats.dialects import FEED, JATS, OTHER_XML, TEI
from spembed.text.formats.document import Document, short_fields
from spembed.text.formats.headers import JATS_HEADER, TEI_HEADER, Header
from spembed.text.formats.input_file import InputFile
from spembed.text.formats.markup import NEXT_DOCUMENT, running_text

_ROOT = re.compile(r"<(?:\w+:)?([^\W\d][\w.-]*)[\s>]")
_DIALECTS = {"TEI": TEI, "TEI.2": TEI, "teiCorpus": TEI, "rss": FEED, "feed": FEED}
_UNREAD = {
    "mediawiki": (
        "a MediaWiki dump, full of wiki markup",
        "Run WikiExtractor on it, and give its output.",
    ),
    "mets": ("a METS list of a document's files", "Give the ALTO or PAGE files that it names."),
}
_JATS_ROOTS = "article", "pmc-articleset", "book"


def root_of(file: InputFile) -> str:
    found = _ROOT.search(re.sub(r"<!--[^>]*>", "", file.start))
    return found[1] if found else ""


def _is_jats(file: InputFile) -> bool:
    return root_of(file) in _JATS_ROOTS and bool(re.search("<(front|body)\\b", file.start))


def can_read(file: InputFile) -> bool:
    return file.start.startswith("<") and (
        file.suffix in (".xml", ".nxml", ".tei")
        or file.start.startswith("<?xml")
        or root_of(file) in (*_DIALECTS, *_UNREAD)
        or _is_jats(file)
    )


def read(file: InputFile) -> Iterator[Document]:
    if root_of(file) in _UNREAD:
        raise NotTextError(file.name, *_UNREAD[root_of(file)])
    dialect = _DIALECTS.get(root_of(file), JATS if _is_jats(file) else OTHER_XML)
    header = Header({TEI: TEI_HEADER, JATS: JATS_HEADER}.get(dialect, {}))

    pieces = running_text(file, dialect, header)
    rest: list[str] = [""]

    def text(document: Document) -> Iterator[str]:
        """Yield the text up to the next document, and leave what follows it in `rest`."""
        for piece in chain([rest.pop()], pieces):
            own, *following = piece.split(NEXT_DOCUMENT, 1)
            yield own
            if following:
                rest.extend(following)
                break
        document.fields = short_fields(header.fields().items(), file.account)

    while rest:
        document = Document(())
        document.text = text(document)
        yield document
