"""A pretrained model's answers, kept in the workspace so that no question is asked twice."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import xxhash

from spembed.arrays import Array
from spembed.storage.folders import DamagedError, Folder, digest

ANSWERS = "spembed-answers"
# Takes questions, and yields the indices of some of them with a row of numbers for each.
Ask = Callable[[list[str]], Iterable[tuple[Array, Array]]]

_KEY_BYTES, _SAVE_SECONDS = 8, 5.0


def _checksum(part: Array) -> str:
    return xxhash.xxh3_64_hexdigest(part.tobytes())


class AnswerCache:
    """Rows of numbers under the hash of their question. It outlasts a change of corpus.

    Each part is an array of bytes that is named by its checksum, with a key at each row's start.
    """

    def __init__(self, workspace: Path, identity: object) -> None:
        self._folder = Folder(workspace / ANSWERS / digest(identity))

    def __bool__(self) -> bool:
        return bool(self._folder.own_files())

    def _parts(self) -> Iterator[Array]:
        for file in self._folder.own_files():
            name = file.name.partition(".")[0]
            with suppress(DamagedError):
                if _checksum(part := self._folder.array(name, (np.uint8,), (None, None))) == name:
                    yield part

    def _save(self, pieces: list[Array]) -> None:
        if pieces:
            part = np.vstack(pieces)
            self._folder.path.mkdir(parents=True, exist_ok=True)
            self._folder.save(_checksum(part), part)
            pieces.clear()

    def _learn(self, keys: Array, answered: Iterable[tuple[Array, Array]]) -> None:
        pieces: list[Array] = []
        saved_at = time.monotonic()
        try:
            for some, rows in answered:
                cells = keys[some, None], np.ascontiguousarray(rows, np.float16)
                pieces.append(np.hstack([cell.view(np.uint8) for cell in cells]))
                if time.monotonic() - saved_at > _SAVE_SECONDS:
                    self._save(pieces)
                    saved_at = time.monotonic()
        finally:
            self._save(pieces)

    def answers(self, questions: Sequence[str], ask: Ask) -> Array:
        """Return a float16 row for each of one or more distinct questions, and `ask` the new."""
        keys = np.array([xxhash.xxh3_64_intdigest(q.encode()) for q in questions], np.uint64)
        order, rows = np.argsort(keys), np.empty((0, 0), np.float16)
        is_new = np.ones(len(keys), bool)

        def read() -> None:
            nonlocal rows
            for part in self._parts():
                stored = part[:, :_KEY_BYTES].copy().view(np.uint64)[:, 0]
                places = order[np.searchsorted(keys[order], stored).clip(max=len(keys) - 1)]
                wanted = (keys[places] == stored) & is_new[places]
                values = np.ascontiguousarray(part[wanted, _KEY_BYTES:]).view(np.float16)
                rows = rows if len(rows) else np.zeros((len(keys), values.shape[1]), np.float16)
                rows[places[wanted]], is_new[places[wanted]] = values, False

        read()
        if len(new := np.flatnonzero(is_new)):
            self._learn(keys[new], ask([questions[at] for at in new.tolist()]))
            read()
        return rows
