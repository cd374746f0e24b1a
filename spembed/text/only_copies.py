"""Before a corpus is replaced, write out the text of which it holds the only copy."""

import hashlib
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from spembed.progress import log
from spembed.storage.folders import KEPT, Folder, digest
from spembed.storage.stage import checksum
from spembed.storage.targets import draft_folder
from spembed.text.documents import Documents
from spembed.text.formats.accounting import listed
from spembed.text.formats.layout import INNER_SPACE, OWN_TOKEN, SOFT_LINE_END
from spembed.text.shards import cut_shards

KEPT_FILES = "[0-9]*-*.[tj][xs]*"
_AS_PLAIN_TEXT = bytes.maketrans(f"\r{INNER_SPACE}{SOFT_LINE_END}".encode(), b"\n  ")
# A longer document becomes several records, so that each can be read again.
_RECORD_BYTES = 1 << 24


def _text_checksum(file: Path, size: int) -> str:
    """Return the SHA-256 that a plain file's first bytes would have as stored text."""
    found, last = hashlib.sha256(), b""
    with file.open("rb") as content:
        while block := content.read(min(size, 1 << 18)):
            found.update(last := block)
            size -= len(block)
    found.update(b"\n" * (not last.endswith(b"\n")))
    return found.hexdigest()


def only_copies(
    record: dict[str, Any], staying: Collection[str] = ()
) -> list[tuple[dict[str, Any], int]]:
    """Return the sources whose files no longer start with what was read, and where each ends.

    Those whose text has a checksum in `staying` are left out.
    """
    file_checksum = cache(checksum)  # An archive's members share its file.

    def has_copy(source: dict[str, Any], end: int) -> bool:
        with suppress(OSError):
            if source["path"] and (file := Path(source["path"])).is_file():
                if "file" not in source:  # Earlier releases hashed only the text.
                    return _text_checksum(file, end - source["offset"]) == source["sha256"]
                return file_checksum(file, source["file"][0]) == source["file"][1]
        return False

    sources, size = record["sources"], sum(shard["bytes"] for shard in record["shards"])
    ends = [*(source["offset"] for source in sources[1:]), size]
    return [
        (source, end)
        for source, end in zip(sources, ends, strict=False)
        if source["sha256"] not in staying and not has_copy(source, end)
    ]


class _StoredText:
    def __init__(self, corpus: Folder) -> None:
        sizes = (shard["bytes"] for shard in corpus.load_record("corpus")["shards"])
        self._edges, self._documents = list(accumulate(sizes, initial=0)), Documents(corpus)
        self._shard = cache(lambda shard: corpus.load(f"text-{shard}"))

    def _plain(self, start: int, end: int) -> Iterator[bytes]:
        for shard, (low, high) in enumerate(pairwise(self._edges)):
            if low < end and start < high:
                text = self._shard(shard)[max(0, start - low) : end - low]
                yield text.tobytes().translate(_AS_PLAIN_TEXT, OWN_TOKEN.encode())

    def _records(self, numbers: range, end: int) -> Iterator[bytes]:
        edges = [*self._documents.starts[numbers].tolist(), end]
        for number, span in zip(numbers, pairwise(edges), strict=True):
            fields = self._documents.fields(number)
            for part in cut_shards(self._plain(*span), _RECORD_BYTES):
                record = fields | {"text": str(part, "utf-8", "replace").rstrip("\n")}
                yield (json.dumps(record, ensure_ascii=False) + "\n").encode("utf-8", "replace")

    def write(self, stem: Path, start: int, end: int) -> None:
        """Write plain text, or JSONL where there are several documents or any field."""
        numbers = range(*np.searchsorted(self._documents.starts, [start, end]))
        has_records = len(numbers) > 1 or any(map(self._documents.fields, numbers))
        with stem.with_suffix(".jsonl" if has_records else ".txt").open("wb") as out:
            out.writelines(self._records(numbers, end) if has_records else self._plain(start, end))


def keep_only_copies(old: Folder, new: Folder, workspace: Path) -> None:
    """Write what the `new` corpus lacks and no file has to files under `kept`."""
    staying = {source["sha256"] for source in new.load_record("corpus")["sources"]}
    if not (leaving := only_copies(old.load_record("corpus"), staying)):
        return
    folder = workspace / KEPT / digest([source["sha256"] for source, _ in leaving])[:8]
    if not folder.exists():
        with draft_folder(workspace / KEPT) as draft:
            (texts := draft / "texts").mkdir()
            stored = _StoredText(old)
            for number, (source, end) in enumerate(leaving, 1):
                name = re.sub(r"[^\w-]+", "", Path(source["name"]).stem)[:40]
                stored.write(texts / f"{number}-{name}", source["offset"], end)
            folder.parent.mkdir(exist_ok=True)
            texts.rename(folder)
    log.warning(
        "The old corpus held the only copy of %s, which is now in %s. `spembed add %s` brings it "
        "back, and `spembed disk --remove %s/%s` deletes it.",
        *(listed([source["name"] for source, _ in leaving]), folder, folder, KEPT, folder.name),
    )
