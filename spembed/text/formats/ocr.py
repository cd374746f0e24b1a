"""ALTO and PAGE XML. A block's lines are joined, and so are the words broken between them."""

from collections.abc import Iterator
from typing import Any

from spembed.text.formats.document import Document
from spembed.text.formats.input_file import InputFile
from spembed.text.formats.layout import SOFT_LINE_END, unwrap_record
from spembed.text.formats.markup import broken_markup, parser_input
from spembed.text.formats.xml_document import root_of

_FURNITURE = "header", "footer", "page-number", "signature-mark", "catch-word"
_MARGINS = "TopMargin", "BottomMargin"


def can_read(file: InputFile) -> bool:
    return file.start.startswith("<") and root_of(file) in ("alto", "PcGts")


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _alto_line(line: Any) -> str:
    """Return the text of a line of ALTO. A word that is broken at a line's end may stand whole in
    its first part.
    """
    words, is_whole = [], False
    for element in line:
        if _name(element) == "String":
            part = element.get("SUBS_TYPE") if element.get("SUBS_CONTENT") else None
            is_whole = part == "HypPart1"
            text = element.get("SUBS_CONTENT" if is_whole else "CONTENT", "")
            words += [text] * (part != "HypPart2")
        elif _name(element) == "HYP" and words and not is_whole:
            words[-1] = words[-1].rstrip("-¬⸗") + "-"
    return " ".join(words)


def _page_text(element: Any) -> str:
    """Return an element's own reading with the lowest index, or else that of its words."""
    readings = sorted(
        element.iterfind("{*}TextEquiv"), key=lambda one: one.get("index", "").zfill(9)
    )
    own = readings[0].findtext("{*}Unicode") or "" if readings else ""
    return own.strip() or " ".join(map(_page_text, element.iterfind("{*}Word")))


def _lines(block: Any) -> list[tuple[int, str]]:
    """Return a block's lines of text, each with the line of the file where it stands."""
    if block.get("type") in _FURNITURE or any(_name(a) in _MARGINS for a in block.iterancestors()):
        return []
    read = _alto_line if _name(block) == "TextBlock" else _page_text
    lines = [
        (line.sourceline, " ".join(read(line).split())) for line in block.iterfind("{*}TextLine")
    ]
    if any(text for _, text in lines) or block.find("{*}TextRegion") is not None:
        return [line for line in lines if line[1]]
    return [(block.sourceline, text) for text in _page_text(block).split("\n") if text.strip()]


def _text(file: InputFile) -> Iterator[str]:
    from lxml import etree

    pieces, written, fed = parser_input(file, is_html=False), 1, 1
    blocks = "{*}TextBlock", "{*}TextRegion", "{*}TableCell", "{*}Page"
    parser = etree.XMLPullParser(tag=blocks, encoding="utf-8", resolve_entities=False)
    try:
        for piece in filter(None, pieces):
            parser.feed(piece)
            fed += piece.endswith(b"\n")
            for _, block in parser.read_events():
                parts: list[str] = []
                for number, text in _lines(block) if _name(block) != "Page" else ():
                    gap, written = SOFT_LINE_END * max(0, number - written), max(number, written)
                    first, _, rest = text.partition(" ")
                    # The file's line ends wait until a broken word is whole.
                    is_broken = parts and parts[-1].endswith(("-", "¬", "⸗", "\u00ad"))
                    parts.append(f"{first} {gap}{rest}" if is_broken else gap + text)
                block.clear()
                yield unwrap_record("\r".join(part.rstrip(" ") for part in parts)) + "\r" * bool(
                    parts
                )
        parser.close()
    except etree.LxmlError as error:
        raise broken_markup(file.name, fed, error) from error


def read(file: InputFile) -> Iterator[Document]:
    yield Document(_text(file))
