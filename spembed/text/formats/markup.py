"""The running text of HTML and XML, read as a stream. No entity is expanded or fetched."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html.entities import html5
from typing import Any

from spembed.errors import SpembedError
from spembed.text.formats.dialects import HTML, TEI, Dialect
from spembed.text.formats.headers import Header
from spembed.text.formats.input_file import BLOCK_CHARACTERS, InputFile
from spembed.text.formats.layout import BROKEN_WORD, SOFT_LINE_END, softly_broken
from spembed.text.tags import Tags

ENTITY = re.compile(r"&(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[^\W\d][\w.:-]{0,63});")
# These tags show that a post or a record is HTML. Others may be what it talks about.
STRUCTURE = re.compile(r"<(br ?/?|/(p|li|div|a|span|td|h[1-6]))>", re.IGNORECASE)
MAX_DEPTH = 2000
# It parts the documents of one file. XML cannot hold it.
NEXT_DOCUMENT = "\0"
_XML_ENTITIES = ("amp", "lt", "gt", "quot", "apos")
_HELD_CHARACTERS = 1 << 20
_DECLARED = re.compile(
    rb"""<(?:\?xml|meta)\b[^>]*?(?:encoding|charset)\s*=\s*["']?\s*([\w.:-]+)""", re.I
)
_ESCAPED_TAG = re.compile(r"</[a-z][a-z0-9]{0,9}>|<(br|p|img)\b[^<>]{0,999}>", re.IGNORECASE)
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_NOTE_MARK = re.compile(r"[\d\s,–*†‡§]+|\[[^\]]*\]")
_CLOSING_MARKS, _OPENING_MARKS = frozenset([*",.)]…;:!?", "..."]), frozenset("([¿¡")
_OPEN_ENTITY = re.compile(r"&[#\w.:-]{0,64}\Z")


@dataclass(slots=True)
class _Element:
    name: str
    is_kept: bool
    gap: str
    attributes: Any
    is_raised: bool = False
    # Of an element that offers several readings: whether one of them was taken.
    has_reading: bool = False


def _is_hidden(attributes: Any) -> bool:
    return "hidden" in attributes or bool(_HIDING_STYLE.search(attributes.get("style", "")))


class _Collector:
    """lxml's parser target. A line of the file is a soft line end, and a block a hard one.

    White space waits until the next text shows whether it parts two words.
    """

    def __init__(
        self, dialect: Dialect, header: Header, lemmas: Counter[tuple[str, str]], tags: Tags
    ) -> None:
        self._tags = tags
        self._dialect, self._header, self._lemmas = dialect, header, lemmas
        self.line, self._passed_lines, self._owed_lines = 0, 0, 0
        self.pieces: list[str] = []
        self._open = [_Element("", True, "", {})]
        self._has_text, self._preformatted = [False], 0
        self._data: list[str] = []
        # The pieces so far of a token that has a lemma.
        self._word: list[str] | None = None
        self._size, self._gap, self._hyphen, self._tail, self._is_glued = 0, "", "", "", False

    def _part(self, gap: str) -> None:
        self._gap = "\r" if "\r" in (gap, self._gap) else gap or self._gap
        self._is_glued &= self._gap != "\r"

    def _wait(self, space: str) -> None:
        self._owed_lines += space.count("\n")
        ends_line = "\r" in space or (self._preformatted and "\n" in space)
        self._part("\r" if ends_line else " " * bool(space))

    def _write(self, text: str) -> None:
        self._wait(text[: len(text) - len(text.lstrip())])
        if not (word := text.strip()):
            return
        if self._word is not None:
            is_apart = self._word and self._gap and not self._is_glued
            self._word.append(
                " " * bool(is_apart) + word.rstrip("-¬⸗\u00ad" if len(word) > 1 else "")
            )
        if self._gap and not self._is_glued:
            lines = SOFT_LINE_END * self._owed_lines
            self.pieces += [self._hyphen, self._gap.strip(" " * bool(lines)), lines]
            self._owed_lines = 0
        elif self._hyphen:
            self.pieces.append(BROKEN_WORD if self._gap else self._hyphen)
        self._hyphen = word[-1] if word[-1] in "-¬⸗\u00ad" and word[-2:-1].isalpha() else ""
        body = word.removesuffix(self._hyphen)
        self.pieces.append(body if self._preformatted else softly_broken(body))
        self._gap, self._is_glued, self._tail = (
            "",
            False,
            (self._tail * (not self._gap) + word)[-3:],
        )
        self._has_text[-1] = True
        self._wait(text[len(text.rstrip()) :])

    def _is_power(self) -> bool:
        """Return whether a superscript here is a power, as in `km²`.

        A note is a link or ends a word.
        """
        if any(element.name == "a" for element in self._open[-2:]):
            return False
        return self._tail[-1:].isalnum() and not (len(self._tail) == 3 and self._tail.isalpha())

    def _flush(self) -> None:
        text, element, self._size = "".join(self._data), self._open[-1], 0
        self._data.clear()
        if not (text and element.is_kept):
            return
        self._passed_lines += text.count("\n")
        word, join = text.strip(), element.attributes.get("join", "")
        if element.is_raised and _NOTE_MARK.fullmatch(word) and not self._is_power():
            return self._write(" " + "\n" * text.count("\n"))
        if self._dialect.holds_html and _ESCAPED_TAG.search(text):
            lines, text = text.count("\n"), html_text(text).replace(SOFT_LINE_END, "\n")
            self._passed_lines += text.count("\n") - lines
            self._part("\r")
        elif self._dialect.holds_html:
            text = unescaped(text)
        is_token = element.name in ("w", "pc", "c") and self._dialect is TEI and word
        self._is_glued |= bool(is_token) and word in _CLOSING_MARKS and self._gap != "\r"
        self._write(text)
        is_opening = word in _OPENING_MARKS or (join in ("right", "both") and not word.isalnum())
        self._is_glued |= bool(is_token) and is_opening and self._gap != "\r"

    def _start_document(self) -> None:
        """Start a new document.

        A document starts after a hard line end, which takes the place of one of the file's.
        """
        self._passed_lines += not self._owed_lines
        self.pieces += [self._hyphen, SOFT_LINE_END * (self._owed_lines - 1), "\n", NEXT_DOCUMENT]
        self._owed_lines, self._gap, self._hyphen = 0, "", ""
        self._header.start_document()

    def start(self, tag: str, attributes: Any) -> None:
        self._flush()
        dialect, parent = self._dialect, self._open[-1]
        name = tag.rpartition("}")[2].rpartition(":")[2].lower()
        self._header.start(name, attributes)
        guises = name, f"{parent.name}/{name}", f"{name}.{attributes.get('type')}"
        is_shown = dialect.skipped.isdisjoint(guises) and not (
            dialect is HTML and _is_hidden(attributes)
        )
        if is_shown and parent.name in dialect.alternatives:
            is_shown, parent.has_reading = not parent.has_reading, True
        is_kept = name in dialect.kept or (parent.is_kept and is_shown)
        flows = dialect.inline is None or name in dialect.inline or self._has_text[-1]
        gap = "\r" if name in dialect.blocks or not flows else " " * (name in dialect.spaced)
        self._owed_lines += max(0, self.line - self._passed_lines)
        self._passed_lines = max(self.line, self._passed_lines)
        if parent.is_kept:
            self._part(gap)
            self._is_glued |= attributes.get("break") == "no" and self._gap != "\r"
        if name == dialect.document and len(self._open) > 1:
            self._start_document()
        if name == "w" and "lemma" in attributes:
            self._word = []
        is_raised = name == "sup" or parent.is_raised
        self._open.append(_Element(name, is_kept, gap, attributes, is_raised))
        self._has_text.append(gap != "\r" and self._has_text[-1])
        self._preformatted += name == "pre"
        if len(self._open) > MAX_DEPTH:
            raise RecursionError

    def end(self, tag: str) -> None:
        self._flush()
        self._header.end()
        element, had_text = self._open.pop(), self._has_text.pop()
        self._has_text[-1] |= had_text and element.gap != "\r"
        self._preformatted -= element.name == "pre"
        if element.name == "w" and self._word is not None:
            form, lemma = "".join(self._word), element.attributes.get("lemma", "").split()
            if form and lemma:
                self._lemmas[" ".join(form.split()), " ".join(lemma)] += 1
            self._word = None
        if element.name == "w" and element.is_kept and had_text:
            self.pieces.append(self._tags.mark(element.attributes.get("pos", "")))
        self._part(element.gap if element.is_kept else "")

    def data(self, text: str) -> None:
        self._header.data(text)
        self._data.append(text)
        self._size += len(text)
        if self._size > _HELD_CHARACTERS:
            self._flush()

    def close(self) -> None:
        self._flush()
        self.pieces += [self._hyphen, self._gap, SOFT_LINE_END * self._owed_lines]


def whole_entities(pieces: Iterator[str]) -> Iterator[str]:
    """Yield the same text, cut nowhere inside an entity."""
    carried = ""
    for piece in pieces:
        text = carried + piece
        opened = _OPEN_ENTITY.search(text, max(0, len(text) - 70))
        carried = opened[0] if opened else ""
        yield text.removesuffix(carried)
    yield carried


def unescaped(text: str) -> str:
    """Return entities as their characters. Without its semicolon, `&copy` is text."""

    def character(found: re.Match[str]) -> str:
        is_known = found[1][0] == "#" or f"{found[1]};" in html5
        return html.unescape(found[0]).replace("\n", "\r") if is_known else found[0]

    return ENTITY.sub(character, text) if "&" in text else text


def _by_number(text: str, skipped: Counter[str]) -> str:
    """Return XML without a named entity: HTML's become numbers, and a file's own are left out."""

    def numbered(found: re.Match[str]) -> str:
        if found[1][0] == "#" or found[1] in _XML_ENTITIES:
            return found[0]
        if f"{found[1]};" not in html5:
            skipped["use(s) of XML entities, which are never expanded"] += 1
        return "".join(f"&#{ord(character)};" for character in html5.get(f"{found[1]};", " "))

    return ENTITY.sub(numbered, text) if "&" in text else text


def parser_input(file: InputFile, *, is_html: bool) -> Iterator[bytes]:
    """Yield a file's lines for lxml, in UTF-8.

    An editor that saves a file as Unicode leaves its old declaration standing.
    """
    is_unicode = file.text.codec.startswith("utf") and not file.head.isascii()
    if (declared := _DECLARED.search(file.head)) and not (is_unicode or file.options.encoding):
        file.text.declare(declared[1].decode())
    started, stream = False, file.text.stream
    for piece in whole_entities(iter(lambda: stream.readline(BLOCK_CHARACTERS), "")):
        text = piece if started else piece.lstrip()  # XML allows nothing before its header.
        started = started or bool(text)
        text = text if is_html else _by_number(text, file.account.left_out)
        yield text.encode("utf-8", "replace")


def broken_markup(name: str, line: int, error: Exception) -> SpembedError:
    cause = getattr(error, "msg", None) or f"elements nest deeper than {MAX_DEPTH:,} levels"
    return SpembedError(f"{name}, line {line}, has broken markup ({cause}). Mend it there.")


def _parsed(
    pieces: Iterable[bytes],
    name: str,
    collector: _Collector,
    *,
    is_html: bool,
) -> Iterator[str]:
    from lxml import etree

    options, started = {"target": collector, "encoding": "utf-8", "no_network": True}, False
    parser = (
        etree.HTMLParser(huge_tree=True, **options)
        if is_html
        else etree.XMLParser(resolve_entities=False, **options)
    )
    try:
        for piece in pieces:
            if started := started or bool(piece):
                parser.feed(piece)
            collector.line += piece.endswith(b"\n") or not started
            yield "".join(collector.pieces)
            collector.pieces.clear()
        if started:
            parser.close()
    except (etree.LxmlError, RecursionError) as error:
        raise broken_markup(name, collector.line + 1, error) from error
    yield "".join(collector.pieces)


def running_text(file: InputFile, dialect: Dialect, header: Header | None = None) -> Iterator[str]:
    collector, is_html = (
        _Collector(dialect, header or Header({}), file.lemmas, file.tags),
        dialect is HTML,
    )
    return _parsed(parser_input(file, is_html=is_html), file.name, collector, is_html=is_html)


def html_text(markup: str) -> str:
    """Return the running text of some HTML that stands inside another file."""
    lines = markup.encode("utf-8", "replace").splitlines(keepends=True)
    collector = _Collector(HTML, Header({}), Counter(), Tags())
    return "".join(_parsed(lines, "A record", collector, is_html=True))
