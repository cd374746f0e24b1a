"""One command's hold on a workspace, and its cache of finished stages.

A stage's folder appears by one rename. The manifest changes only when a command has succeeded.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from spembed.errors import SpembedError
from spembed.progress import log
from spembed.runner import Runner
from spembed.storage import folders
from spembed.storage.folders import MANIFEST, Folder
from spembed.storage.lock import locked
from spembed.storage.manifest import read_manifest
from spembed.storage.stage import Stage
from spembed.storage.targets import remove_abandoned_drafts, write_json

STAGES, TEXT = "spembed-stages", "text"
LOCK = "spembed.lock"
_STAGE_NAME = re.compile(r"(?P<corpus>[0-9a-f]{16})-(?P<kind>[a-z]+)-[0-9a-f]{16}")
_DRAFT_NAME = re.compile(r"draft-[0-9a-f]{16}")
_KEPT_OF_A_KIND = 4


class Transaction:
    def __init__(self, path: Path, runner: Runner) -> None:
        self.path, self.manifest = path, read_manifest(path)
        self.stages = (path / STAGES).absolute()
        self.remove_drafts()
        self.runner = replace(runner, scratch=self.draft().path)
        self._used: set[Path] = set()
        self._made: list[Folder] = []

    def draft(self) -> Folder:
        """Return a folder that goes when the command ends."""
        path = self.stages / f"draft-{folders.random_name()}"
        path.mkdir(parents=True)
        return Folder(path)

    def _place(self, name: str, key: str) -> Path:
        return self.stages / f"{self.manifest.corpus}-{name}-{key}"

    def others(self, name: str) -> list[Folder]:
        """Return the corpus's stages of one name, whatever made them and whatever their state."""
        return [Folder(path) for path in sorted(self.stages.glob(self._place(name, "*").name))]

    def stored_text(self) -> Folder | None:
        """Return a folder that has the corpus's text, whatever state its tokens are in."""
        stored = (folder for folder in self.others(TEXT) if folder.has("text-0"))
        return max(stored, key=lambda folder: folder.path.stat().st_mtime_ns, default=None)

    def open(self, stage: Stage) -> Folder:
        """Return the corpus's folder for a stage, made if it is missing or damaged."""
        folder = Folder(self._place(stage.name, stage.key))
        if folder.path not in self._used and not stage.is_intact(folder, self.runner):
            if folder.path.exists():
                log.warning("The stage %s is damaged, so it is made again.", folder.path)
            draft, aside = self.draft(), Folder(self._place(stage.name, folders.random_name()))
            stage.make(draft)
            self.runner.release()
            stage.seal(draft, self.runner)
            if folder.path.exists():  # It may hold the only copy of the text, so it goes last.
                folder.path.rename(aside.path)
            else:
                self._made.append(folder)
            draft.path.rename(folder.path)
            aside.remove()
        self._used.add(folder.path)
        folder.path.touch()
        return folder

    def commit(self) -> None:
        write_json(self.path / MANIFEST, msgspec.to_builtins(self.manifest))
        self._made.clear()
        by_kind = defaultdict(list)
        for path in self.stages.iterdir():
            if name := _STAGE_NAME.fullmatch(path.name):
                by_kind[name["corpus"] == self.manifest.corpus, name["kind"]].append(path)
        for (is_current, kind), paths in by_kind.items():
            paths.sort(key=lambda path: (path in self._used, path.stat().st_mtime_ns), reverse=True)
            used = len(self._used.intersection(paths))
            kept = 1 if kind == TEXT else max(_KEPT_OF_A_KIND, used)
            for path in paths[kept if is_current else 0 :]:
                Folder(path).remove()

    def remove_all_but_text(self) -> None:
        for path in self.stages.iterdir():
            if (name := _STAGE_NAME.fullmatch(path.name)) and name["kind"] != TEXT:
                Folder(path).remove()

    def roll_back(self) -> None:
        for folder in self._made:
            folder.remove()

    def remove_drafts(self) -> None:
        for path in self.stages.glob("draft-*"):
            if _DRAFT_NAME.fullmatch(path.name):
                Folder(path).remove()
        remove_abandoned_drafts(self.path)


@contextmanager
def transaction(path: Path, runner: Runner) -> Iterator[Transaction]:
    """Lock a workspace. A user's error undoes the command; a fault keeps its finished stages."""
    read_manifest(path)
    created = [folder for folder in (path, *path.parents) if not folder.exists()]
    with locked(path / LOCK):
        held = Transaction(path, runner)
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
                    (path / LOCK).unlink()
                    for folder in created:
                        folder.rmdir()
