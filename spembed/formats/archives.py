"""The members of zip and tar archives, read in place and never written to disk."""

import io
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from spembed.errors import SpembedError
from spembed.files.decoding import NotTextError, Replay
from spembed.formats.document import Document

# An archive may unpack to this many bytes, and this many times its own size more.
FREE_BYTES, MAX_RATIO = 1 << 28, 100
_MAX_HEADER = 1 << 20


class Allowance:
    """Counts what an archive unpacks to. Text packs about fivefold, and a bomb a thousandfold."""

    def __init__(self, name: str, packed: int) -> None:
        self.name, self.packed, self._declared, self._read = name, packed, 0, 0

    def expect(self, size: int) -> None:
        self._declared += size
        self._spend(0)

    def _spend(self, size: int) -> None:
        self._read += size
        if max(self._declared, self._read) > FREE_BYTES + MAX_RATIO * self.packed:
            raise SpembedError(
                f"{self.name} unpacks to more than {FREE_BYTES >> 20} MiB and {MAX_RATIO} times "
                "the archive's size. If it really is text, unpack it and give the folder."
            )

    def metered(self, stream: IO[bytes]) -> IO[bytes]:
        return io.BufferedReader(Replay(b"", stream, self._spend))


def _is_zip(document: Document) -> bool:
    return document.head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def claims(document: Document) -> bool:
    return _is_zip(document) or document.head[257:262] == b"ustar"


def _zip_members(document: Document) -> Iterator[tuple[str, int, IO[bytes] | str]]:
    if not (document.path and document.path.is_file() and zipfile.is_zipfile(document.path)):
        way_out = "Give the whole zip file by its name: it cannot be read from a stream."
        raise NotTextError(document.name, "a zip archive that is cut short or not a file", way_out)
    with zipfile.ZipFile(document.path) as archive:
        names = set(archive.namelist())
        if names & {"[Content_Types].xml", "META-INF/manifest.xml"}:
            is_sheet = "xl/workbook.xml" in names or b".spreadsheet" in document.head[:200]
            kind = "a spreadsheet, such as Excel's" if is_sheet else "an office document"
            raise NotTextError(document.name, kind, f"Save it as {'CSV' if is_sheet else 'text'}.")
        is_book = "META-INF/container.xml" in names
        for member in sorted(archive.infolist(), key=lambda member: member.filename.split("/")):
            if member.is_dir() or (is_book and not re.search(r"\.x?html?$", member.filename)):
                continue
            # zipfile bounds the memory that it unpacks into only for these two methods.
            is_usual = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            if member.flag_bits & 1 or not is_usual:
                yield member.filename, 0, "encrypted, or not packed by deflate; unpack it first"
            elif member.external_attr >> 28 == 0o12:
                yield member.filename, 0, "a link"
            else:
                with archive.open(member) as stream:
                    yield member.filename, member.file_size, stream


class _SmallHeaders(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        """tarfile's hook for subclasses. It would read an extended header of any size whole."""
        if not self.isfile() and self.size > _MAX_HEADER:
            raise tarfile.ReadError(f"the header of {self.name} is over {_MAX_HEADER:,} bytes")
        return super()._proc_member(archive)  # type: ignore[misc]


def _tar_members(document: Document) -> Iterator[tuple[str, int, IO[bytes] | str]]:
    with tarfile.open(fileobj=document.stream, mode="r|", tarinfo=_SmallHeaders) as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]
            if not member.isdir():
                stream = archive.extractfile(member) if member.isfile() else None
                yield member.name, member.size, stream or "a link or not a regular file"


DAMAGE = zipfile.BadZipFile, tarfile.TarError, zlib.error, NotImplementedError, UnicodeError


def damaged(name: str, error: Exception) -> SpembedError:
    return SpembedError(f"{name} is cut short or damaged ({error}). Fetch or pack it again.")


def members(document: Document, allowance: Allowance) -> Iterator[tuple[str, IO[bytes] | str]]:
    """Each member's path, with its bytes or the reason to skip it."""
    try:
        for path, size, content in (_zip_members if _is_zip(document) else _tar_members)(document):
            allowance.name = f"{document.name}/{path}"
            allowance.expect(size)
            leaves = re.search(r"^[/\\]|^[A-Za-z]:|(^|[/\\])\.\.([/\\]|$)", path)
            if leaves or isinstance(content, str):
                yield path, "its path leaves the archive" if leaves else content
            else:
                yield path.removeprefix("./"), content
    except (*DAMAGE, RecursionError, OverflowError) as error:
        raise damaged(document.name, error) from error
