"""The sources' text as one stream, in which a text that is given twice stands once."""

import hashlib
import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from spembed.progress import Advance
from spembed.storage.ledger import stamp_of
from spembed.text.documents import DocumentWriter
from spembed.text.sources import LETTER, Source, Sources

# A source is held back until its start shows that it is new, so only likely copies wait whole.
START_BYTES = 1 << 20


def _origin(source: Source) -> dict[str, Any]:
    """The file that has another copy of the text. A stream has none."""
    if source.path is None or not source.path.is_file():
        return {"path": None}
    return {"path": os.path.realpath(source.path), "stamp": list(stamp_of(source.path)[1:])}


class Intake:
    """Adds each new source to a corpus's `record`, and its documents to `documents`."""

    def __init__(
        self, sources: Sources, record: dict[str, Any], documents: DocumentWriter, scratch: Path
    ) -> None:
        self._sources, self._documents, self._scratch = sources, documents, scratch
        self._listed, self._is_added = record["sources"], bool(record["sources"])
        self._offset = sum(shard["bytes"] for shard in record["shards"])
        self._checksums = {entry["sha256"] for entry in self._listed}
        # None stands for a start that was not recorded, which any source may have.
        self._starts = {entry.get("start") for entry in self._listed}
        self.lemmas: Counter[tuple[str, str]] = Counter()

    def blocks(self, advance: Advance) -> Iterator[bytes]:
        def on_document(start: int, fields: dict[str, str]) -> None:
            self._documents.add(self._offset + start, fields)

        for source, blocks in self._sources.texts(advance, on_document):
            yield from self._if_new(source, blocks)

    def _if_new(self, source: Source, blocks: Iterator[bytes]) -> Iterator[bytes]:
        account, mark = self._sources.account, self._documents.mark()
        records = account.records, account.skipped_records
        checksum, start, size, has_text = hashlib.sha256(), hashlib.sha256(), 0, False
        with tempfile.SpooledTemporaryFile(16 * START_BYTES, dir=str(self._scratch)) as held:

            def released() -> Iterator[bytes]:
                held.seek(0)
                yield from iter(partial(held.read, START_BYTES), b"")
                held.truncate(held.seek(0))

            is_new = False
            for block in blocks:
                checksum.update(block)
                start.update(block[: max(0, START_BYTES - size)])
                size, has_text = size + len(block), has_text or bool(LETTER.search(block))
                if is_new:
                    yield block
                    continue
                held.write(block)
                if has_text and size >= START_BYTES:
                    is_new = self._starts.isdisjoint([None, start.hexdigest()[:16]])
                    yield from released() if is_new else ()
            if is_copy := checksum.hexdigest() in self._checksums:
                account.skip(source.name, "the same text is already in the corpus")
                account.records, account.skipped_records = records
            if is_copy or not has_text:
                self._documents.rewind(mark)
                return
            yield from released()
        entry = {"name": source.name, "offset": self._offset, "added": self._is_added}
        entry |= {"sha256": checksum.hexdigest(), "start": start.hexdigest()[:16]}
        self._listed.append(entry | _origin(source))
        self._checksums.add(checksum.hexdigest())
        self._starts.add(entry["start"])
        self._offset += size
        self.lemmas.update(source.lemmas)
        account.files += source.records is None
