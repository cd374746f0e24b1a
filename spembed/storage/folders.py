"""Atomic writes, and folders of arrays.

Every file that spembed may later delete ends in `.sp.npy`, `.sp.json` or `.sp.part`, and lies in
a folder that spembed named. Nothing else is ever removed.
"""

import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec
import numpy as np

from spembed.arrays import Array
from spembed.errors import SpembedError
from spembed.storage import npy

MANIFEST, MODEL_RECORD = "spembed-workspace.json", "spembed-model.json"
# A workspace's folders for its models, the text that they quote, and text that has no other copy.
MODELS, TEXTS, KEPT = "models", "spembed-texts", "kept"
OWN_SUFFIXES = (".sp.npy", ".sp.json", ".sp.part")
_LONG_LIST = 100

Record = TypeVar("Record")


class DamagedError(SpembedError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            f"{path} is damaged ({cause}). Restore it from a copy, or build again from the text "
            "in a new --workdir."
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return SpembedError, self.args  # A Dask worker sends its errors back pickled.


def described(value: Any) -> Any:
    """Return settings as plain JSON values. A long list stands as its digest."""
    if is_dataclass(value):
        kind = {"kind": type(value).__name__, "version": getattr(value, "version", 1)}
        return kind | described(vars(value))
    if isinstance(value, Mapping):
        return {name: described(inner) for name, inner in value.items()}
    if isinstance(value, tuple | list):
        listed = list(map(described, value))
        return listed if len(listed) <= _LONG_LIST else _short_hash(listed)
    return value


def _short_hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def digest(value: object) -> str:
    """Return a short name for any settings."""
    return _short_hash(described(value))


def stamp_of(path: Path) -> tuple[int, int, int]:
    """Return a file's inode, size and time of change, which show that it was saved again."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def identity_of(path: Path) -> object:
    """Return a value that all names of one file share. Some drives number no file."""
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def random_name() -> str:
    return secrets.token_hex(8)


def draft_beside(path: Path) -> Path:
    return Path(os.path.realpath(path)).with_name(f".{random_name()}.sp.part")


@contextmanager
def atomic_file(path: Path, draft: Path | None = None) -> Iterator[BinaryIO]:
    """Write a regular file that appears whole or not at all."""
    target, draft = Path(os.path.realpath(path)), draft or draft_beside(path)
    try:
        with draft.open("xb") as out:
            yield out
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def as_json(value: object) -> bytes:
    return json.dumps(value, indent=1, allow_nan=False).encode() + b"\n"


def read_json(path: Path, content: bytes | None = None) -> dict[str, Any]:
    try:
        value = json.loads(path.read_bytes() if content is None else content)
    except (ValueError, RecursionError, FileNotFoundError) as error:
        raise DamagedError(path, error) from error
    if not isinstance(value, dict):
        raise DamagedError(path, "it holds no JSON object")
    return value


def read_record(path: Path, kind: type[Record], newest: int) -> Record:
    record = read_json(path)
    check_format(path, record, newest)
    try:
        return msgspec.convert(record, kind)
    except msgspec.ValidationError as error:
        raise DamagedError(path, error) from error


def check_format(path: Path, record: dict[str, Any], newest: int) -> None:
    version = record.get("format")
    if type(version) is not int or version < 1:
        raise DamagedError(path, "it has no format version")
    if version > newest:
        raise SpembedError(
            f"{path} has format {version}, from a newer spembed; this one reads up to format "
            f"{newest}. Upgrade spembed."
        )


def discard(file: Path) -> None:
    """Delete a file of spembed's. Windows keeps a mapped one, which a later run then deletes."""
    with suppress(FileNotFoundError, PermissionError):
        file.unlink()


def as_lines(strings: Iterable[str]) -> Array:
    return np.frombuffer("".join(f"{string}\n" for string in strings).encode(), np.uint8)


class Folder:
    """Named arrays, string lists and records on disk. Nothing is pickled."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def file(self, name: str) -> Path:
        return self.path / f"{name}.sp.npy"

    def has(self, name: str) -> bool:
        return self.file(name).exists()

    def save(self, name: str, array: Array) -> None:
        self.save_rows(name, [array], array.dtype, array.shape[1:])

    def save_rows(
        self, name: str, pieces: Iterable[Array], dtype: Any, row_shape: tuple[int, ...]
    ) -> None:
        """Save the pieces end to end, holding one at a time."""
        with self.appending(name, dtype, row_shape) as append:
            for piece in pieces:
                append(piece)

    @contextmanager
    def appending(
        self, name: str, dtype: Any, row_shape: tuple[int, ...] = ()
    ) -> Iterator[Callable[[Array], None]]:
        """Yield a function that adds rows to a new array."""
        with atomic_file(self.file(name)) as out, npy.appending(out, dtype, row_shape) as append:
            yield append

    def _content(self, file: Path) -> Array:
        return npy.mapped(file)

    def load(self, name: str) -> Array:
        """Map an array, read-only. It is unmapped when the last view of it goes."""
        try:
            return npy.parsed(self._content(self.file(name)))
        except (PermissionError, MemoryError, DamagedError):
            raise
        except Exception as error:  # numpy's header parser raises half a dozen kinds.
            raise DamagedError(self.file(name), error) from error

    def require(self, name: str, holds: object) -> None:
        if not holds:
            raise DamagedError(self.file(name), "it does not fit the arrays beside it")

    def array(self, name: str, kinds: tuple[Any, ...], shape: tuple[int | None, ...]) -> Array:
        """Return an array of one of these types and this shape, in which None is any length."""
        array = self.load(name)
        self.require(name, array.ndim == len(shape) and array.dtype in kinds)
        fits = all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))
        self.require(name, fits and array.flags.c_contiguous)
        return array

    def indices(self, name: str, shape: tuple[int | None, ...], least: int, limit: int) -> Array:
        """Return an array of indices from `least` to below `limit`.

        Kernels check no bounds, so whatever they index with is loaded through this.
        """
        array = self.array(name, (np.int32, np.int64), shape)
        self.require(name, not array.size or (array.min() >= least and array.max() < limit))
        return array

    def save_strings(self, name: str, strings: Iterable[str]) -> None:
        self.save(name, as_lines(strings))

    def load_strings(self, name: str) -> list[str]:
        return self.load(name).tobytes().decode("utf-8", "replace").split("\n")[:-1]

    def own_files(self) -> list[Path]:
        return sorted(file for file in self.path.glob("*.sp.*") if file.suffix != ".part")

    def save_record(self, name: str, record: dict[str, Any]) -> None:
        with atomic_file(self.path / f"{name}.sp.json") as out:
            out.write(as_json(record))

    def load_record(self, name: str) -> dict[str, Any]:
        return read_json(self.path / f"{name}.sp.json")

    def link_from(self, other: "Folder", patterns: Iterable[str], prefix: str = "") -> None:
        """Share files with another folder; copy them where hard links are not to be had."""
        for pattern in patterns:
            for source in other.path.glob(pattern):
                try:
                    os.link(source, self.path / (prefix + source.name))
                except OSError:
                    shutil.copyfile(source, self.path / (prefix + source.name))

    def remove(self) -> None:
        """Delete spembed's own files, and the folder if that empties it."""
        if self.path.is_symlink() or not self.path.is_dir():
            return
        for file in self.path.iterdir():
            if file.name.endswith(OWN_SUFFIXES):
                discard(file)
        with suppress(OSError):
            self.path.rmdir()
