"""The members of zip and tar archives, read in place and never written to disk."""

import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

from spembed.errors import SpembedError
from spembed.storage.decoding import NotTextError
from spembed.storage.unpacking import UnpackLimit
from spembed.text.formats.input_file import InputFile

_MAX_HEADER = 1 << 20
_BOOK_PACKAGING = re.compile(r"mimetype|META-INF/.*|.*\.(opf|ncx|smil|xpgt|plist)", re.IGNORECASE)


def _is_zip(file: InputFile) -> bool:
    return file.head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def can_read(file: InputFile) -> bool:
    return _is_zip(file) or file.head[257:265] in (b"ustar\x0000", b"ustar  \0")


def _zip_members(file: InputFile) -> Iterator[tuple[str, int, IO[bytes] | str]]:
    if not (file.path and file.path.is_file() and zipfile.is_zipfile(file.path)):
        way_out = "Give the whole zip file by its name: it cannot be read from a stream."
        raise NotTextError(file.name, "a zip archive that is cut short or not a file", way_out)
    with zipfile.ZipFile(file.path) as archive:
        names = set(archive.namelist())
        if names & {"[Content_Types].xml", "META-INF/manifest.xml"}:
            is_sheet = "xl/workbook.xml" in names or b".spreadsheet" in file.head[:200]
            kind = "a spreadsheet, such as Excel's" if is_sheet else "an office document"
            raise NotTextError(file.name, kind, f"Save it as {'CSV' if is_sheet else 'text'}.")
        if start := min((member.header_offset for member in archive.infolist()), default=0):
            yield f"its first {start:,} bytes", 0, "another zip archive; give each as a file"
        is_book = "META-INF/container.xml" in names
        for member in sorted(archive.infolist(), key=lambda member: member.filename.split("/")):
            if member.is_dir():
                continue
            # zipfile bounds the memory that it unpacks into only for these two methods.
            is_usual = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            if member.flag_bits & 1 or not is_usual:
                yield member.filename, 0, "encrypted, or not packed by deflate; unpack it first"
            elif is_book and _BOOK_PACKAGING.fullmatch(member.filename):
                yield member.filename, 0, "an e-book's list of its files"
            elif member.external_attr >> 28 == 0o12:
                yield member.filename, 0, "a link"
            else:
                with archive.open(member) as stream:
                    yield member.filename, member.file_size, stream


class _CheckedHeaders(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, archive: Any) -> Any:
        """Return the next member's header.

        tarfile takes a bad or missing header for the archive's end. Only zeros end one.
        """
        try:
            member = super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            kind = type(error).__name__
            if kind == "EOFHeaderError":
                archive.has_ended = True
            elif kind != "EmptyHeaderError" or not getattr(archive, "has_ended", False):
                raise tarfile.ReadError(f"{error} at byte {archive.offset:,}") from error
            raise
        archive.has_ended = False
        return member

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        """Return a member, unless its extended header is too large.

        tarfile's hook for subclasses. It would read an extended header of any size whole.
        """
        if not self.isfile() and self.size > _MAX_HEADER:
            raise tarfile.ReadError(f"the header of {self.name} is over {_MAX_HEADER:,} bytes")
        return super()._proc_member(archive)  # type: ignore[misc]


def _tar_members(file: InputFile) -> Iterator[tuple[str, int, IO[bytes] | str]]:
    # Archives that were joined with `cat` have zeros between them.
    with tarfile.open(
        fileobj=file.stream, mode="r|", tarinfo=_CheckedHeaders, ignore_zeros=True
    ) as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]
            if not member.isdir():
                stream = archive.extractfile(member) if member.isfile() else None
                yield member.name, member.size, stream or "a link or not a regular file"


DAMAGE = zipfile.BadZipFile, tarfile.TarError, zlib.error, NotImplementedError, UnicodeError


def damaged(name: str, error: Exception) -> SpembedError:
    return SpembedError(f"{name} is cut short or damaged ({error}). Fetch or pack it again.")


def members(file: InputFile, limit: UnpackLimit) -> Iterator[tuple[str, IO[bytes] | str]]:
    """Yield each member's path, with its bytes or the reason to skip it."""
    try:
        for path, size, content in (_zip_members if _is_zip(file) else _tar_members)(file):
            limit.name = f"{file.name}/{path}"
            limit.count_declared(size)
            leaves = re.search(r"^[/\\]|^[A-Za-z]:|(^|[/\\])\.\.([/\\]|$)", path)
            if leaves or isinstance(content, str):
                yield path, "its path leaves the archive" if leaves else content
            else:
                yield path.removeprefix("./"), content
    except (*DAMAGE, RecursionError, OverflowError) as error:
        raise damaged(file.name, error) from error
