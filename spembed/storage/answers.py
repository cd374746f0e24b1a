"""A pretrained model's answers, kept in the workspace so that no question is asked twice."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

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

    def __init__(self, workspace: Path | None, identity: object, dtype: Any = np.float16) -> None:
        """Open the answers of one `identity`. Without a `workspace`, nothing is kept."""
        self._folder = workspace and Folder(workspace / ANSWERS / digest(identity))
        self._dtype = dtype

    def __bool__(self) -> bool:
        return bool(self._folder and self._folder.own_files())

    def _parts(self) -> Iterator[Array]:
        assert self._folder
        for file in self._folder.own_files():
            name = file.name.partition(".")[0]
            with suppress(DamagedError):
                if _checksum(part := self._folder.array(name, (np.uint8,), (None, None))) == name:
                    yield part

    def _save(self, pieces: list[Array]) -> None:
        if pieces and self._folder:
            part = np.vstack(pieces)
            self._folder.path.mkdir(parents=True, exist_ok=True)
            self._folder.save(_checksum(part), part)
            pieces.clear()

    def _learn(self, keys: Array, answered: Iterable[tuple[Array, Array]]) -> None:
        pieces: list[Array] = []
        saved_at = time.monotonic()
        try:
            for some, rows in answered:
                cells = keys[some, None], np.ascontiguousarray(rows, self._dtype)
                pieces.append(np.hstack([cell.view(np.uint8) for cell in cells]))
                if time.monotonic() - saved_at > _SAVE_SECONDS:
                    self._save(pieces)
                    saved_at = time.monotonic()
        finally:
            self._save(pieces)

    def answers(self, questions: Sequence[str], ask: Ask) -> Array:
        """Return a row for each of one or more questions, and `ask` the new ones, each once."""
        hashes = (xxhash.xxh3_64_intdigest(q.encode("utf-8", "replace")) for q in questions)
        keys, firsts, order = np.unique(np.fromiter(hashes, np.uint64), True, True)
        if not self._folder:
            asked = ask([questions[at] for at in firsts.tolist()])
            indices, rows = map(np.concatenate, zip(*asked, strict=True))
            return rows[np.argsort(indices)][order].astype(self._dtype)
        rows = np.empty((0, 0), self._dtype)
        is_new = np.ones(len(keys), bool)

        def read() -> None:
            nonlocal rows
            for part in self._parts():
                stored = part[:, :_KEY_BYTES].copy().view(np.uint64)[:, 0]
                places = np.searchsorted(keys, stored).clip(max=len(keys) - 1)
                wanted = (keys[places] == stored) & is_new[places]
                values = np.ascontiguousarray(part[wanted, _KEY_BYTES:]).view(self._dtype)
                rows = rows if len(rows) else np.zeros((len(keys), values.shape[1]), self._dtype)
                rows[places[wanted]], is_new[places[wanted]] = values, False

        read()
        if len(new := np.flatnonzero(is_new)):
            self._learn(keys[new], ask([questions[at] for at in firsts[new].tolist()]))
            read()
        return rows[order]
