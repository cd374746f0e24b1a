"""A folder whose files are all mapped, so that nothing done to the folder reaches its reader."""

import ctypes
import io
import json
import mmap
import os
import weakref
from collections.abc import Mapping, Sequence
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from spembed.arrays import Array, read_only
from spembed.files.storage import PARSING_LITERAL, DamagedError, Folder, atomic_file, read_json

_HEADER_BYTES = 4096


@cache
def _c_library() -> Any:
    library, address, size = ctypes.CDLL(None, use_errno=True), ctypes.c_void_p, ctypes.c_size_t
    library.mmap.argtypes = address, size, *[ctypes.c_int] * 3, ctypes.c_long
    library.mmap.restype, library.munmap.argtypes = ctypes.c_ssize_t, (address, size)
    return library


def _mapped(path: Path) -> Array:
    """Python's mmap keeps a descriptor for each map, and a large model has thousands of files."""
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        if not size:
            return np.empty(0, np.uint8)
        if os.name != "posix":
            return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
        address = _c_library().mmap(None, size, mmap.PROT_READ, mmap.MAP_SHARED, file.fileno(), 0)
    if address == -1:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(path))
    memory = (ctypes.c_uint8 * size).from_address(address)
    weakref.finalize(memory, _c_library().munmap, address, size).atexit = False
    return np.frombuffer(memoryview(memory).toreadonly(), np.uint8)


def _as_file(array: Array) -> Array:
    content = io.BytesIO()
    np.save(content, np.ascontiguousarray(array), allow_pickle=False)
    return np.frombuffer(content.getvalue(), np.uint8)


class Snapshot(Folder):
    """The files of a folder, and of any `others`, as one. It is pickled whole, without its path."""

    def __init__(self, path: Path, *others: Path) -> None:
        super().__init__(path)
        files = (file for folder in (path, *others) for file in Folder(folder).own_files())
        self.contents = {file.name: _mapped(file) for file in files if file.is_file()}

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

    def load(self, name: str) -> Array:
        content = self._content(self.file(name))
        header = io.BytesIO(content[:_HEADER_BYTES].tobytes())
        try:
            np.lib.format.read_magic(header)
            with PARSING_LITERAL:
                shape, by_columns, kind = np.lib.format.read_array_header_1_0(header)
            values = np.frombuffer(content, kind, offset=header.tell())
            return read_only(values.reshape(shape, order="F" if by_columns else "C"))
        except Exception as error:  # numpy's header parser raises half a dozen kinds.
            raise DamagedError(self.file(name), error) from error

    def load_record(self, name: str) -> dict[str, Any]:
        file = self.path / f"{name}.sp.json"
        return read_json(file, self._content(file).tobytes())

    def copy_into(self, other: Folder, linking: "Snapshot | None" = None) -> None:
        """Files that are unchanged from the snapshot `linking` are shared with its folder."""
        for name, content in self.contents.items():
            if linking and linking.contents.get(name) is content:
                other.link_from(linking, [name])
                continue
            with atomic_file(other.path / name) as out:
                out.write(content.data)
