"""Mail, as one message or an mbox. Each message is a document: its body, less what it quotes."""

import email
import re
from collections.abc import Iterator
from contextlib import suppress
from email.header import decode_header, make_header
from email.message import Message
from email.utils import parsedate

from spembed.storage.decoding import codec_for
from spembed.text.formats.document import Document
from spembed.text.formats.input_file import BLOCK_CHARACTERS, InputFile
from spembed.text.formats.layout import SOFT_LINE_END
from spembed.text.formats.markup import html_text
from spembed.text.formats.records import record_document, record_text

_HEADERS = re.compile(r"(From \S.*\n)?([!-9;-~]+:.*\n([ \t].*\n)*+)++(\n|[^\n]*\Z)")
_NAMES = re.compile(r"^(from|date|subject|to|message-id|mime-version|received):", re.I | re.M)
_SEPARATOR = re.compile(rb"(?:\xef\xbb\xbf)?From \S+ .*\d:\d\d")
_QUOTED = re.compile(r"^>(?!From ).*", re.MULTILINE)
_MAX_NESTING = 30
_CUT = "end(s) of messages past the limit for a record"


def can_read(file: InputFile) -> bool:
    headers = _HEADERS.match(file.start)
    names = {name.lower() for name in _NAMES.findall(headers[0])} if headers else set()
    is_named = file.suffix in (".eml", ".mbox", ".mbx") and bool(names)
    is_mail = is_named or (len(names) > 2 and not names.isdisjoint(["from", "received"]))
    return is_mail and not file.text.codec.startswith(("utf-16", "utf-32"))


def _messages(file: InputFile) -> Iterator[tuple[bytes, int]]:
    """Yield each message's bytes and its number of lines. Of a huge one, only the start is kept."""
    held, lines, is_mbox = bytearray(), 0, file.start.startswith("From ")
    for line in iter(lambda: file.stream.readline(BLOCK_CHARACTERS), b""):
        if is_mbox and held and _SEPARATOR.match(line[:300]):
            yield bytes(held), lines
            held, lines = bytearray(), 0
        if len(held) < file.longest_record:
            held += line if held else line.removeprefix(b"\xef\xbb\xbf").lstrip()
            file.account.left_out.update([_CUT] * (len(held) >= file.longest_record))
        lines += line.endswith(b"\n")
    yield bytes(held), lines


def _content(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    assert isinstance(content, bytes)
    return content


def _bodies(part: Message, depth: int = 0) -> list[Message]:
    """Return the parts that are the message's own text. Of alternatives, the plainest with any."""
    if part.get_content_disposition() == "attachment" or depth > _MAX_NESTING:
        return []
    if not part.is_multipart():
        is_text = part.get_content_type() in ("text/plain", "text/html") and not part.get_filename()
        return [part] * (is_text and bool(_content(part).strip()))
    inner = [_bodies(one, depth + 1) for one in part.get_payload() if isinstance(one, Message)]
    if part.get_content_subtype() == "alternative":
        inner.sort(key=lambda found: not found or found[0].get_content_subtype() != "plain")
        inner = inner[:1]
    return [body for found in inner for body in found]


def _body_text(part: Message, file: InputFile) -> str:
    content, charset = _content(part), part.get_content_charset()
    if not (codec := codec_for(charset) if charset else file.text.codec):
        file.account.doubt_once(
            file.name, "{} names a character set that is unknown. It was read as UTF-8."
        )
    text = content.decode(codec or "utf-8", "replace")
    if part.get_content_subtype() == "html":
        return html_text(text)
    text, quoted = _QUOTED.subn("", text.replace("\r\n", "\n").replace("\n>From ", "\nFrom "))
    file.account.left_out.update(
        {"line(s) that a mail quotes from another": quoted} if quoted else {}
    )
    if str(part.get_param("format")).lower() == "flowed":
        return text.replace(" \n", "" if str(part.get_param("delsp")).lower() == "yes" else " ")
    return text


def _fields(message: Message) -> Iterator[tuple[str, object]]:
    for name in ("subject", "from", "date"):
        with suppress(LookupError, ValueError, email.errors.HeaderParseError):
            parts = decode_header(message.get(name, ""))
            yield (
                name,
                str(make_header([(part, label and codec_for(label)) for part, label in parts])),
            )
    yield "year", (parsedate(str(message.get("date", ""))) or [None])[0]


def read(file: InputFile) -> Iterator[Document]:
    for content, lines in _messages(file):
        try:
            message = email.message_from_bytes(content)
            text = "\n".join(_body_text(part, file) for part in _bodies(message))
        except (RecursionError, ValueError):
            file.account.left_out.update(["message(s) with damaged headers"])
            message, text = Message(), ""
        text = record_text(text.replace(SOFT_LINE_END, " "))
        document = record_document(text, _fields(message), file.options, file.account)
        document.text = [*document.text, "\n" * (lines - 1)]
        yield document
