"""The sources' text as one stream, in which text that is given twice stands once."""

import hashlib
import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import IO, Any

from spembed.progress import Advance
from spembed.storage.stage import checksum
from spembed.text.documents import DocumentWriter
from spembed.text.formats.layout import SOFT_LINE_END
from spembed.text.sources import LETTER, Source, Sources
from spembed.text.tags import Tags

# A source is held back until its start shows that it is new, so only likely copies wait whole.
START_BYTES = 1 << 20


def _drained(held: IO[bytes], start: int = 0) -> Iterator[bytes]:
    held.seek(start)
    yield from iter(partial(held.read, START_BYTES), b"")
    held.truncate(held.seek(0))


@dataclass
class _Growth:
    """A file that is read again. It had `size` bytes of text, whose SHA-256 was `sha256`."""

    size: int
    sha256: str
    # Once its start proves to be that text: the bytes and lines to leave out.
    old_bytes: int = 0
    old_lines: int = 0
    # The documents that reach past that text, until it is known whether they are the first.
    later: list[tuple[int, dict[str, str]]] | None = field(default_factory=list)
    whole: Any = field(default_factory=hashlib.sha256)


class Intake:
    """Adds each new source to a corpus's `record`, and to its `documents` and `tags`.

    Of a file that has grown since it was read, only the rest is new.
    """

    def __init__(
        self,
        sources: Sources,
        record: dict[str, Any],
        documents: DocumentWriter,
        scratch: Path,
        tags: Tags,
    ) -> None:
        self._sources, self._documents, self._scratch = sources, documents, scratch
        self._listed, self._file_checksum = record["sources"], cache(checksum)
        self._offset = sum(shard["bytes"] for shard in record["shards"])
        ends = [*(entry["offset"] for entry in self._listed[1:]), self._offset]
        read = [
            (entry, entry.get("whole", (end - entry["offset"], entry["sha256"])))
            for entry, end in zip(self._listed, ends, strict=False)
        ]
        self._read_before = {(e["path"], e.get("member")): whole for e, whole in read if e["path"]}
        self._checksums = {whole[1] for _, whole in read}
        # None stands for a start that was not recorded, which any source may have.
        self._starts = {None if "whole" in entry else entry.get("start") for entry in self._listed}
        self._growth: _Growth | None = None
        self._tags = tags
        self.lemmas: Counter[tuple[str, str]] = Counter()

    def blocks(self, advance: Advance) -> Iterator[bytes]:
        for source, blocks in self._sources.texts(advance, self._on_document):
            yield from self._if_new(source, blocks)

    def _on_document(self, start: int, end: int, fields: dict[str, str]) -> None:
        growth = self._growth
        if growth and growth.later is not None and end > growth.size:
            growth.later.append((start, fields))
        old_bytes = growth.old_bytes if growth else 0
        if end > old_bytes:
            self._documents.add(self._offset + max(0, start - old_bytes), fields)

    def _origin(self, source: Source) -> dict[str, Any]:
        """Return which file has another copy of the text, with its size and checksum."""
        if source.path is None or not source.path.is_file():
            return {"path": None, "member": None}
        size = source.path.stat().st_size
        file = [size, self._file_checksum(source.path, size)]
        return {"path": os.path.realpath(source.path), "member": source.member, "file": file}

    def _spool(self) -> IO[bytes]:
        return tempfile.SpooledTemporaryFile(16 * START_BYTES, dir=str(self._scratch))

    def _unread(self, blocks: Iterator[bytes], growth: _Growth) -> Iterator[bytes]:
        """Yield a file's text after what was read from it, or all if it now starts otherwise."""
        mark, start, lines = self._documents.mark(), hashlib.sha256(), 0
        with self._spool() as held:
            for block in blocks:
                old = block[: max(0, growth.size - 1 - held.tell())]
                start.update(old)
                lines += old.count(b"\n") + old.count(SOFT_LINE_END.encode())
                growth.whole.update(block)
                held.write(block)
                if held.tell() >= growth.size:
                    break
            start.update(b"\n")  # Stored text ends so, though the file's last line may go on now.
            later, growth.later = growth.later or [], None
            if start.hexdigest() == growth.sha256:
                held.seek(growth.size - 1)
                has_ended = held.read(1) == b"\n"
                growth.old_bytes, growth.old_lines = growth.size - 1 + has_ended, lines + has_ended
                self._documents.rewind(mark)
                for first, fields in later:
                    self._documents.add(self._offset + max(0, first - growth.old_bytes), fields)
            yield from _drained(held, growth.old_bytes)
        for block in blocks:
            growth.whole.update(block)
            yield block

    def _if_new(self, source: Source, blocks: Iterator[bytes]) -> Iterator[bytes]:
        account, mark, origin = self._sources.account, self._documents.mark(), self._origin(source)
        records, first_document = (account.records, account.skipped_records), len(self._documents)
        before = self._read_before.get((origin["path"], origin["member"]))
        self._growth = growth = _Growth(*before) if before else None
        digest, start, size, has_text = hashlib.sha256(), hashlib.sha256(), 0, False
        with self._spool() as held:
            is_new = False
            for block in self._unread(blocks, growth) if growth else blocks:
                digest.update(block)
                start.update(block[: max(0, START_BYTES - size)])
                size, has_text = size + len(block), has_text or bool(LETTER.search(block))
                if is_new:
                    yield block
                    continue
                held.write(block)
                if has_text and size >= START_BYTES:
                    is_new = self._starts.isdisjoint([None, start.hexdigest()[:16]])
                    yield from _drained(held) if is_new else ()
            growth = growth if growth and growth.old_bytes else None
            if is_copy := not has_text if growth else digest.hexdigest() in self._checksums:
                account.skip(source.name, "the same text is already in the corpus")
                account.records, account.skipped_records = records
            if is_copy or not has_text:
                self._documents.rewind(mark)
                return
            yield from _drained(held)
        entry = {"name": source.name, "offset": self._offset} | origin
        entry |= {"sha256": digest.hexdigest(), "start": start.hexdigest()[:16]}
        if growth:
            entry["whole"] = [growth.old_bytes + size, growth.whole.hexdigest()]
            entry["lines_before"] = growth.old_lines
            account.doubt(source.name, "Read only the new lines of {}, which has grown.")
            added = len(self._documents) - first_document
            account.records, account.skipped_records = (
                min(account.records, records[0] + added),
                records[1],
            )
        self._listed.append(entry)
        self._checksums.add((growth.whole if growth else digest).hexdigest())
        self._starts.add(None if growth else entry["start"])
        self._tags.add(source.tags, growth.old_bytes if growth else 0, self._offset)
        self._offset += size
        self.lemmas.update(source.lemmas)
        account.files += source.records is None and not growth
