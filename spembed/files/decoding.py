"""Bytes as people saved them, to text."""

import codecs
import io
import lzma
import re
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from charset_normalizer import from_bytes
from xopen import xopen

from spembed.errors import SpembedError, shown
from spembed.progress import Advance, log

SAMPLE_BYTES = 1 << 16
MAX_LIST_CHARACTERS = 1 << 27
_CONTROL = re.compile("[\0-\x08\x0e-\x19]")
_faults = threading.local()


def _replace_and_count(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    _faults.count = getattr(_faults, "count", 0) + 1
    return "\ufffd", error.end


codecs.register_error("spembed-replace", _replace_and_count)


class NotTextError(SpembedError):
    """A file that a folder's walk skips, and that is an error when it is named on its own."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(
            f"{name} is {reason}. Give plain text, JSONL, CSV, TSV or Parquet, compressed or not; "
            "if it is text in an unusual encoding, name that with --encoding."
        )
        self.reason = reason


class _Replay(io.RawIOBase):
    """A nameless stream: bytes already read from another one, then the rest of it."""

    def __init__(self, head: bytes, rest: IO[bytes], advance: Advance | None = None) -> None:
        self.head, self.rest, self.advance = io.BytesIO(head), rest, advance

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self.head.readinto(buffer) or self.rest.readinto(buffer)  # type: ignore[attr-defined]
        if self.advance:
            self.advance(size)
        return size


@contextmanager
def unpacked(
    raw: IO[bytes], name: str, advance: Advance | None = None
) -> Iterator[tuple[bytes, IO[bytes]]]:
    """Yield a sample and the whole stream, decompressed as the content says."""
    try:
        nameless = io.BufferedReader(_Replay(raw.read(16), raw, advance))
        with xopen(nameless, "rb", threads=0) as stream:
            head = stream.read(SAMPLE_BYTES)
            yield head, io.BufferedReader(_Replay(head, stream))
    except Exception as error:
        broken = isinstance(error, EOFError | lzma.LZMAError | zlib.error)
        broken |= isinstance(error, OSError) and error.errno is None
        broken |= any(codec in type(error).__module__ + type(error).__name__.lower()
                      for codec in ("zstd", "isal", "zlib_ng"))  # fmt: skip
        if not broken:
            raise
        raise SpembedError(
            f"{name} is compressed, but cut short or damaged ({error}). Fetch or pack it again."
        ) from error


def check_encoding(encoding: str) -> None:
    try:
        # Codecs that are no character set, such as idna, cannot replace a faulty byte.
        b"\xff\xfe\0\0".decode(encoding, "spembed-replace")
        io.TextIOWrapper(io.BytesIO(), encoding)
    except (LookupError, ValueError) as error:
        raise SpembedError(
            f"Unknown encoding {shown(encoding)}. Give a name such as utf-8, cp1251 or shift_jis."
        ) from error


def _detect_encoding(head: bytes) -> str:
    if len(head) == SAMPLE_BYTES:
        # End the sample on a whole character: after an ASCII byte, and at an even length.
        ends = (end for end in range(len(head), 0, -2) if head[end - 1] < 0x80)
        head = head[: next(ends, len(head))]
    best = from_bytes(head, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=0.9).best()
    return best.encoding if best else "utf_8"


@dataclass
class Decoded:
    sample: str
    stream: io.TextIOWrapper


@contextmanager
def decoded(head: bytes, stream: IO[bytes], name: str, encoding: str | None) -> Iterator[Decoded]:
    """Decode a stream, with every kind of line end as \\n."""
    chosen = codecs.lookup(encoding or _detect_encoding(head)).name
    codec = "utf-8-sig" if chosen == "utf-8" else chosen
    sample = io.StringIO(head.decode(codec, "replace"), newline=None).read()
    if head.startswith(b"%PDF-"):
        raise NotTextError(name, "a PDF")
    if head.startswith(b"PK\x03\x04") or head[257:262] == b"ustar":
        raise NotTextError(name, "an archive or office document that must be unpacked first")
    if len(_CONTROL.findall(sample)) > max(1, len(sample) // 100):
        raise NotTextError(name, "binary data, not text")
    if not encoding and chosen == "cp1252":
        log.info("Read %s as Windows-1252. If that is wrong, give --encoding.", name)
    before = getattr(_faults, "count", 0)
    try:
        yield Decoded(sample, io.TextIOWrapper(stream, codec, "spembed-replace"))
    except UnicodeError as error:
        raise SpembedError(f"{name} is not {chosen} ({error}). Give its --encoding.") from error
    if replaced := getattr(_faults, "count", 0) - before:
        log.warning(
            "%s: replaced %d byte sequence(s) that are not %s. If the file has another encoding, "
            "give --encoding.",
            *(name, replaced, chosen),
        )


@contextmanager
def opened(path: Path, kind: str) -> Iterator[tuple[bytes, IO[bytes]]]:
    """Like `unpacked`, for a file that the user named as a `kind`."""
    if path.is_dir() or not path.exists():
        problem = "is a folder" if path.is_dir() else "does not exist"
        raise SpembedError(f"The {kind} {path} {problem}. Give the path of a file.")
    with path.open("rb") as raw, unpacked(raw, str(path)) as found:
        yield found


def read_lines(path: Path, kind: str) -> list[str]:
    """The lines of a file that is small enough to hold: ratings, patterns, a word list."""
    with opened(path, kind) as (head, stream), decoded(head, stream, str(path), None) as text:
        content = text.stream.read(MAX_LIST_CHARACTERS + 1)
    if len(content) > MAX_LIST_CHARACTERS:
        raise SpembedError(
            f"{path} has more than {MAX_LIST_CHARACTERS:,} characters, the limit for a {kind}. "
            "Check that it is the right file."
        )
    return content.split("\n")
