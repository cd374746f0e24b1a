"""Files, folders, standard input and Python iterables, as named streams of text."""

import json
import mimetypes
import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

from spembed.corpus import containers, layout
from spembed.errors import SpembedError, shown
from spembed.files.decoding import Decoded, NotTextError, check_encoding, decoded, unpacked
from spembed.progress import Advance, log

# A path, several Path objects, or any iterable of sentences (strings, or lists of tokens).
Corpus: TypeAlias = str | os.PathLike[str] | Iterable[Any]

# Small, because decoding a block holds the GIL, which the tokenising threads need now and then.
BLOCK_CHARACTERS = 1 << 16
_OWN_MARKERS = ("spembed-stages", "spembed-model.json")
_OWN_NAMES = {"spembed-stages", "spembed-workspace.json", "spembed.lock", "models"}
_MIME_TYPES = mimetypes.MimeTypes()
_PACKED_SUFFIX = re.compile(r"\.(gz|bz2|xz|zst|zstd)$")


@dataclass(frozen=True)
class ReadOptions:
    encoding: str | None = None
    field: str | None = None
    unwrap: bool = False

    def __post_init__(self) -> None:
        if self.encoding is not None:
            check_encoding(self.encoding)


@dataclass(frozen=True)
class Source:
    name: str
    path: Path | None = None
    sentences: Iterable[Any] | None = None
    in_folder: bool = False


class Sources:
    """Everything that one command reads, and what was noticed on the way."""

    def __init__(self, corpus: Corpus, options: ReadOptions, workdir: Path | None = None) -> None:
        self.options = options
        self.items: list[Source] = []
        self._workdir = workdir.resolve() if workdir else None
        self._seen: set[tuple[int, int]] = set()
        self._skipped_files: defaultdict[str, list[str]] = defaultdict(list)
        self._skipped_records: Counter[str] = Counter()
        self._wrapped: list[str] = []
        self._unsegmented: list[str] = []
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
                    self.skip(str(path), reason)
                    continue
                self._seen.add(identity)
                if path.is_dir():
                    stack.extend(sorted(path.iterdir(), reverse=True))
                else:
                    self.items.append(Source(str(path), path, in_folder=path is not top))
            except OSError as error:
                if path is top:
                    raise
                self.skip(str(path), f"unreadable ({error.strerror})")

    def _reason_to_skip(self, path: Path) -> str | None:
        if path.name.startswith(".") or path.name in ("Thumbs.db", "desktop.ini", "__MACOSX"):
            return "hidden"
        is_own_name = path.name in _OWN_NAMES or re.fullmatch(r"patterns(-\d+)?\.txt", path.name)
        if is_own_name and (path.parent / _OWN_MARKERS[0]).exists():
            return "part of a spembed workspace"
        if path.is_dir():
            is_own = any((path / marker).exists() for marker in _OWN_MARKERS)
            is_own |= path.resolve() == self._workdir
            return "a spembed workspace or model" if is_own else None
        if not path.is_file():
            return "a broken link or not a regular file"
        kind = _MIME_TYPES.guess_type(path.name)[0] or ""
        return "an image, sound or video" if kind.startswith(("image", "audio", "video")) else None

    def skip(self, name: str, reason: str) -> None:
        self._skipped_files[reason].append(name)

    def fingerprint(self) -> list[Any] | None:
        """What identifies these files without reading them; None for streams."""
        described = []
        for source in self.items:
            if source.path is None or not source.path.is_file():
                return None
            status = source.path.stat()
            times = status.st_mtime_ns, status.st_ctime_ns
            described.append([source.name, str(source.path.resolve()), status.st_size, *times])
        return [described, self.options.encoding, self.options.field, self.options.unwrap]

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
            self.skip(source.name, error.reason)
        except PermissionError:
            if not source.in_folder:
                raise
            self.skip(source.name, "unreadable (Permission denied)")
        if not last.endswith(b"\n"):
            yield b"\n"

    def _pieces(self, source: Source, advance: Advance) -> Iterator[str]:
        if source.sentences is not None:
            yield from self._records(_sentences(source.sentences, advance))
            return
        with (
            source.path.open("rb") if source.path else nullcontext(sys.stdin.buffer) as raw,
            unpacked(raw, source.name, advance) as (head, stream),
        ):
            if head.startswith(b"PAR1") and b"\0" in head and source.path:
                yield from self._records(containers.parquet(source.path, self.options.field))
                advance(max(0, source.path.stat().st_size - len(head)))
                return
            with decoded(head, stream, source.name, self.options.encoding) as text:
                if not text.sample.strip() and len(head) < 1 << 16:
                    raise NotTextError(source.name, "empty")
                if layout.looks_unsegmented(text.sample):
                    self._unsegmented.append(source.name)
                yield from self._contents(source.name, text)

    def _contents(self, name: str, text: Decoded) -> Iterator[str]:
        field = self.options.field
        suffix = Path(_PACKED_SUFFIX.sub("", name.lower())).suffix
        start = text.sample.lstrip()
        is_array = "json" in suffix and re.match(r"\[\s*\{", start)
        if (suffix in (".jsonl", ".ndjson") and not is_array) or _starts_json_lines(start, suffix):
            return self._records(
                containers.json_lines(text.stream, name, field, self._skipped_records)
            )
        if suffix == ".json" or is_array:
            return self._records(
                containers.json_document(text.stream, name, field, self._skipped_records)
            )
        if start and (suffix in (".csv", ".tsv", ".tab") or _starts_table(start, suffix, field)):
            return self._records(containers.table(text.sample, text.stream, name, field))
        if start.startswith("<doc id="):
            return containers.wiki_extractor(text.stream, name)
        blocks = iter(lambda: text.stream.read(BLOCK_CHARACTERS), "")
        if self.options.unwrap:
            return layout.unwrap_stream(blocks)
        if layout.looks_wrapped(text.sample):
            self._wrapped.append(name)
        return blocks

    def _records(self, records: Iterator[str]) -> Iterator[str]:
        return map(layout.unwrap_record, records) if self.options.unwrap else records

    def describe(self) -> str:
        return _listed(self._given)

    def report(self) -> None:
        for reason, names in self._skipped_files.items():
            log.warning("Skipped %s: %s.", _listed(names), reason)
        for reason, count in (+self._skipped_records).items():
            log.warning("Skipped %d %s.", count, reason)
        if self._wrapped:
            log.warning(
                "The lines of %s look hard-wrapped, which loses the pairs at each line end. "
                "Read the text with --unwrap to join each paragraph's lines.",
                _listed(self._wrapped),
            )
        if self._unsegmented:
            log.warning(
                "%s is in a script without spaces, so whole clauses count as words. "
                "Segment it into words first.",
                _listed(self._unsegmented),
            )
        for noticed in (
            self._skipped_files,
            self._skipped_records,
            self._wrapped,
            self._unsegmented,
        ):
            noticed.clear()


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")


def _starts_json_lines(start: str, suffix: str) -> bool:
    first, line_end, _ = start.partition("\n")
    if not re.match(r'\{\s*"', first):
        return False
    try:
        return isinstance(json.loads(first, strict=False), dict)
    except (ValueError, RecursionError):
        return not line_end and suffix != ".txt"  # A first record longer than the sample.


def _starts_table(start: str, suffix: str, field: str | None) -> bool:
    """Whether a file that is not named as a table has a header all the same."""
    cells = [cell.strip(' "').casefold() for cell in re.split("[\t;,|]", start.partition("\n")[0])]
    is_header = all(len(cell.split()) <= 2 for cell in cells) and (len(cells) > 1 or bool(field))
    named = (field or "text").casefold() in cells
    return (is_header and named) or (field is not None and suffix != ".txt")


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
        yield containers.record_text(sentence.removesuffix("\n")) + "\n"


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
