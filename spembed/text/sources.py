"""Files, folders, standard input and Python iterables, as named streams of text."""

import mimetypes
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np

from spembed.errors import SpembedError, shown
from spembed.options import Corpus, ReadOptions
from spembed.progress import Advance
from spembed.storage.decoding import EncodingDoubts, NotTextError, check_encoding
from spembed.storage.folders import KEPT, MANIFEST, MODEL_RECORD, MODELS, TEXTS, identity_of
from spembed.storage.receipts import RECEIPTS, WORKSPACE_LIST, Receipts
from spembed.storage.unpacking import UnpackLimit, unpacked
from spembed.text.fields.metadata import Metadata
from spembed.text.formats import archives, parquet, registry
from spembed.text.formats.accounting import InputAccount, listed
from spembed.text.formats.document import Document
from spembed.text.formats.input_file import BLOCK_CHARACTERS, InputFile, in_blocks
from spembed.text.formats.layout import as_tokens, without_colours
from spembed.text.formats.records import (
    find_column,
    listed_text,
    longest_record,
    no_column,
    record_document,
    record_text,
)
from spembed.text.tags import Tags

_OWN_MARKERS = ("spembed-stages", MODEL_RECORD)
_OWN_NAMES = {"spembed-stages", "spembed.lock", MANIFEST, MODELS, TEXTS, KEPT, WORKSPACE_LIST}
LETTER = re.compile(rb"[0-9A-Za-z\x80-\xff]")
_MIME_TYPES = mimetypes.MimeTypes()


@dataclass(frozen=True)
class Source:
    name: str
    path: Path | None = None
    # Texts given in Python, each with its other columns.
    records: Iterable[tuple[Any, Iterable[tuple[str, object]]]] | None = None
    in_folder: bool = False
    # Its path inside the archive at `path`.
    member: str | None = None
    # How often the file gives each form each lemma. It fills as the file is read.
    lemmas: Counter[tuple[str, str]] = field(default_factory=Counter)
    tags: Tags = field(default_factory=Tags)


# Takes a document's first byte and its end within its source's text, and its fields.
OnDocument = Callable[[int, int, dict[str, str]], None]


class Sources:
    """Everything that one command reads, and what was noticed on the way."""

    def __init__(
        self,
        corpus: Corpus | None,
        options: ReadOptions,
        workdir: Path | None = None,
        memory: int | None = None,
    ) -> None:
        if options.encoding is not None:
            check_encoding(options.encoding)
        self.options, self.account = options, InputAccount()
        self._longest_record, self._encodings = longest_record(memory), EncodingDoubts()
        self.items: list[Source] = []
        self._workdir = os.path.realpath(workdir) if workdir else None
        self._seen: set[object] = set()
        self._receipts = cache(Receipts)
        self._given: list[str] = []
        self.metadata = None
        if options.metadata is not None:
            self.metadata = Metadata.read(Path(options.metadata), options.encoding)
            self._seen.add(identity_of(self.metadata.path))  # It may lie among the texts.
        if hasattr(corpus, "columns") or hasattr(corpus, "column_names"):
            self._add_records(_rows(corpus, options.field))
        elif paths := named_paths(corpus):
            for path in paths:
                self._add_named(path)
        elif isinstance(corpus, Iterable):
            self._add_items(iter(corpus))
        elif corpus is not None:
            raise SpembedError(f"{shown(corpus)} is no corpus. Give a path, or some sentences.")

    def _add_items(self, items: Iterator[Any]) -> None:
        first = next(items, "")
        if not isinstance(first, os.PathLike):
            return self._add_records((item, ()) for item in chain([first], items))
        for path in chain([first], items):
            self._add_named(Path(path))

    def _add_records(self, records: Iterable[tuple[Any, Iterable[tuple[str, object]]]]) -> None:
        self._given.append("the given sentences")
        self.items.append(Source("<sentences>", records=records))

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
                if not reason and (identity := identity_of(path)) in self._seen:
                    is_table = self.metadata and identity == identity_of(self.metadata.path)
                    reason = (
                        "the metadata" if is_table else "already listed under another name or link"
                    )
                if reason:
                    self.account.skip(str(path), reason)
                    continue
                self._seen.add(identity)
                if path.is_dir():
                    inside = (one for one in path.iterdir() if one.name != RECEIPTS)
                    stack.extend(sorted(inside, reverse=True))
                else:
                    self.items.append(Source(str(path), path, in_folder=path is not top))
            except OSError as error:
                if path is top:
                    raise
                self.account.skip(str(path), f"unreadable ({error.strerror})")

    def _reason_to_skip(self, path: Path) -> str | None:
        if _is_hidden(path.name):
            return "hidden"
        is_own_name = path.name in _OWN_NAMES or re.fullmatch(r"patterns(-\d+)?\.txt", path.name)
        if is_own_name and (path.parent / _OWN_MARKERS[0]).exists():
            return "part of a spembed workspace"
        if self._receipts(path.parent).has_output(path.name):
            return "written by spembed; give its name to read it"
        if path.is_dir():
            is_own = any((path / marker).exists() for marker in _OWN_MARKERS)
            is_own |= os.path.realpath(path) == self._workdir
            return "a spembed workspace or model" if is_own else None
        if not path.is_file():
            return "a broken link or not a regular file"
        return _reason_by_name([path.name])

    def fingerprint(self) -> list[Any] | None:
        """Return what identifies these files without reading them; None for streams."""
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
            bool(options.tokenized),
            self.metadata and self.metadata.rows,
            self.metadata and self.metadata.header,
        ]

    def total_bytes(self) -> int | None:
        sizes = [source.path.stat().st_size if source.path else None for source in self.items]
        return None if None in sizes else sum(filter(None, sizes)) or None

    def texts(
        self, advance: Advance, on_document: OnDocument
    ) -> Iterator[tuple[Source, Iterator[bytes]]]:
        """Yield each source with its text as blocks of UTF-8. Read each before taking the next."""
        try:
            yield from self._texts(advance, on_document)
        finally:
            for message, names in self._encodings.warnings():
                self.account.doubts.setdefault(message, []).extend(names)

    def _texts(
        self, advance: Advance, on_document: OnDocument
    ) -> Iterator[tuple[Source, Iterator[bytes]]]:
        for source in self.items:
            if source.records is not None:
                yield (
                    source,
                    self._encoded(self._records(source.records, advance), on_document, source.tags),
                )
                continue
            with self._skipping(source), ExitStack() as closing:
                path = source.path
                raw = closing.enter_context(path.open("rb")) if path else sys.stdin.buffer
                limit = UnpackLimit(source.name, path.stat().st_size if path else 0)

                def on_packed(size: int, limit: UnpackLimit = limit) -> None:
                    limit.count_packed(size)
                    advance(size)

                file = self._opened(source, raw, closing, limit, on_packed)
                if archives.can_read(file):
                    yield from self._members(file, on_document)
                else:
                    yield source, self._read(source, file, on_document)

    def _opened(
        self,
        source: Source,
        raw: IO[bytes],
        closing: ExitStack,
        limit: UnpackLimit,
        on_packed: Advance,
    ) -> InputFile:
        def on_unpacked(size: int) -> None:
            limit.count_unpacked(size)
            file.bytes_read += size

        head, stream = closing.enter_context(unpacked(raw, source.name, on_packed, on_unpacked))
        shared = (
            self.options,
            self.account,
            closing,
            limit,
            source.lemmas,
            source.tags,
            self._longest_record,
            self._encodings,
        )
        path = None if source.member else source.path
        file = InputFile(source.name, head, stream, path, *shared)
        return file

    def _members(
        self, archive: InputFile, on_document: OnDocument
    ) -> Iterator[tuple[Source, Iterator[bytes]]]:
        limit = archive.limit

        def text(member: Source, content: IO[bytes]) -> Iterator[bytes]:
            try:
                with ExitStack() as closing:
                    # Its bytes were counted with the archive's, but it may be packed once more.
                    file = self._opened(
                        member, content, closing, limit, lambda size: limit.count_unpacked(-size)
                    )
                    if archives.can_read(file):
                        self.account.skip(member.name, "an archive inside an archive")
                    else:
                        yield from self._read(member, file, on_document)
            except archives.DAMAGE as error:
                raise archives.damaged(member.name, error) from error

        for path, content in archives.members(archive, limit):
            member = Source(f"{archive.name}/{path}", archive.path, in_folder=True, member=path)
            reason = content if isinstance(content, str) else _reason_by_name(Path(path).parts)
            if reason or isinstance(content, str):
                self.account.skip(member.name, str(reason))
            else:
                yield member, text(member, content)

    @contextmanager
    def _skipping(self, source: Source) -> Iterator[None]:
        try:
            yield
        except NotTextError as error:
            if not source.in_folder and (len(self.items) == 1 or error.reason != "empty"):
                raise
            self.account.skip(source.name, error.reason)
        except PermissionError:
            if not source.in_folder:
                raise
            self.account.skip(source.name, "unreadable (Permission denied)")

    def _read(self, source: Source, file: InputFile, on_document: OnDocument) -> Iterator[bytes]:
        with self._skipping(source), file.closing:
            reader = registry.reader_for(file)
            size, has_text = 0, False
            for block in self._encoded(reader.read(file), on_document, source.tags):
                size, has_text = size + len(block), has_text or bool(LETTER.search(block))
                yield block
            if not has_text:
                self.account.skip(source.name, "no text was found in it")
            elif reader is not parquet:
                scale = file.bytes_read / len(file.head)
                self.account.check_yield(source.name, file.text.sample, scale, size)

    def _records(
        self, records: Iterable[tuple[Any, Iterable[tuple[str, object]]]], advance: Advance
    ) -> Iterator[Document]:
        for number, (sentence, others) in enumerate(records, 1):
            is_list = isinstance(sentence, list | tuple | np.ndarray)
            if is_list and all(isinstance(word, str) for word in sentence):
                sentence = listed_text(sentence)
            if not isinstance(sentence, str):
                raise SpembedError(
                    f"Sentence {number} is {shown(sentence)}, a {type(sentence).__name__}. "
                    "Give strings, or lists of words."
                )
            advance(len(sentence))
            text = record_text(sentence.removesuffix("\n"))
            yield record_document(text, others, self.options, self.account)

    def _encoded(
        self, documents: Iterable[Document], on_document: OnDocument, tags: Tags
    ) -> Iterator[bytes]:
        """Yield the documents' text as blocks of UTF-8, ending in a line end."""
        held, size, last = bytearray(), 0, b"\n"
        for document in documents:
            start, has_text = size, False
            for block in in_blocks(without_colours(document.text)):
                marked = as_tokens(block) if self.options.tokenized else block
                last = tags.taken_out(marked.encode("utf-8", "replace"), size)
                size, has_text = size + len(last), has_text or not block.isspace()
                held += last
                if len(held) >= BLOCK_CHARACTERS:
                    yield bytes(held)
                    held.clear()
            if has_text:
                on_document(start, size, document.fields)
        yield bytes(held) + b"\n" * (not last.endswith(b"\n"))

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
    # Sound and video are known by their content: `.ass` names both sound and subtitles.
    return "an image" if kind.startswith("image") else None


def named_paths(corpus: Corpus | None) -> list[Path]:
    """Return the paths that a corpus is given as, if that can be told without consuming it."""
    given = corpus if isinstance(corpus, list | tuple) else ()
    if isinstance(corpus, str | os.PathLike):
        return [Path(corpus)]
    return list(map(Path, given)) if given and isinstance(given[0], os.PathLike) else []


def _rows(frame: Any, field: str | None) -> Iterator[tuple[Any, list[tuple[str, object]]]]:
    """Yield the text of each row of a DataFrame, empty where it is missing, and the other cells."""
    columns = list(getattr(frame, "column_names", None) or frame.columns)
    names = list(map(str, columns))
    column = find_column(names, field)
    if column is None and (field or len(columns) != 1):
        raise no_column("The table", names, field)
    for cells in zip(*(frame[name] for name in columns), strict=True):
        values = (cell.as_py() if hasattr(cell, "as_py") else cell for cell in cells)
        others = list(zip(names, values, strict=True))
        text = others.pop(column or 0)[1]
        yield text if isinstance(text, Iterable) else "", others
