"""Write to the files that users name: whole or not at all, and over nothing else of theirs."""

import itertools
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from spembed.errors import SpembedError
from spembed.progress import log
from spembed.storage.folders import as_json, atomic_file, draft_beside
from spembed.storage.lock import attempt, locked

_DRAFT_NAME = re.compile(r"\.[0-9a-f]{16}\.sp\.part")
_LOCK, _MAX_LINKS = "lock", 40


def descriptor(path: Path) -> int | None:
    """Return the open file that a name such as /dev/stdout or - stands for."""
    if str(path) == "-":
        return 1
    for _ in range(_MAX_LINKS):
        if re.fullmatch(rf"/(dev|proc/{os.getpid()})/fd", os.path.realpath(path.parent)):
            return int(path.name) if path.name.isdecimal() else None
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def is_stream(path: Path) -> bool:
    return descriptor(path) is not None or (path.exists() and not (path.is_file() or path.is_dir()))


def check_parent(path: Path) -> None:
    """Refuse a file that has no folder to go in, before the slow work that fills it."""
    if not path.absolute().parent.is_dir():
        raise SpembedError(f"The folder {path.parent} does not exist. Create it first.")


def remove_abandoned_drafts(folder: Path) -> None:
    """Delete the draft folders whose writers have died."""
    for draft in folder.glob(".*.sp.part"):
        is_draft = _DRAFT_NAME.fullmatch(draft.name) and draft.is_dir() and not draft.is_symlink()
        with suppress(OSError):
            if is_draft and (lock := attempt(draft / _LOCK)):
                shutil.rmtree(draft, ignore_errors=True)
                lock.release()


@contextmanager
def draft_folder(target: Path) -> Iterator[Path]:
    """Yield a folder beside the target. It goes afterwards or, after a kill, at the next write."""
    draft = draft_beside(target)
    remove_abandoned_drafts(draft.parent)
    try:
        draft.mkdir()
        with locked(draft / _LOCK, quietly=True):
            yield draft
    except OSError as error:
        error.filename = str(target)
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def target_file(path: Path) -> Iterator[BinaryIO]:
    """Replace a regular file. A pipe, a device or an open file is written where it stands."""
    number = descriptor(path)
    if number == 1:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif is_stream(path):
        with open(path if number is None else os.dup(number), "wb") as stream:
            yield stream
    elif path.is_dir():
        raise SpembedError(f"{path} is a folder. Give the name of a file to write.")
    else:
        with draft_folder(path) as draft, atomic_file(path, draft / "file") as out:
            yield out


def write_json(path: Path, value: object) -> None:
    with target_file(path) as out:
        out.write(as_json(value))


def keep_copy(file: Path, replacement: bytes) -> None:
    """Copy aside a file of the user's that has to make room for one of spembed's."""
    if file.is_file() and file.read_bytes() != replacement:
        names = (file.with_stem(f"{file.stem}-{number}") for number in itertools.count(1))
        backup = next(name for name in names if not os.path.lexists(name))
        with target_file(backup) as out:
            out.write(file.read_bytes())
        log.warning("%s had your changes; they are now in %s.", file, backup)
