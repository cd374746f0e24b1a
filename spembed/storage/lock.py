"""Writers of one folder take turns."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from spembed.progress import log
from spembed.storage.folders import discard, draft_beside

if TYPE_CHECKING:
    from filelock import BaseFileLock

_POLL_SECONDS = 0.01


def attempt(file: Path) -> "BaseFileLock | None":
    """Return the lock, if it can be had at once."""
    from filelock import FileLock  # It would slow the start of every query.

    lock = FileLock(file)
    while True:
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=0)
        except FileNotFoundError:
            continue
        except (OSError, NotImplementedError) as error:
            if getattr(error, "filename", None):  # The file is at fault, and not the locking.
                raise
            return None
        if file.exists():
            return lock
        lock.release()  # Its last holder removed it meanwhile, so it excludes nobody.


def _can_lock(file: Path) -> bool:
    """Return whether a lock that nobody else knows can be had. Some file systems have none."""
    probe = draft_beside(file)
    if lock := attempt(probe):
        lock.release()
    discard(probe)
    return lock is not None


@contextmanager
def locked(file: Path, *, quietly: bool = False) -> Iterator[None]:
    """Hold a lock, waiting for it if need be.

    The holder may remove the file and its folder: whoever waits makes them again.
    """
    lock = attempt(file)
    if not lock and _can_lock(file):
        if not quietly:
            log.info("Waiting for another command that is writing to %s.", file.parent)
        while not (lock := attempt(file)):
            time.sleep(_POLL_SECONDS)
    if not lock and not quietly:
        log.warning("%s cannot be locked, so run only one command there at a time.", file.parent)
    try:
        yield
    finally:
        if lock:
            lock.release()


@contextmanager
def briefly_locked(file: Path) -> Iterator[None]:
    """Hold a lock among the user's own files, and leave nothing behind."""
    with locked(file, quietly=True):
        try:
            yield
        finally:
            discard(file)
