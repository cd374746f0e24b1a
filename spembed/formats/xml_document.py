"""XML. TEI and JATS are known by their elements, so that only their running text is read."""

import re
from collections.abc import Iterator

from spembed.files.decoding import NotTextError
from spembed.formats.document import Document
from spembed.formats.markup import JATS, TEI, Dialect, running_text

_ROOT = re.compile(r"<(?:\w+:)?([^\W\d][\w.-]*)[\s>]")
_TEI_ROOTS, _JATS_ROOTS = ("TEI", "TEI.2", "teiCorpus"), ("article", "pmc-articleset", "book")


def _root(document: Document) -> str:
    found = _ROOT.search(re.sub(r"<!--[^>]*>", "", document.start))
    return found[1] if found else ""


def _is_jats(document: Document) -> bool:
    return _root(document) in _JATS_ROOTS and bool(re.search("<(front|body)\\b", document.start))


def claims(document: Document) -> bool:
    return document.start.startswith("<") and (
        document.suffix in (".xml", ".nxml", ".tei")
        or document.start.startswith("<?xml")
        or _root(document) in (*_TEI_ROOTS, "mediawiki")
        or _is_jats(document)
    )


def read(document: Document) -> Iterator[str]:
    if _root(document) == "mediawiki":
        way_out = "Run WikiExtractor on it, and give its output."
        raise NotTextError(document.name, "a MediaWiki dump, full of wiki markup", way_out)
    dialect = TEI if _root(document) in _TEI_ROOTS else JATS if _is_jats(document) else Dialect()
    skipped = document.notices.skipped_records
    return running_text(document.text.stream, document.name, dialect, skipped)
