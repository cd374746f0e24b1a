"""Files, folders, standard input and Python iterables, as named streams of text."""

import mimetypes
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from spembed.errors import SpembedError, shown
from spembed.files.decoding import NotTextError, check_encoding, unpacked
from spembed.formats import registry
from spembed.formats.document import BLOCK_CHARACTERS, Document, Notices, listed
from spembed.formats.records import laid_out, record_text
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

    def __init__(self, corpus: Corpus, options: ReadOptions, workdir: Path | None = None) -> None:
        if options.encoding is not None:
            check_encoding(options.encoding)
        self.options, self.notices = options, Notices()
        self.items: list[Source] = []
        self._workdir = os.path.realpath(workdir) if workdir else None
        self._seen: set[tuple[int, int]] = set()
        self._given: list[str] = []
        if isinstance(corpus, str | os.PathLike):
            corpus = [Path(corpus)]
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
        if path.name.startswith(".") or path.name in ("Thumbs.db", "desktop.ini", "__MACOSX"):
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
        kind = _MIME_TYPES.guess_type(path.name)[0] or ""
        return "an image, sound or video" if kind.startswith(("image", "audio", "video")) else None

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
        return [registry.VERSION, described, options.encoding, options.field, options.unwrap]

    def total_bytes(self) -> int | None:
        sizes = [source.path.stat().st_size if source.path else None for source in self.items]
        return None if None in sizes else sum(filter(None, sizes)) or None

    def text(self, source: Source, advance: Advance) -> Iterator[bytes]:
        """A source's text as blocks of UTF-8, ending in a line end."""
        last = b"\n"
        try:
            for block in _batched(self._pieces(source, advance)):
                last = block.encode("utf-8", "replace")
                yield last
        except NotTextError as error:
            if not source.in_folder and (len(self.items) == 1 or error.reason != "empty"):
                raise
            self.notices.skip(source.name, error.reason)
        except PermissionError:
            if not source.in_folder:
                raise
            self.notices.skip(source.name, "unreadable (Permission denied)")
        if not last.endswith(b"\n"):
            yield b"\n"

    def _pieces(self, source: Source, advance: Advance) -> Iterator[str]:
        if source.sentences is not None:
            yield from laid_out(_sentences(source.sentences, advance), self.options)
            return
        with ExitStack() as closing:
            raw = closing.enter_context(source.path.open("rb")) if source.path else sys.stdin.buffer
            head, stream = closing.enter_context(unpacked(raw, source.name, advance))
            known = source.path, self.options, self.notices, closing
            yield from registry.read(Document(source.name, head, stream, *known))

    def describe(self) -> str:
        return listed(self._given)


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _sentences(sentences: Iterable[Any], advance: Advance) -> Iterator[str]:
    for number, sentence in enumerate(sentences, 1):
        if isinstance(sentence, list | tuple) and all(isinstance(word, str) for word in sentence):
            sentence = " ".join(sentence)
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
