"""Compressed streams, read whole and only up to a limit on what they unpack to."""

import bz2
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import IO, Any

from xopen import xopen

from spembed.errors import SpembedError
from spembed.progress import Advance

SAMPLE_BYTES = 1 << 16
# A file may unpack to this many bytes, and this many times its own size more.
FREE_BYTES, MAX_RATIO = 1 << 28, 100

# pzstd starts with a frame that decoders skip, and xopen does not know it.
_SKIPPABLE_FRAME = re.compile(rb"[\x50-\x5f]\x2a\x4d\x18")
_DECOMPRESSORS = {rb"\xfd7zXZ\0": lzma.LZMADecompressor, rb"BZh[1-9]1AY&SY": bz2.BZ2Decompressor}


class UnpackLimit:
    """Counts what one file unpacks to. Text packs about fivefold, and a bomb a thousandfold."""

    def __init__(self, name: str, file_size: int = 0) -> None:
        self.name, self._file_size = name, file_size
        self._packed = self._declared = self._unpacked = 0

    def count_packed(self, size: int) -> None:
        """Count bytes of the file itself. A pipe's size is known only as it is read."""
        self._packed += size

    def count_declared(self, size: int) -> None:
        """Count the size that an archive gives for a member, before that is read."""
        self._declared += size
        self.count_unpacked(0)

    def count_unpacked(self, size: int) -> None:
        self._unpacked += size
        most = FREE_BYTES + MAX_RATIO * max(self._packed, self._file_size)
        if max(self._declared, self._unpacked) > most:
            raise SpembedError(
                f"{self.name} unpacks to more than {FREE_BYTES >> 20} MiB and {MAX_RATIO} times "
                "its packed size. If it really is text, unpack it first."
            )


class Replay(io.RawIOBase):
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


class _JoinedStreams(io.RawIOBase):
    """xz or bzip2 streams, end to end.

    Python's own readers stop without a word at padding between two streams, or at a damaged one.
    """

    def __init__(self, packed: IO[bytes], decompressor: Callable[[], Any]) -> None:
        self._packed, self._new, self._current = packed, decompressor, decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            block = b""
            if self._current.eof:
                block = self._current.unused_data
                while not (block := block.lstrip(b"\0")):
                    if not (block := self._packed.read(SAMPLE_BYTES)):
                        return 0
                self._current = self._new()
            elif self._current.needs_input and not (block := self._packed.read(SAMPLE_BYTES)):
                raise EOFError("it ends inside a stream")
            if data := self._current.decompress(block, len(buffer)):
                buffer[: len(data)] = data
                return len(data)


def _decompressed(magic: bytes, packed: IO[bytes]) -> AbstractContextManager[IO[bytes]]:
    for signature, decompressor in _DECOMPRESSORS.items():
        if re.match(signature, magic):
            return io.BufferedReader(_JoinedStreams(packed, decompressor))
    return xopen(packed, "rb", threads=0, format="zst" if _SKIPPABLE_FRAME.match(magic) else None)


@contextmanager
def unpacked(
    raw: IO[bytes], name: str, on_packed: Advance, on_unpacked: Advance
) -> Iterator[tuple[bytes, IO[bytes]]]:
    """Yield a sample and the whole stream, decompressed as the content says.

    The two callbacks get the numbers of bytes that go in and come out.
    """
    try:
        magic = raw.read(16)
        with _decompressed(magic, io.BufferedReader(Replay(magic, raw, on_packed))) as stream:
            head = stream.read(SAMPLE_BYTES)
            yield head, io.BufferedReader(Replay(head, stream, on_unpacked))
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
