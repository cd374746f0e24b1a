"""Atomic writes, and folders of arrays.

Every file that spembed may later delete ends in `.sp.npy`, `.sp.json` or `.sp.part`, and lies in
a folder that spembed named. Nothing else is ever removed.
"""

import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from spembed.arrays import Array
from spembed.errors import SpembedError

OWN_SUFFIXES = (".sp.npy", ".sp.json", ".sp.part")


class DamagedError(SpembedError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            f"{path} is damaged ({cause}). Restore it from a copy, or build again from the text "
            "in a new --workdir."
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return SpembedError, self.args  # A Dask worker sends its errors back pickled.


def digest(value: object) -> str:
    """A short name for any JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def random_name() -> str:
    return secrets.token_hex(8)


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """Write a file that appears whole or not at all."""
    if path.is_dir():
        raise SpembedError(f"{path} is a folder. Give the name of a file to write.")
    if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
        with path.open("wb") as device:
            yield device
        return
    target = path.resolve()
    draft = target.with_name(f".{random_name()}.sp.part")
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


def check_parent(path: Path) -> None:
    """Refuse a file that has no folder to go in, before the slow work that fills it."""
    if not path.absolute().parent.is_dir():
        raise SpembedError(f"The folder {path.parent} does not exist. Create it first.")


def remove_unfinished_files(folder: Path) -> None:
    """Delete what a killed `atomic_file` left in a folder."""
    for draft in folder.glob(".*.sp.part"):
        draft.unlink(missing_ok=True)


def write_text(path: Path, pieces: Iterable[str]) -> None:
    with atomic_file(path) as out:
        for piece in pieces:
            out.write(piece.encode("utf-8", "replace"))


def write_json(path: Path, value: object) -> None:
    write_text(path, [json.dumps(value, indent=1, allow_nan=False), "\n"])


def read_json(path: Path) -> dict[str, Any]:
    try:
        value = json.loads(path.read_bytes())
    except (ValueError, RecursionError, FileNotFoundError) as error:
        raise DamagedError(path, error) from error
    if not isinstance(value, dict):
        raise DamagedError(path, "it holds no JSON object")
    return value


def check_format(path: Path, record: dict[str, Any], newest: int) -> None:
    version = record.get("format")
    if type(version) is not int or version < 1:
        raise DamagedError(path, "it has no format version")
    if version > newest:
        raise SpembedError(
            f"{path} has format {version}, from a newer spembed; this one reads up to format "
            f"{newest}. Upgrade spembed."
        )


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
        header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": (0, *row_shape)}
        with atomic_file(self.file(name)) as out:
            # numpy pads the header so that the length can be filled in afterwards.
            np.lib.format.write_array_header_1_0(out, header)
            rows = 0
            for piece in pieces:
                out.write(np.ascontiguousarray(piece, dtype).reshape(-1).view(np.uint8).data)
                rows += len(piece)
            out.seek(0)
            np.lib.format.write_array_header_1_0(out, {**header, "shape": (rows, *row_shape)})

    def load(self, name: str) -> Array:
        """Map an array, read-only. It is unmapped when the last view of it goes."""
        try:
            return np.asarray(np.lib.format.open_memmap(self.file(name), mode="r"))
        except (PermissionError, MemoryError):
            raise
        except Exception as error:  # numpy's header parser raises half a dozen kinds.
            raise DamagedError(self.file(name), error) from error

    def save_strings(self, name: str, strings: Iterable[str]) -> None:
        self.save(name, np.frombuffer("".join(f"{s}\n" for s in strings).encode(), np.uint8))

    def load_strings(self, name: str) -> list[str]:
        return self.load(name).tobytes().decode("utf-8", "replace").split("\n")[:-1]

    def save_record(self, name: str, record: dict[str, Any]) -> None:
        write_json(self.path / f"{name}.sp.json", record)

    def load_record(self, name: str) -> dict[str, Any]:
        return read_json(self.path / f"{name}.sp.json")

    def link_from(self, other: "Folder", patterns: Iterable[str]) -> None:
        """Share files with another folder; copy them where hard links are not to be had."""
        for pattern in patterns:
            for source in other.path.glob(pattern):
                try:
                    os.link(source, self.path / source.name)
                except OSError:
                    shutil.copyfile(source, self.path / source.name)

    def remove(self) -> None:
        """Delete spembed's own files, and the folder if that empties it."""
        if self.path.is_symlink() or not self.path.is_dir():
            return
        for file in self.path.iterdir():
            if file.name.endswith(OWN_SUFFIXES):
                file.unlink(missing_ok=True)
        with suppress(OSError):
            self.path.rmdir()
