"""Where a workspace's models lie, and what they are called."""

import itertools
import os
import re
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spembed.errors import SpembedError, shown
from spembed.model.folder import check_replaceable, remove_model
from spembed.model.migration import migrate_workspace
from spembed.model.record import ModelRecord, checked_record, read_stored_record
from spembed.model.saved import SavedModel
from spembed.options import PathLike
from spembed.progress import log
from spembed.runner import Runner
from spembed.storage import receipts
from spembed.storage.folders import MANIFEST, MODEL_RECORD, MODELS
from spembed.storage.manifest import read_manifest
from spembed.storage.transaction import transaction

_NAME = re.compile(r"\w[\w.+=@ -]{0,99}")


@dataclass(frozen=True)
class ModelInfo:
    """A saved model. `vocabulary` counts its words, and `latest` marks the one built last."""

    name: str
    recipe: str
    vocabulary: int
    dimensions: int
    settings: dict[str, Any]
    path: str
    latest: bool


def is_path(name: PathLike) -> bool:
    return not isinstance(name, str) or "/" in name or os.sep in name


def model_path(workdir: Path, name: PathLike) -> Path:
    """Return where a model of this name goes. A name with a slash is the path of a folder."""
    if is_path(name):
        return Path(name)
    if not _NAME.fullmatch(str(name)):
        raise SpembedError(
            f"--name {shown(name)} cannot name a model. Use up to 100 letters, digits, dots and "
            "dashes, or the path of a folder, like ./my-model."
        )
    return workdir / MODELS / name


def _saved(workdir: Path) -> list[Path]:
    """Return the models' folders, oldest first."""
    records = sorted(
        (workdir / MODELS).glob(f"*/{MODEL_RECORD}"), key=lambda file: file.stat().st_mtime_ns
    )
    return [file.parent for file in records]


def records(workdir: Path) -> Iterator[tuple[Path, ModelRecord]]:
    """Yield the folder and record of each model that can be read, oldest first."""
    for path in _saved(workdir):
        with suppress(SpembedError):
            yield path, checked_record(path, read_stored_record(path))


def find_model(workdir: Path, name: PathLike | None, *, only_inside: bool = False) -> Path:
    """Return the folder of a model that exists: by default, the one built last.

    A bare name may be a folder here too, unless it is looked for `only_inside` the workspace.
    """
    receipts.consult(workdir)
    if name is not None and is_path(name):
        if not Path(name).is_dir():
            raise SpembedError(f"There is no model folder {name}. Check the path.")
        return Path(name)
    migrate_workspace(workdir, wait=False)
    last = read_manifest(workdir).last_model
    saved = _saved(workdir)
    if name is None:
        choices = [*([workdir / last] if last else []), *saved[-1:]]
    else:
        choices = [model_path(workdir, name)] if name != "." else []
        choices += [] if only_inside else [Path(name)]
    for path in choices:
        if (path / MODEL_RECORD).exists():
            return path
    if not saved:
        wanted = "no model" if name is None else f"no model {shown(name)}, and no other,"
        raise SpembedError(
            f"There is {wanted} in the workspace {workdir}. Run `spembed build CORPUS` first, or "
            "give the right --workdir."
        )
    names = ", ".join(path.name for path in saved)
    raise SpembedError(f"There is no model {shown(name)} in {workdir}. Choose from: {names}.")


def free_name(workdir: Path, wanted: str, fingerprint: str) -> str:
    """Return a name that replaces no model, unless that was built from the very same inputs."""
    for name in itertools.chain([wanted], (f"{wanted}-{number}" for number in itertools.count(2))):
        path = workdir / MODELS / name
        try:
            if path.is_file() or path.is_symlink():
                continue
            if not (path / MODEL_RECORD).exists():
                break
            if read_stored_record(path).get("fingerprint") == fingerprint:
                check_replaceable(path, workdir)
                break
        except SpembedError:
            continue
    return name


def list_models(workdir: Path) -> list[ModelInfo]:
    read_manifest(workdir)
    saved = _saved(workdir)
    latest = find_model(workdir, None) if saved else None
    models = []
    for path in saved:
        try:
            model = SavedModel.open(path)
        except SpembedError as error:
            log.warning("%s", error)
            continue
        sizes, settings = (model.record.vocabulary, model.record.dimensions), model.settings
        models.append(
            ModelInfo(path.name, settings["recipe"], *sizes, settings, str(path), path == latest)
        )
    return models


def remove(workdir: Path, name: PathLike) -> None:
    """Delete a model's own files. Anything else in its folder stays."""

    path = find_model(workdir, name, only_inside=True)
    with transaction(workdir, Runner()) if (workdir / MANIFEST).exists() else nullcontext():
        if not (path / MODEL_RECORD).exists():
            raise SpembedError(f"{path} is not a spembed model, so nothing was removed.")
        remove_model(path, workdir)
    if path.exists():
        log.info("Left %s in place: it holds files that spembed did not write.", path)
