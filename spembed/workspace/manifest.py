"""The record that says what a workspace holds now."""

import re
from pathlib import Path
from typing import Any

from spembed.errors import SpembedError
from spembed.files import storage
from spembed.files.storage import DamagedError

FORMAT = 1
MANIFEST = "spembed-workspace.json"
_FIELDS: dict[str, Any] = {
    "corpus": str | None,
    "keep_case": bool,
    "language": str | None,
    "threshold": float | None,
    "patterns": dict | None,
    "last_model": str | None,
}


def read_manifest(path: Path) -> dict[str, Any]:
    """The manifest, or that of an empty workspace."""
    file = path / MANIFEST
    if path.exists() and not path.is_dir():
        raise SpembedError(f"--workdir {path} is a file. Give a folder.")
    if not file.exists():
        return {"format": FORMAT, **dict.fromkeys(_FIELDS), "keep_case": False}
    manifest = storage.read_json(file)
    storage.check_format(file, manifest, FORMAT)
    for name, kind in _FIELDS.items():
        if name not in manifest or not isinstance(manifest[name], kind):
            raise DamagedError(file, f"its {name!r} is missing or wrong")
    if not re.fullmatch("[0-9a-f]{16}", manifest["corpus"] or "0" * 16):
        raise DamagedError(file, "its 'corpus' is wrong")
    return manifest
