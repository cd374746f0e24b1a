"""A model's folder: a small record that points to a subfolder of arrays.

Replacing the record is what replaces the model, so a reader sees the old one or the new one.
A folder may come from a stranger: it holds no code, and every index is checked when it opens.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from spembed.arrays import Array
from spembed.embedding.spaces import DenseSpace, Space, SparseSpace
from spembed.errors import SpembedError
from spembed.files import storage
from spembed.files.storage import DamagedError, Folder
from spembed.settings import Settings, make_settings

if TYPE_CHECKING:
    from scipy import sparse

FORMAT = 1
RECORD = "spembed-model.json"
_LOCK = ".lock.sp.json"
_DATA_NAME = re.compile(r"data-[0-9a-f]{16}")
_FIELDS = {
    "data": str,
    "settings": dict,
    "language": str,
    "keep_case": bool,
    "patterns": list,
    "corpus": dict,
    "vocabulary": int,
    "dimensions": int,
    "counted_rows": int,
    "neighbour_weight": float,
}
_PATTERN_FIELDS = {"pattern": str, "role": str, "used": bool, "count": int}


def read_record(path: Path) -> dict[str, Any]:
    file = path / RECORD
    if not file.is_file():
        raise SpembedError(f"{path} is not a spembed model: it has no {RECORD}.")
    record = storage.read_json(file)
    storage.check_format(file, record, FORMAT)
    _check_fields(file, record, _FIELDS)
    _check_fields(file, record["corpus"], {"words": int, "types": int, "files": int})
    for pattern in record["patterns"]:
        _check_fields(file, pattern, _PATTERN_FIELDS)
    if not _DATA_NAME.fullmatch(record["data"]):
        raise DamagedError(file, "its 'data' is wrong")
    try:
        make_settings(**record["settings"])
    except (SpembedError, TypeError, AttributeError) as error:
        raise DamagedError(file, f"its settings are wrong: {error}") from error
    return record


def _check_fields(file: Path, record: Any, kinds: dict[str, Any]) -> None:
    for name, kind in kinds.items():
        if not isinstance(record, dict) or not isinstance(record.get(name), kind):
            raise DamagedError(file, f"its {name!r} is missing or wrong")


def check_destination(path: Path) -> None:
    if path.exists() and not path.is_dir():
        raise SpembedError(f"{path} is a file, and a model is a folder. Choose another name.")


def write_model(path: Path, record: dict[str, Any], fill: Callable[[Folder], object]) -> None:
    from filelock import FileLock

    check_destination(path)
    data = Folder(path / f"data-{storage.random_name()}")
    path.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(path / _LOCK):
            data.path.mkdir()
            try:
                fill(data)
                storage.write_json(
                    path / RECORD, {**record, "format": FORMAT, "data": data.path.name}
                )
            finally:
                tidy(path)
    finally:
        if not (path / RECORD).exists():
            remove_model(path)


def tidy(path: Path) -> None:
    """Remove the arrays that the record does not point to."""
    try:
        current = storage.read_json(path / RECORD).get("data") if (path / RECORD).exists() else None
    except SpembedError:
        return
    for data in path.iterdir():
        if _DATA_NAME.fullmatch(data.name) and data.name != current:
            Folder(data).remove()


def clean_after_kill(path: Path) -> None:
    """Remove what a killed writer left, unless another is at work."""
    from filelock import FileLock

    with suppress(OSError), FileLock(path / _LOCK, timeout=0):
        tidy(path)
        storage.remove_unfinished_files(path)


def remove_model(path: Path) -> None:
    (path / RECORD).unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        tidy(path)
    Folder(path).remove()


def save_sparse(folder: Folder, name: str, matrix: "sparse.csr_array") -> None:
    folder.save(f"{name}-pointers", matrix.indptr)
    folder.save(f"{name}-columns", matrix.indices)
    folder.save(f"{name}-values", matrix.data.astype(np.float32, copy=False))


def save_space(folder: Folder, space: Space) -> None:
    if isinstance(space, DenseSpace):
        folder.save("vectors", space.matrix)
    else:
        save_sparse(folder, "base", space.base)
        folder.save("neighbours", space.neighbours)
        folder.save("lengths", space.lengths)


@dataclass(frozen=True)
class SavedModel:
    record: dict[str, Any]
    folder: Folder

    @classmethod
    def open(cls, path: Path) -> "SavedModel":
        record = read_record(path)
        return cls(record, Folder(path.absolute() / record["data"]))

    @cached_property
    def settings(self) -> Settings:
        return make_settings(**self.record["settings"])

    def _require(self, name: str, holds: object) -> None:
        if not holds:
            raise DamagedError(self.folder.file(name), "it does not fit the rest of the model")

    def check_present(self) -> None:
        if not self.folder.path.is_dir():
            raise SpembedError(
                f"The arrays of the model {self.folder.path.parent} are gone: it was rebuilt, "
                "removed or damaged. Load it again, or build it again."
            )

    def array(self, name: str, kinds: tuple[Any, ...], shape: tuple[int | None, ...]) -> Array:
        self.check_present()
        array = self.folder.load(name)
        fits = array.ndim == len(shape) and array.dtype in kinds and array.flags.c_contiguous
        self._require(name, fits)
        self._require(name, all(n in (None, m) for n, m in zip(shape, array.shape, strict=True)))
        return array

    def indices(self, name: str, shape: tuple[int | None, ...], least: int, limit: int) -> Array:
        array = self.array(name, (np.int32, np.int64), shape)
        self._require(name, not array.size or (array.min() >= least and array.max() < limit))
        return array

    def words(self) -> list[str]:
        words = self.folder.load_strings("words")
        self._require("words", words and len(words) == self.record["vocabulary"])
        return words

    def forms(self) -> tuple[list[str], Array, Array]:
        """The pooled forms, their rows and their counts."""
        forms = self.folder.load_strings("forms")
        rows = self.indices("form_rows", (len(forms),), 0, self.record["vocabulary"])
        return forms, rows, self.array("form_counts", (np.int64,), (len(forms),))

    def compressed(self, name: str, width: int) -> tuple[Array, Array, Array]:
        """The values, columns and row pointers of a sparse matrix with a row for each word."""
        size = self.record["vocabulary"]
        columns = self.indices(f"{name}-columns", (None,), 0, width)
        pointers = self.indices(f"{name}-pointers", (size + 1,), 0, len(columns) + 1)
        in_order = (np.diff(pointers) >= 0).all() and pointers[0] == 0
        self._require(f"{name}-pointers", in_order and pointers[-1] == len(columns))
        return self.array(f"{name}-values", (np.float32,), (len(columns),)), columns, pointers

    def space(self) -> Space:
        size, width = self.record["vocabulary"], self.record["dimensions"]
        if self.folder.has("vectors"):
            return DenseSpace(self.array("vectors", (np.float32,), (size, width)))
        self._require("base-columns", size <= width <= 2 * size)
        from scipy import sparse

        return SparseSpace(
            sparse.csr_array(self.compressed("base", width), shape=(size, width)),
            self.indices("neighbours", (size, None), -1, size),
            self.record["neighbour_weight"],
            self.array("lengths", (np.float32,), (size,)),
        )
