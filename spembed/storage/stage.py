"""A stage: a folder of arrays, declared by everything that decides its contents."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType

import xxhash

from spembed.errors import SpembedError
from spembed.runner import Runner
from spembed.storage.folders import Folder, digest

_SEAL = "done"


@dataclass(frozen=True)
class Stage:
    """Raise `version` when the same settings and inputs would make other contents."""

    name: str
    version: int
    settings: object
    inputs: Sequence["Stage"]
    make: Callable[[Folder], object]

    @cached_property
    def key(self) -> str:
        return digest([self.name, self.version, self.settings, [one.key for one in self.inputs]])

    def _seal_of(self, folder: Folder, runner: Runner) -> dict[str, object]:
        files = [file for file in folder.own_files() if not file.name.startswith(f"{_SEAL}.")]
        checksums = zip(files, runner.map(checksum, files), strict=True)
        return {"key": self.key, "files": {file.name: value for file, value in checksums}}

    def seal(self, folder: Folder, runner: Runner) -> None:
        folder.save_record(_SEAL, self._seal_of(folder, runner))

    def is_intact(self, folder: Folder, runner: Runner) -> bool:
        """Return whether the folder holds the very bytes that this stage made."""
        try:
            return folder.load_record(_SEAL) == self._seal_of(folder, runner)
        except (SpembedError, IsADirectoryError, FileNotFoundError):
            return False


def checksum(file: Path, size: int = sys.maxsize) -> str:
    """Return a hash of a file's bytes, or of only the first `size`."""
    found = xxhash.xxh3_64()
    with file.open("rb", buffering=0) as content:
        while block := content.read(min(size, 1 << 18)):
            found.update(block)
            size -= len(block)
    return found.hexdigest()


def constants_of(*modules: ModuleType) -> dict[str, object]:
    """Return the public constants of the modules that do a stage's work, for its settings."""
    return {
        f"{module.__name__}.{name}": value
        for module in modules
        for name, value in vars(module).items()
        if name.isupper() and name[0] != "_" and isinstance(value, int | float | str | tuple)
    }
