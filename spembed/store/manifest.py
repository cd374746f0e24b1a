"""The record that says what a workspace holds now."""

from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from spembed.errors import SpembedError
from spembed.files.storage import read_record

FORMAT = 2
MANIFEST = "spembed-workspace.json"


class Manifest(Struct):
    format: int
    corpus: Annotated[str, Meta(pattern=r"^[0-9a-f]{16}\Z")] | None
    keep_case: bool
    language: str | None
    threshold: float | None
    patterns: dict[str, Any] | None
    last_model: str | None
    guessed_language: str | None = None


def read_manifest(path: Path) -> Manifest:
    """The manifest, or that of an empty workspace."""
    if (path.exists() or path.is_symlink()) and not path.is_dir():
        raise SpembedError(f"--workdir {path} is a file or a broken link. Give a folder.")
    if not (path / MANIFEST).exists():
        return Manifest(FORMAT, None, False, None, None, None, None)
    return read_record(path / MANIFEST, Manifest, FORMAT)
