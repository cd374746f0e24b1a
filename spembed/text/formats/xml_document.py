"""XML. TEI, JATS and ALTO are known by their elements, so that only their running text is read."""

import re
from collections.abc import Iterator

from spembed.storage.decoding import NotTextError
from spembed.text.formats.document import Document, short_fields
from spembed.text.formats.headers import JATS_HEADER, TEI_HEADER, Header
from spembed.text.formats.input_file import InputFile
from spembed.text.formats.markup import ALTO, JATS, TEI, Dialect, running_text

_ROOT = re.compile(r"<(?:\w+:)?([^\W\d][\w.-]*)[\s>]")
_DIALECTS = {"TEI": TEI, "TEI.2": TEI, "teiCorpus": TEI, "alto": ALTO}
_JATS_ROOTS = "article", "pmc-articleset", "book"


def _root(file: InputFile) -> str:
    found = _ROOT.search(re.sub(r"<!--[^>]*>", "", file.start))
    return found[1] if found else ""


def _is_jats(file: InputFile) -> bool:
    return _root(file) in _JATS_ROOTS and bool(re.search("<(front|body)\\b", file.start))


def claims(file: InputFile) -> bool:
    return file.start.startswith("<") and (
        file.suffix in (".xml", ".nxml", ".tei")
        or file.start.startswith("<?xml")
        or _root(file) in (*_DIALECTS, "mediawiki")
        or _is_jats(file)
    )


def read(file: InputFile) -> Iterator[Document]:
    if _root(file) == "mediawiki":
        way_out = "Run WikiExtractor on it, and give its output."
        raise NotTextError(file.name, "a MediaWiki dump, full of wiki markup", way_out)
    dialect = _DIALECTS.get(_root(file), JATS if _is_jats(file) else Dialect())
    header = Header({TEI: TEI_HEADER, JATS: JATS_HEADER}.get(dialect, {}))

    def text() -> Iterator[str]:
        yield from running_text(file.text.stream, file.name, dialect, file.account.left_out, header)
        document.fields = short_fields(header.fields().items(), file.account)

    document = Document(text())
    yield document
