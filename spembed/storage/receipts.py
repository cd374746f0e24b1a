"""Which files spembed wrote, so that it replaces no others.

A hidden file in each folder has the checksums of the outputs there. It lies with them and not in
a workspace, so it serves any workspace and moves with the folder.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import msgspec

from spembed.options import RuntimeOptions
from spembed.storage.folders import as_json, read_json, stamp_of
from spembed.storage.lock import briefly_locked
from spembed.storage.stage import checksum
from spembed.storage.targets import target_file

RECEIPTS = ".spembed-outputs.json"
# Up to its third format, a workspace listed its outputs in this file, by their stamps.
WORKSPACE_LIST = "spembed-inputs.json"
_Listed = dict[bytes, tuple[tuple[int, int, int], str, str]]
_workspaces: set[Path] = set()


@dataclass(frozen=True)
class Receipt:
    """A file of the `output` that the user named, which may have several.

    The checksum before the last stays, in case the command was killed before it wrote the file.
    """

    kind: str
    output: str
    checksums: list[str]


def consult(workspace: Path) -> None:
    """Let this process recognise the outputs that an older workspace lists."""
    _workspaces.add(workspace.absolute())


class Receipts:
    """The receipts in one folder, by each file's path from there."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.by_name = folder, dict[str, Receipt]()
        with suppress(OSError, ValueError):  # Without them, nothing is replaced.
            stored = read_json(folder / RECEIPTS)
            self.by_name = {name: msgspec.convert(one, Receipt) for name, one in stored.items()}

    @cached_property
    def _listed(self) -> dict[tuple[int, int, int], str]:
        """The kind of each output that an older workspace lists, by its stamp."""
        found: dict[tuple[int, int, int], str] = {}
        for file in (home / WORKSPACE_LIST for home in {*_workspaces, RuntimeOptions().path}):
            with suppress(OSError, msgspec.DecodeError):
                entries = msgspec.json.decode(file.read_bytes(), type=_Listed).values()
                found |= {stamp: kind for stamp, _, kind in entries if kind}
        return found

    def name_of(self, file: Path) -> str:
        return Path(os.path.relpath(os.path.realpath(file), self.folder)).as_posix()

    def has_output(self, name: str) -> bool:
        """Return whether spembed wrote a file or a folder here, edited since or not."""
        is_written = any(name in (file, one.output) for file, one in self.by_name.items())
        return is_written or (
            (self.folder / name).is_file() and stamp_of(self.folder / name) in self._listed
        )

    def kind_of(self, file: Path) -> str:
        """Return the kind of output that a file is, or "" if it is none or was changed since."""
        if receipt := self.by_name.get(self.name_of(file)):
            return receipt.kind if checksum(file) in receipt.checksums else ""
        return self._listed.get(stamp_of(file), "")

    def update(self, change: Callable[[dict[str, Receipt]], object]) -> None:
        """Change the receipts as they are on disk now."""
        with briefly_locked(self.folder / ".outputs.lock.sp.json"):
            stored = Receipts(self.folder).by_name
            self.by_name = {n: one for n, one in stored.items() if (self.folder / n).exists()}
            change(self.by_name)
            with target_file(self.folder / RECEIPTS) as out:
                out.write(as_json({n: asdict(one) for n, one in self.by_name.items()}))
