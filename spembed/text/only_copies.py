"""Before a corpus is replaced, write out the text of which it holds the only copy."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

from spembed.arrays import slices
from spembed.progress import log
from spembed.storage.folders import KEPT, Folder, digest
from spembed.storage.ledger import stamp_of
from spembed.storage.targets import draft_folder
from spembed.text.formats.accounting import listed
from spembed.text.formats.layout import INNER_SPACE, OWN_TOKEN, SOFT_LINE_END

KEPT_FILES = "[0-9]*-*.txt"
_AS_PLAIN_TEXT = bytes.maketrans(f"\r{INNER_SPACE}{SOFT_LINE_END}".encode(), b"\n  ")


def has_other_copy(source: dict[str, Any]) -> bool:
    """Return whether a source's file still stands for its text.

    A corpus's own file may be edited and read again, but one that was added may since have been
    reused for other text.
    """
    path = Path(source["path"]) if source["path"] else None
    if path is None or not path.is_file():
        return False
    return not source["added"] or source.get("stamp") == list(stamp_of(path)[1:])


def _text(corpus: Folder, edges: list[int], start: int, end: int) -> Iterator[bytes]:
    for shard, (low, high) in enumerate(pairwise(edges)):
        if low < end and start < high:
            text = corpus.load(f"text-{shard}")[max(0, start - low) : end - low]
            for part in slices(len(text), 1 << 20):
                yield text[part].tobytes().translate(_AS_PLAIN_TEXT, OWN_TOKEN.encode())


def keep_only_copies(old: Folder, new: Folder, workspace: Path) -> None:
    """Write what the `new` corpus lacks and no file has to plain files under `kept`."""
    record = old.load_record("corpus")
    edges = list(accumulate((shard["bytes"] for shard in record["shards"]), initial=0))
    ends = [source["offset"] for source in record["sources"][1:]] + edges[-1:]
    staying = {source["sha256"] for source in new.load_record("corpus")["sources"]}
    leaving = [
        (source, end)
        for source, end in zip(record["sources"], ends, strict=False)
        if source["sha256"] not in staying and not has_other_copy(source)
    ]
    if not leaving:
        return
    folder = workspace / KEPT / digest([source["sha256"] for source, _ in leaving])[:8]
    if not folder.exists():
        with draft_folder(workspace / KEPT) as draft:
            (texts := draft / "texts").mkdir()
            for number, (source, end) in enumerate(leaving, 1):
                name = re.sub(r"[^\w-]+", "", Path(source["name"]).stem)[:40]
                with (texts / f"{number}-{name}.txt").open("wb") as out:
                    out.writelines(_text(old, edges, source["offset"], end))
            folder.parent.mkdir(exist_ok=True)
            texts.rename(folder)
    log.warning(
        "The old corpus held the only copy of %s, which is now in %s. `spembed add %s` brings it "
        "back, and `spembed disk --remove %s/%s` deletes it.",
        *(listed([source["name"] for source, _ in leaving]), folder, folder, KEPT, folder.name),
    )
