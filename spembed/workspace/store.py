"""The workspace folder: its lock and its cache of finished stages.

A stage's folder is named after everything that went into it, and appears by one rename. The
manifest changes only when a command has succeeded.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from spembed.errors import SpembedError
from spembed.files import storage
from spembed.files.storage import Folder
from spembed.progress import log
from spembed.vectors.folder import clean_after_kill
from spembed.workspace.manifest import MANIFEST, read_manifest
from spembed.workspace.models import MODELS

STAGES = "spembed-stages"
_STAGE_NAME = re.compile(r"(?P<corpus>[0-9a-f]{16})-(?P<kind>[a-z]+)-[0-9a-f]{16}")
_DRAFT_NAME = re.compile(r"draft-[0-9a-f]{16}")
_KEPT_OF_A_KIND = 4


class Transaction:
    """One command's hold on a workspace."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = read_manifest(path)
        self.stages = (path / STAGES).absolute()
        self._made: list[Folder] = []

    def draft(self) -> Folder:
        """A folder that goes when the command ends."""
        path = self.stages / f"draft-{storage.random_name()}"
        path.mkdir(parents=True)
        return Folder(path)

    def stage_path(self, kind: str, inputs: object) -> Path:
        return self.stages / f"{self.manifest['corpus']}-{kind}-{storage.digest(inputs)}"

    def stage(self, kind: str, inputs: object, make: Callable[[Folder], object]) -> Folder:
        """The current corpus's stage for these inputs, made if it is not there yet."""
        folder = Folder(self.stage_path(kind, inputs))
        if not (folder.path / "done.sp.json").exists():
            draft = self.draft()
            make(draft)
            draft.save_record("done", {"stage": kind})
            folder.remove()
            if folder.path.exists():  # Someone else's file keeps the old folder alive.
                folder.path.rename(self.draft().path)
            draft.path.rename(folder.path)
            self._made.append(folder)
        folder.path.touch()
        return folder

    def commit(self) -> None:
        storage.write_json(self.path / MANIFEST, self.manifest)
        self._made.clear()
        by_kind = defaultdict(list)
        for path in self.stages.iterdir():
            if name := _STAGE_NAME.fullmatch(path.name):
                by_kind[name["corpus"] == self.manifest["corpus"], name["kind"]].append(path)
        for (is_current, _), paths in by_kind.items():
            paths.sort(key=lambda path: path.stat().st_mtime_ns, reverse=True)
            for path in paths[_KEPT_OF_A_KIND if is_current else 0 :]:
                Folder(path).remove()

    def roll_back(self) -> None:
        for folder in self._made:
            folder.remove()

    def remove_drafts(self) -> None:
        for path in self.stages.glob("draft-*"):
            if _DRAFT_NAME.fullmatch(path.name):
                Folder(path).remove()
        storage.remove_unfinished_files(self.path)


@contextmanager
def transaction(path: Path) -> Iterator[Transaction]:
    """Lock a workspace. A user's error undoes the command; a fault keeps its finished stages."""
    read_manifest(path)
    created = [folder for folder in (path, *path.parents) if not folder.exists()]
    path.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path / "spembed.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        log.info("Waiting for another command that is writing to %s.", path)
        lock.acquire()
    try:
        held = Transaction(path)
        held.remove_drafts()
        for model in {data.parent for data in path.glob(f"{MODELS}/*/data-*")}:
            clean_after_kill(model)
        try:
            yield held
        except SpembedError:
            held.roll_back()
            raise
        finally:
            held.remove_drafts()
            if not (path / MANIFEST).exists():
                with suppress(OSError):
                    held.stages.rmdir()
    finally:
        with suppress(OSError):
            if not (path / STAGES).exists():
                Path(lock.lock_file).unlink()
        lock.release()
        with suppress(OSError):
            for folder in created:
                folder.rmdir()
