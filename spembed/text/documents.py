"""A stored corpus's documents: where each starts in the text, and its fields."""

import json
import tempfile
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

import numpy as np

from spembed.arrays import Array
from spembed.storage.folders import DamagedError, Folder

# A row of INDEX holds a document's first byte in the text, and the end of its JSON in FIELDS.
INDEX, FIELDS = "text-documents", "text-fields"
_COPIED_BYTES = 1 << 20


class DocumentWriter:
    def __init__(self, index: IO[bytes], fields: IO[bytes]) -> None:
        self._index, self._fields, self._fields_end = index, fields, 0

    def __len__(self) -> int:
        return self._index.tell() // 16

    def add(self, start: int, fields: Mapping[str, Any]) -> None:
        if fields:
            self._fields_end += self._fields.write(json.dumps(fields).encode())
        self._index.write(start.to_bytes(8, "little") + self._fields_end.to_bytes(8, "little"))

    def copy(self, documents: "Documents") -> None:
        """Start with the documents of another corpus."""
        self._index.write(documents.index.astype("<i8", copy=False).tobytes())
        self._fields_end = self._fields.write(documents.json.data)

    def mark(self) -> tuple[int, int]:
        return self._index.tell(), self._fields_end

    def rewind(self, mark: tuple[int, int]) -> None:
        """Drop what was added since the mark."""
        for file, size in zip((self._index, self._fields), mark, strict=True):
            file.truncate(file.seek(size))
        self._fields_end = mark[1]


def _pieces(file: IO[bytes], dtype: str) -> Iterator[Array]:
    file.seek(0)
    return (np.frombuffer(data, dtype) for data in iter(partial(file.read, _COPIED_BYTES), b""))


@contextmanager
def writing_documents(folder: Folder) -> Iterator[DocumentWriter]:
    """Yield a writer whose documents replace the folder's at the end."""
    with (
        tempfile.TemporaryFile(dir=folder.path, suffix=".sp.part") as index,
        tempfile.TemporaryFile(dir=folder.path, suffix=".sp.part") as fields,
    ):
        yield DocumentWriter(index, fields)
        folder.save_rows(INDEX, (p.reshape(-1, 2) for p in _pieces(index, "<i8")), np.int64, (2,))
        folder.save_rows(FIELDS, _pieces(fields, "u1"), np.uint8, ())


class Documents:
    """A corpus's documents. `starts` has the first byte of each in the text."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.index = folder.array(INDEX, (np.int64,), (None, 2))
        self.json = folder.array(FIELDS, (np.uint8,), (None,))
        self.starts = self.index[:, 0]

    def __len__(self) -> int:
        return len(self.index)

    def at(self, offset: int) -> int:
        """Return the number of the document that holds a byte of the text."""
        return max(0, bisect_right(self.starts, offset) - 1)

    def stored(self, number: int) -> dict[str, Any]:
        """Return a document's fields, with what a metadata table noted under the name ""."""
        stored = self.json[self.index[number - 1, 1] if number else 0 : self.index[number, 1]]
        try:
            return dict(json.loads(stored.tobytes() or b"{}").items())
        except (ValueError, AttributeError, RecursionError) as error:
            raise DamagedError(self._folder.file(FIELDS), error) from error

    def fields(self, number: int) -> dict[str, str]:
        """Return a document's fields, other than `file`."""
        return {name: str(value) for name, value in self.stored(number).items() if name}
