"""Which of the user's files were read as input, so that no later command writes over one.

A process remembers what it read. A workspace keeps that in its ledger for later processes.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from spembed.options import RuntimeOptions
from spembed.storage.folders import MANIFEST
from spembed.storage.lock import locked
from spembed.storage.targets import target_file

LEDGER, _LOCK = "spembed-inputs.json", ".inputs.sp.json"


class Entry(msgspec.Struct, array_like=True, frozen=True):
    """What a file was read as, and what it was written as while it is unchanged since."""

    stamp: tuple[int, int, int]
    read_as: str = ""
    written_as: str = ""


_seen: dict[str, Entry] = {}
_unsaved: set[str] = set()
_workspaces: list[Path] = []


def stamp_of(path: Path) -> tuple[int, int, int]:
    """Return what tells that a file is unchanged, also after it was renamed."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _merged(old: Entry | None, new: Entry) -> Entry:
    if old is None or old.stamp != new.stamp:
        return new
    return Entry(new.stamp, new.read_as or old.read_as, new.written_as or old.written_as)


def _note(path: Path, read_as: str = "", written_as: str = "") -> str:
    key = os.path.realpath(path)
    _seen[key] = _merged(_seen.get(key), Entry(stamp_of(path), read_as, written_as))
    return key


def note_read(path: Path, kind: str) -> None:
    """Remember an input. `kind` completes "it was read as a …"."""
    if path.is_file():
        _unsaved.add(_note(path, read_as=kind))


def note_written(path: Path, kind: str) -> None:
    key = _note(path, written_as=kind)
    _store(_workspaces[-1] if _workspaces else RuntimeOptions().path, {key})


def consult(workspace: Path) -> None:
    """Let this process heed a workspace's ledger."""
    absolute = workspace.absolute()
    _workspaces[:] = [*(other for other in _workspaces if other != absolute), absolute]


def _stored(workspace: Path) -> dict[str, Entry]:
    try:
        listed = msgspec.json.decode((workspace / LEDGER).read_bytes(), type=dict[bytes, Entry])
    except (OSError, msgspec.DecodeError):
        return {}
    return {os.fsdecode(path): entry for path, entry in listed.items()}


def _store(workspace: Path, keys: set[str]) -> None:

    if keys and (workspace / MANIFEST).exists():
        with suppress(OSError), locked(workspace / _LOCK, quietly=True):
            entries = _stored(workspace)
            entries |= {key: _merged(entries.get(key), _seen[key]) for key in keys}
            with target_file(workspace / LEDGER) as out:
                # As bytes, since a file's name need not be Unicode.
                out.write(msgspec.json.encode({os.fsencode(k): e for k, e in entries.items()}))


def save(workspace: Path) -> None:
    """Add what was read since the last save to a workspace's ledger."""
    if _unsaved:
        _store(workspace, set(_unsaved))
        _unsaved.clear()


@contextmanager
def recording(workspace: Path) -> Iterator[None]:
    """Heed a workspace's ledger during a command, and add the inputs to it if that succeeds."""
    consult(workspace)
    _unsaved.clear()
    yield
    save(workspace)


def read_as(path: Path, output_kind: str) -> str:
    """Return what a file was read as, or nothing if it is no input or an earlier such output."""
    key, stamp = os.path.realpath(path), stamp_of(path)
    ledgers = [_seen, *map(_stored, {*_workspaces, RuntimeOptions().path})]
    entries = [e for ledger in ledgers for k, e in ledger.items() if k == key or e.stamp == stamp]
    if any(entry.stamp == stamp and entry.written_as == output_kind for entry in entries):
        return ""
    return next((entry.read_as for entry in entries if entry.read_as), "")
