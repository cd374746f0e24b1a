"""A model's folder: a small record that points to a subfolder of arrays.

Replacing the record is what replaces the model, so a reader sees the old one or the new one.
A folder may come from a stranger: it holds no code, and every index is checked when it opens.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from spembed.errors import SpembedError
from spembed.files import storage
from spembed.files.snapshot import Snapshot
from spembed.files.storage import Folder
from spembed.files.targets import remove_abandoned_drafts
from spembed.model.record import DATA_NAME, RECORD, ModelRecord, read_model_record

_LOCK = ".lock.sp.json"


def check_destination(path: Path) -> None:
    if (path.exists() or path.is_symlink()) and not path.is_dir():
        raise SpembedError(f"{path} is a file, and a model is a folder. Choose another name.")


def write_model(path: Path, fill: Callable[[Folder], ModelRecord]) -> ModelRecord:
    """`fill` saves the arrays and gives their record."""
    from spembed.store.lock import locked

    check_destination(path)
    data = Folder(path / f"data-{storage.random_name()}")
    with locked(path / _LOCK):
        try:
            data.path.mkdir()
            record = fill(data)
            content = msgspec.to_builtins(record) | {"data": data.path.name}
            storage.write_json(path / RECORD, content)
            return record
        finally:
            (tidy if (path / RECORD).exists() else remove_model)(path)


def tidy(path: Path) -> None:
    """Remove the arrays that the record does not point to."""
    try:
        current = storage.read_json(path / RECORD).get("data") if (path / RECORD).exists() else None
    except SpembedError:
        return
    for data in path.iterdir():
        if re.match(DATA_NAME, data.name) and data.name != current:
            Folder(data).remove()


def clean_after_kill(path: Path) -> None:
    """Remove what a killed writer left, unless another is at work."""
    from spembed.store.lock import attempt

    with suppress(OSError):
        if lock := attempt(path / _LOCK):
            try:
                tidy(path)
                remove_abandoned_drafts(path)
            finally:
                lock.release()


def remove_model(path: Path) -> None:
    (path / RECORD).unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        tidy(path)
    storage.discard(path / _LOCK)
    with suppress(OSError):
        path.rmdir()


@dataclass(frozen=True)
class SavedModel:
    record: ModelRecord
    files: Snapshot

    @classmethod
    def open(cls, path: Path) -> "SavedModel":
        while True:  # A build may replace the model while it is being opened.
            record, files = read_model_record(path), None
            with suppress(FileNotFoundError):
                files = Snapshot(path.absolute() / record.data)
            if files and read_model_record(path).data == record.data:
                return cls(record, files)

    @property
    def has_text(self) -> bool:
        return self.record.with_text

    def save(self, path: Path) -> None:
        def fill(out: Folder) -> ModelRecord:
            self.files.copy_into(out)
            return self.record

        write_model(path, fill)
