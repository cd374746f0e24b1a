"""Write to the files that users name: whole or not at all, and over nothing else of theirs."""

import itertools
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from spembed.errors import SpembedError
from spembed.files.storage import atomic_file, draft_beside
from spembed.progress import log

_DRAFT_NAME = re.compile(r"\.[0-9a-f]{16}\.sp\.part")
_MAX_LINKS = 40


def descriptor(path: Path) -> int | None:
    """The open file that a name such as /dev/stdout or - stands for."""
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


@contextmanager
def _marked_in_use(path: Path) -> Iterator[bool]:
    """Yields whether the mark was free. It goes with the process, however that ends."""
    with ExitStack() as stack:
        is_free = True
        if sys.platform != "win32":  # There, an open file cannot be deleted anyway.
            import fcntl

            handle = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            stack.callback(os.close, handle)
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError:
                is_free = False
        yield is_free


def remove_abandoned_drafts(folder: Path) -> None:
    for draft in folder.glob(".*.sp.part"):
        with suppress(OSError), _marked_in_use(draft) as is_free:
            if is_free and _DRAFT_NAME.fullmatch(draft.name):
                shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


@contextmanager
def draft_folder(target: Path) -> Iterator[Path]:
    """A folder beside the target, which goes afterwards or, after a kill, with the next write."""
    draft = draft_beside(target)
    remove_abandoned_drafts(draft.parent)
    draft.mkdir()
    try:
        with _marked_in_use(draft):
            yield draft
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
        remove_abandoned_drafts(draft_beside(path).parent)
        with ExitStack() as mark, atomic_file(path) as out:
            mark.enter_context(_marked_in_use(Path(out.name)))
            yield out


def keep_copy(file: Path, replacement: bytes) -> None:
    """Copy aside a file of the user's that has to make room for one of spembed's."""
    if file.is_file() and file.read_bytes() != replacement:
        names = (file.with_stem(f"{file.stem}-{number}") for number in itertools.count(1))
        backup = next(name for name in names if not os.path.lexists(name))
        with atomic_file(backup) as out:
            out.write(file.read_bytes())
        log.warning("%s had your changes; they are now in %s.", file, backup)
