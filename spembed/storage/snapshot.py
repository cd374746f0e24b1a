"""A folder whose files are all mapped, so that nothing done to the folder reaches its reader."""

import io
import json
from collections.abc import Mapping, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import numpy as np

from spembed.arrays import Array
from spembed.storage import npy
from spembed.storage.folders import DamagedError, Folder, atomic_file, read_json


def _as_file(array: Array) -> Array:
    content = io.BytesIO()
    np.save(content, np.ascontiguousarray(array), allow_pickle=False)
    return np.frombuffer(content.getvalue(), np.uint8)


class Snapshot(Folder):
    """The files of a folder, and of any `others`, as one. It is pickled whole, without its path."""

    def __init__(self, path: Path, *others: Path) -> None:
        super().__init__(path)
        files = (file for folder in (path, *others) for file in Folder(folder).own_files())
        self.contents = {file.name: npy.mapped(file) for file in files if file.is_file()}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"path": Path(self.path.name)}

    def selected(self, patterns: Sequence[str], *, matching: bool) -> "Snapshot":
        """Return the files whose names match one of the patterns, or those that match none."""
        other = self.changed({})
        other.contents = {
            name: content
            for name, content in self.contents.items()
            if any(fnmatch(name, pattern) for pattern in patterns) == matching
        }
        return other

    def changed(self, values: Mapping[str, Array | dict[str, Any]]) -> "Snapshot":
        """Return a copy that has these arrays and records too, in memory."""
        other = object.__new__(Snapshot)
        other.path, other.contents = self.path, dict(self.contents)
        for name, value in values.items():
            if isinstance(value, dict):
                content = np.frombuffer(json.dumps(value).encode(), np.uint8)
                other.contents[f"{name}.sp.json"] = content
            else:
                other.contents[self.file(name).name] = _as_file(value)
        return other

    def has_record(self, name: str) -> bool:
        return f"{name}.sp.json" in self.contents

    def _content(self, file: Path) -> Array:
        if file.name not in self.contents:
            raise DamagedError(file, "it is missing")
        return self.contents[file.name]

    def has(self, name: str) -> bool:
        return self.file(name).name in self.contents

    def load_record(self, name: str) -> dict[str, Any]:
        file = self.path / f"{name}.sp.json"
        return read_json(file, self._content(file).tobytes())

    def copy_into(self, other: Folder, linking: "Snapshot | None" = None) -> None:
        """Copy the files to another folder.

        Files that are unchanged from the snapshot `linking` are shared with its folder.
        """
        for name, content in self.contents.items():
            if linking and linking.contents.get(name) is content:
                other.link_from(linking, [name])
                continue
            with atomic_file(other.path / name) as out:
                out.write(content.data)
