"""Files, folders, standard input and Python iterables, as named streams of text."""

import mimetypes
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np

from spembed.errors import SpembedError, shown
from spembed.files.decoding import NotTextError, check_encoding, unpacked
from spembed.formats import archives, registry
from spembed.formats.document import BLOCK_CHARACTERS, Document, Notices, listed
from spembed.formats.layout import as_tokens, own_tokens, without_colours
from spembed.formats.records import find_column, laid_out, longest_record, no_column, record_text
from spembed.options import Corpus, ReadOptions
from spembed.progress import Advance

_OWN_MARKERS = ("spembed-stages", "spembed-model.json")
_OWN_NAMES = {"spembed-stages", "spembed-workspace.json", "spembed.lock", "models"}
_MIME_TYPES = mimetypes.MimeTypes()


@dataclass(frozen=True)
class Source:
    name: str
    path: Path | None = None
    sentences: Iterable[Any] | None = None
    in_folder: bool = False


class Sources:
    """Everything that one command reads, and what was noticed on the way."""

    def __init__(
        self,
        corpus: Corpus,
        options: ReadOptions,
        workdir: Path | None = None,
        memory: int | None = None,
    ) -> None:
        if options.encoding is not None:
            check_encoding(options.encoding)
        self.options, self.notices = options, Notices()
        self._longest_record = longest_record(memory)
        self.items: list[Source] = []
        self.record_files: set[str] = set()
        self.lemmas: Counter[tuple[str, str]] = Counter()
        self._workdir = os.path.realpath(workdir) if workdir else None
        self._seen: set[tuple[int, int]] = set()
        self._given: list[str] = []
        if isinstance(corpus, str | os.PathLike):
            corpus = [Path(corpus)]
        elif hasattr(corpus, "columns") or hasattr(corpus, "column_names"):
            corpus = _column(corpus, options.field)
        if not isinstance(corpus, Iterable):
            raise SpembedError(f"{shown(corpus)} is no corpus. Give a path, or some sentences.")
        items = iter(corpus)
        first = next(items, "")
        if isinstance(first, os.PathLike):
            for path in chain([first], items):
                self._add_named(Path(path))
        else:
            self._given.append("the given sentences")
            self.items.append(Source("<sentences>", sentences=chain([first], items)))

    def _add_named(self, path: Path) -> None:
        self._given.append(str(path))
        if str(path) == "-":
            self.items.append(Source("<stdin>"))
        elif not os.path.exists(path):
            raise SpembedError(
                f"The corpus {shown(path, 200)} does not exist. Give a file, a folder, or - for "
                "standard input."
            )
        elif (path / _OWN_MARKERS[1]).exists():
            raise SpembedError(f"{path} is a model. Give text here, and a model to --name.")
        else:
            self._walk(path)

    def _walk(self, top: Path) -> None:
        stack = [top]
        while stack:
            path = stack.pop()
            try:
                reason = self._reason_to_skip(path) if path is not top else None
                if not reason and (identity := _identity(path)) in self._seen:
                    reason = "already listed under another name or link"
                if reason:
                    self.notices.skip(str(path), reason)
                    continue
                self._seen.add(identity)
                if path.is_dir():
                    stack.extend(sorted(path.iterdir(), reverse=True))
                else:
                    self.items.append(Source(str(path), path, in_folder=path is not top))
            except OSError as error:
                if path is top:
                    raise
                self.notices.skip(str(path), f"unreadable ({error.strerror})")

    def _reason_to_skip(self, path: Path) -> str | None:
        if _is_hidden(path.name):
            return "hidden"
        is_own_name = path.name in _OWN_NAMES or re.fullmatch(r"patterns(-\d+)?\.txt", path.name)
        if is_own_name and (path.parent / _OWN_MARKERS[0]).exists():
            return "part of a spembed workspace"
        if path.is_dir():
            is_own = any((path / marker).exists() for marker in _OWN_MARKERS)
            is_own |= os.path.realpath(path) == self._workdir
            return "a spembed workspace or model" if is_own else None
        if not path.is_file():
            return "a broken link or not a regular file"
        return _reason_by_name([path.name])

    def fingerprint(self) -> list[Any] | None:
        """What identifies these files without reading them; None for streams."""
        described = []
        for source in self.items:
            if source.path is None or not source.path.is_file():
                return None
            status = source.path.stat()
            times = status.st_mtime_ns, status.st_ctime_ns
            described.append([source.name, os.path.realpath(source.path), status.st_size, *times])
        options = self.options
        return [
            registry.VERSION,
            described,
            options.encoding,
            options.field,
            options.unwrap,
            options.tokenized,
        ]

    def total_bytes(self) -> int | None:
        sizes = [source.path.stat().st_size if source.path else None for source in self.items]
        return None if None in sizes else sum(filter(None, sizes)) or None

    def texts(self, advance: Advance) -> Iterator[tuple[str, Iterator[bytes]]]:
        """Each file's name and its text as blocks of UTF-8. Read each before taking the next."""
        for source in self.items:
            if source.sentences is not None:
                sentences = laid_out(_sentences(source.sentences, advance), self.options)
                self.record_files.add(source.name)
                yield source.name, self._encoded(sentences)
                continue
            with self._skipping(source), ExitStack() as closing:
                raw = (
                    closing.enter_context(source.path.open("rb"))
                    if source.path
                    else sys.stdin.buffer
                )
                allowance = archives.Allowance(source.name, 0)

                def counted(size: int, allowance: archives.Allowance = allowance) -> None:
                    allowance.packed += size
                    advance(size)

                document = self._document(source, raw, closing, counted)
                if archives.claims(document):
                    allowance.packed += source.path.stat().st_size if source.path else 0
                    yield from self._members(document, allowance)
                else:
                    yield source.name, self._read(source, document)

    def _document(
        self, source: Source, raw: IO[bytes], closing: ExitStack, advance: Advance | None = None
    ) -> Document:
        head, stream = closing.enter_context(unpacked(raw, source.name, advance))
        shared = self.options, self.notices, closing, self.lemmas, self._longest_record
        return Document(source.name, head, stream, source.path, *shared)

    def _members(
        self, archive: Document, allowance: archives.Allowance
    ) -> Iterator[tuple[str, Iterator[bytes]]]:
        def text(member: Source, content: IO[bytes]) -> Iterator[bytes]:
            try:
                with ExitStack() as closing:
                    document = self._document(member, content, closing)
                    if archives.claims(document):
                        self.notices.skip(member.name, "an archive inside an archive")
                        return
                    document.stream = allowance.metered(document.stream)  # It may be packed too.
                    yield from self._read(member, document)
            except archives.DAMAGE as error:
                raise archives.damaged(member.name, error) from error

        for path, content in archives.members(archive, allowance):
            member = Source(f"{archive.name}/{path}", in_folder=True)
            reason = content if isinstance(content, str) else _reason_by_name(Path(path).parts)
            if reason or isinstance(content, str):
                self.notices.skip(member.name, str(reason))
            else:
                yield member.name, text(member, content)

    @contextmanager
    def _skipping(self, source: Source) -> Iterator[None]:
        try:
            yield
        except NotTextError as error:
            if not source.in_folder and (len(self.items) == 1 or error.reason != "empty"):
                raise
            self.notices.skip(source.name, error.reason)
        except PermissionError:
            if not source.in_folder:
                raise
            self.notices.skip(source.name, "unreadable (Permission denied)")

    def _read(self, source: Source, document: Document) -> Iterator[bytes]:
        with self._skipping(source), document.closing:
            reader = registry.reader_for(document)
            if reader in registry.RECORD_READERS:
                self.record_files.add(source.name)
            yield from self._encoded(reader.read(document))

    def _encoded(self, pieces: Iterator[str]) -> Iterator[bytes]:
        """Text as blocks of UTF-8, ending in a line end."""
        last = b"\n"
        for block in _batched(without_colours(pieces)):
            last = (as_tokens(block) if self.options.tokenized else block).encode(
                "utf-8", "replace"
            )
            yield last
        if not last.endswith(b"\n"):
            yield b"\n"

    def describe(self) -> str:
        return listed(self._given)


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("Thumbs.db", "desktop.ini", "__MACOSX")


def _reason_by_name(parts: Sequence[str]) -> str | None:
    if not parts or any(map(_is_hidden, parts)):
        return "hidden"
    kind = _MIME_TYPES.guess_type(parts[-1])[0] or ""
    if kind in ("text/css", "text/javascript", "application/javascript"):
        return "a web page's style or script"
    return "an image, sound or video" if kind.startswith(("image", "audio", "video")) else None


def _column(frame: Any, field: str | None) -> Iterator[Any]:
    """The text of a DataFrame, with its missing values as empty rows."""
    columns = list(getattr(frame, "column_names", None) or frame.columns)
    column = find_column(list(map(str, columns)), field)
    if column is None and (field or len(columns) != 1):
        raise no_column("The table", map(str, columns), field)
    for cell in frame[columns[column or 0]]:
        value = cell.as_py() if hasattr(cell, "as_py") else cell
        yield value if isinstance(value, Iterable) else ""


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _sentences(sentences: Iterable[Any], advance: Advance) -> Iterator[str]:
    for number, sentence in enumerate(sentences, 1):
        is_list = isinstance(sentence, list | tuple | np.ndarray)
        if is_list and all(isinstance(word, str) for word in sentence):
            sentence = own_tokens(sentence)
        if not isinstance(sentence, str):
            raise SpembedError(
                f"Sentence {number} is {shown(sentence)}, a {type(sentence).__name__}. "
                "Give strings, or lists of words."
            )
        advance(len(sentence))
        yield record_text(sentence.removesuffix("\n")) + "\n"


def _batched(pieces: Iterable[str]) -> Iterator[str]:
    """Regroup text into blocks of moderate size, none of them empty."""
    held: list[str] = []
    size = 0
    for piece in pieces:
        held.append(piece)
        size += len(piece)
        if size >= BLOCK_CHARACTERS:
            text = "".join(held)
            for start in range(0, size, 2 * BLOCK_CHARACTERS):
                yield text[start : start + 2 * BLOCK_CHARACTERS]
            held, size = [], 0
    if size:
        yield "".join(held)
