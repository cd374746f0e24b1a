"""The record that says what a workspace holds now."""

from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from spembed.errors import SpembedError
from spembed.storage.folders import MANIFEST, digest, read_record

FORMAT = 3


class ReadWith(Struct, frozen=True):
    encoding: str | None = None
    field: str | None = None
    unwrap: bool | None = None
    tokenized: bool | None = None
    metadata: str | None = None


class Manifest(Struct):
    format: int
    corpus: Annotated[str, Meta(pattern=r"^[0-9a-f]{16}\Z")] | None
    keep_case: bool
    language: str | None
    threshold: float | None
    patterns: dict[str, Any] | None
    last_model: str | None
    guessed_language: str | None = None
    segmenter: str = ""
    # The paths that the corpus was given as, and the options that it was read with.
    paths: list[str] = []
    read_with: ReadWith = ReadWith()
    # The options of each `add` that had its own, by a digest of its paths.
    added_with: dict[str, ReadWith] = {}


def read_manifest(path: Path) -> Manifest:
    """Return the manifest, or that of an empty workspace."""
    if (path.exists() or path.is_symlink()) and not path.is_dir():
        raise SpembedError(f"--workdir {path} is a file or a broken link. Give a folder.")
    if not (path / MANIFEST).exists():
        return Manifest(FORMAT, None, False, None, None, None, None)
    return read_record(path / MANIFEST, Manifest, FORMAT)


def text_digest(record: dict[str, Any]) -> str:
    """Return a name for a corpus's text that ignores its files' names, dates and order."""
    return digest(sorted(source["sha256"] for source in record["sources"]))
