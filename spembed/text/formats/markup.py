"""The running text of HTML and XML, read as a stream. No entity is expanded or fetched."""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from html.entities import html5
from typing import IO, Any

from spembed.errors import SpembedError
from spembed.text.formats.headers import Header
from spembed.text.formats.input_file import BLOCK_CHARACTERS
from spembed.text.formats.layout import SOFT_LINE_END

ENTITY = re.compile(r"&(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[^\W\d][\w.:-]{0,63});")
# These tags show that a post or a record is HTML. Others may be what it talks about.
STRUCTURE = re.compile(r"<(br ?/?|/(p|li|div|a|span|td|h[1-6]))>", re.IGNORECASE)
MAX_DEPTH = 2000
_XML_ENTITIES = ("amp", "lt", "gt", "quot", "apos")
_OPEN_ENTITY = re.compile(r"&[#\w.:-]{0,64}\Z")


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


@dataclass(frozen=True)
class Dialect:
    """A `block` ends a line, and so does any element outside running text if it is not `inline`.

    Text is left out inside what is `skipped`, except inside what is `kept`.
    """

    skipped: frozenset[str] = frozenset()
    kept: frozenset[str] = frozenset()
    blocks: frozenset[str] = _names("p title head div sec section item list-item l caption")
    inline: frozenset[str] | None = _names(
        "a b i u em strong sub sup span italic bold sc underline monospace hi emph emphasis q "
        "foreign name persname placename orgname rs term date num seg choice corr reg expan abbr "
        "said quote ref xref ext-link link named-content styled-content inline-formula w c pc lb pb"
    )
    spaced: frozenset[str] = _names("lb pb cb w break")
    # The text that an element holds in its attributes.
    attribute_text: Callable[[str, Any], str] | None = None


def _alto_word(name: str, attributes: Any) -> str:
    """A word that is broken at a line's end stands whole in its first part."""
    if name != "string":
        return ""
    part = attributes.get("SUBS_TYPE") if attributes.get("SUBS_CONTENT") else None
    if part == "HypPart2":
        return ""
    return attributes.get("SUBS_CONTENT" if part == "HypPart1" else "CONTENT", "") + " "


HTML = Dialect(
    # Not the head itself: in a page without <body>, the parser puts an <article> there.
    skipped=_names("title script style template noscript nav footer svg math select iframe rt"),
    blocks=_names(
        "address article aside blockquote body br button caption dd details div dl dt figcaption "
        "figure form h1 h2 h3 h4 h5 h6 header hr li main ol p pre section summary table td th tr ul"
    ),
    inline=None,
    spaced=_names("img"),
)
JATS = Dialect(
    skipped=_names(
        "front front-stub back ref-list table table-wrap xref disp-formula inline-formula math "
        "tex-math label object-id permissions supplementary-material processing-meta fn"
    ),
    kept=_names("abstract"),
)
TEI = Dialect(
    skipped=_names(
        "teiheader titlepage facsimile standoff note fw table formula listbibl bibl biblstruct del "
        "choice/sic choice/orig choice/abbr ref.bibr ref.figure ref.table ref.foot"
    )
)


ALTO = Dialect(
    skipped=_names("description styles tags alternative glyph"),
    blocks=_names("textblock"),
    inline=None,
    spaced=_names(""),
    attribute_text=_alto_word,
)


class _Collector:
    """lxml's parser target. A line of the file is a soft line end, and a block a hard one."""

    def __init__(self, dialect: Dialect, header: Header) -> None:
        self._header = header
        self.dialect, self.line, self._written_lines = dialect, 0, 0
        self.pieces: list[str] = []
        # For each open element: its name, whether its text is kept, and what follows its end.
        self._open = [("", True, "")]
        self._has_text, self._preformatted = [False], 0

    def _catch_up(self) -> None:
        if self.line > self._written_lines:
            self.pieces.append(SOFT_LINE_END * (self.line - self._written_lines))
            self._written_lines = self.line

    def start(self, tag: str, attributes: Any) -> None:
        dialect, (parent, is_kept, _) = self.dialect, self._open[-1]
        name = tag.rpartition("}")[2].rpartition(":")[2].lower()
        self._header.start(name, attributes)
        guises = name, f"{parent}/{name}", f"{name}.{attributes.get('type')}"
        is_kept = name in dialect.kept or (is_kept and dialect.skipped.isdisjoint(guises))
        flows = dialect.inline is None or name in dialect.inline or self._has_text[-1]
        gap = " " if name in dialect.spaced and attributes.get("break") != "no" else ""
        gap = "\r" if name in dialect.blocks or not flows else gap
        self._catch_up()
        self.pieces.append(gap if self._open[-1][1] else "")
        self._open.append((name, is_kept, gap))
        self._has_text.append(gap != "\r" and self._has_text[-1])
        self._preformatted += name == "pre"
        if dialect.attribute_text and is_kept:
            self.pieces.append(dialect.attribute_text(name, attributes))
        if len(self._open) > MAX_DEPTH:
            raise RecursionError

    def end(self, tag: str) -> None:
        self._header.end()
        name, is_kept, gap = self._open.pop()
        had_text = self._has_text.pop()
        self._has_text[-1] |= had_text and gap != "\r"
        self._preformatted -= name == "pre"
        self.pieces.append(gap if is_kept else "")

    def data(self, text: str) -> None:
        self._header.data(text)
        if self._open[-1][1]:
            self._has_text[-1] |= not text.isspace()
            self._written_lines += text.count("\n")
            self.pieces.append(text if self._preformatted else text.replace("\n", SOFT_LINE_END))

    def close(self) -> None:
        """lxml asks for it."""


def whole_entities(pieces: Iterator[str]) -> Iterator[str]:
    """The same text, cut nowhere inside an entity."""
    carried = ""
    for piece in pieces:
        text = carried + piece
        opened = _OPEN_ENTITY.search(text, max(0, len(text) - 70))
        carried = opened[0] if opened else ""
        yield text.removesuffix(carried)
    yield carried


def unescaped(text: str) -> str:
    """Entities as their characters. Without its semicolon, `&copy` is text."""

    def character(found: re.Match[str]) -> str:
        is_known = found[1][0] == "#" or f"{found[1]};" in html5
        return html.unescape(found[0]).replace("\n", "\r") if is_known else found[0]

    return ENTITY.sub(character, text) if "&" in text else text


def _by_number(text: str, skipped: Counter[str]) -> str:
    """XML without a named entity: HTML's become numbers, and a file's own are left out."""

    def numbered(found: re.Match[str]) -> str:
        if found[1][0] == "#" or found[1] in _XML_ENTITIES:
            return found[0]
        if f"{found[1]};" not in html5:
            skipped["use(s) of XML entities, which are never expanded"] += 1
        return "".join(f"&#{ord(character)};" for character in html5.get(f"{found[1]};", " "))

    return ENTITY.sub(numbered, text) if "&" in text else text


def running_text(
    stream: IO[str],
    name: str,
    dialect: Dialect,
    skipped: Counter[str],
    header: Header | None = None,
) -> Iterator[str]:
    from lxml import etree

    collector, is_html, started = _Collector(dialect, header or Header({})), dialect is HTML, False
    options = {"target": collector, "encoding": "utf-8", "no_network": True}
    parser = (
        etree.HTMLParser(huge_tree=True, **options)
        if is_html
        else etree.XMLParser(resolve_entities=False, **options)
    )
    try:
        for piece in whole_entities(iter(lambda: stream.readline(BLOCK_CHARACTERS), "")):
            text = piece if started else piece.lstrip()  # XML allows nothing before its header.
            started = started or bool(text)
            if text:
                parser.feed(
                    (text if is_html else _by_number(text, skipped)).encode("utf-8", "replace")
                )
            collector.line += piece.endswith("\n")
            yield "".join(collector.pieces)
            collector.pieces.clear()
        if started:
            parser.close()
    except (etree.LxmlError, RecursionError) as error:
        cause = getattr(error, "msg", None) or f"elements nest deeper than {MAX_DEPTH:,} levels"
        raise SpembedError(
            f"{name}, line {collector.line + 1}, has broken markup ({cause}). Mend it there."
        ) from error
    yield "".join(collector.pieces)
