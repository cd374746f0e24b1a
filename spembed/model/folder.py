"""A model's folder: a small record that points to a subfolder of arrays.

Replacing the record is what replaces the model, so a reader sees the old one or the new one.
The text that a model quotes lies in its workspace, in a folder named like its arrays' folder.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from spembed.errors import SpembedError
from spembed.model.record import DATA_NAME, ModelRecord, read_stored_record
from spembed.storage import folders
from spembed.storage.folders import MODEL_RECORD, MODELS, TEXTS, Folder
from spembed.storage.gate import refusal
from spembed.storage.lock import attempt, locked
from spembed.storage.targets import remove_abandoned_drafts, write_json

LOCK = ".lock.sp.json"
# Saves a model's arrays in the first folder and its text in the second, and returns its record.
Fill = Callable[[Folder, Folder], ModelRecord]


def check_destination(path: Path) -> None:
    if (path.exists() or path.is_symlink()) and not path.is_dir():
        raise SpembedError(f"{path} is a file, and a model is a folder. Choose another name.")


def workspace_around(path: Path) -> Path | None:
    """Return the workspace among whose models a folder lies."""
    parent = Path(os.path.realpath(path)).parent
    is_inside = parent.name == MODELS and (parent.parent / folders.MANIFEST).exists()
    return parent.parent if is_inside else None


def origin_of(workspace: Path, path: Path) -> str:
    """Return a digest that is the same for every model built under one name in one workspace."""
    return folders.digest([os.path.realpath(workspace), os.path.realpath(path)])


def place_of(path: Path) -> str:
    """Return a digest of where a model's folder lies."""
    return folders.digest(os.path.realpath(path))


def lies_in(workspace: Path, path: Path) -> bool:
    """Return whether a folder is one of a workspace's own models, and no link to another's."""
    home = workspace_around(path)
    is_among_models = os.path.realpath(path.parent) == os.path.realpath(workspace / MODELS)
    return is_among_models and not path.is_symlink() and (home is None or home.samefile(workspace))


def check_replaceable(path: Path, workspace: Path) -> None:
    """Refuse to build over a model that holds its own text, or that no build put there."""
    if not (path / MODEL_RECORD).exists():
        return
    if any(path.glob("data-*/corpus.sp.json")):
        raise refusal(path, "a model that holds its own text")
    if lies_in(workspace, path):
        return
    try:
        stored = read_stored_record(path)
    except SpembedError as error:
        raise refusal(path, "a model that cannot be read") from error
    is_built_there = stored.get("place") == place_of(path) and not path.is_symlink()
    if not is_built_there and not (workspace / TEXTS / stored["data"]).exists():
        raise refusal(path, "a model that was copied or saved there")


def write_model(path: Path, fill: Fill, workspace: Path | None = None) -> ModelRecord:
    """Write or replace a model. Without a `workspace`, any text goes into its own folder."""

    check_destination(path)
    with locked(path / LOCK):
        return write_locked_model(path, fill, workspace)


def write_locked_model(path: Path, fill: Fill, workspace: Path | None) -> ModelRecord:
    data = Folder(path / f"data-{folders.random_name()}")
    text = Folder(workspace / TEXTS / data.path.name) if workspace else data
    try:
        data.path.mkdir()
        text.path.mkdir(parents=True, exist_ok=True)
        record = fill(data, text)
        content = msgspec.to_builtins(record) | {"data": data.path.name}
        write_json(path / MODEL_RECORD, content)
        return record
    finally:
        (tidy if (path / MODEL_RECORD).exists() else remove_model)(path, workspace)


def tidy(path: Path, workspace: Path | None) -> None:
    """Remove the arrays that the record does not point to, and the text that only they quote."""
    file, workspace = path / MODEL_RECORD, workspace_around(path) or workspace
    try:
        current = folders.read_json(file).get("data") if file.exists() else None
    except SpembedError:
        return
    for data in path.iterdir():
        if re.match(DATA_NAME, data.name) and data.name != current:
            if workspace and all(map(data.samefile, workspace.glob(f"{MODELS}/*/{data.name}"))):
                Folder(workspace / TEXTS / data.name).remove()
            Folder(data).remove()


def clean_after_kill(path: Path, workspace: Path) -> None:
    """Remove what a killed writer left, unless another is at work."""

    with suppress(OSError):
        if lock := attempt(path / LOCK):
            try:
                tidy(path, workspace)
                remove_abandoned_drafts(path)
            finally:
                lock.release()


def remove_model(path: Path, workspace: Path | None) -> None:
    (path / MODEL_RECORD).unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        tidy(path, workspace)
    folders.discard(path / LOCK)
    with suppress(OSError):
        path.rmdir()
