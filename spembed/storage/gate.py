"""The gate for every file that a user asks spembed to write."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from spembed.errors import SpembedError
from spembed.storage import ledger
from spembed.storage.folders import KEPT, MANIFEST, MODEL_RECORD, OWN_SUFFIXES
from spembed.storage.tables import find_review_header
from spembed.storage.targets import check_parent, is_stream, target_file

_HEADER_BYTES = 1 << 14


def refusal(path: Path, taken_for: str) -> SpembedError:
    return SpembedError(
        f"{path} is {taken_for}, so it was not replaced. Give another name, or --force to "
        "replace it."
    )


def _is_review_file(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(_HEADER_BYTES)
    # The header's names are ASCII, in whichever encoding a spreadsheet saved it.
    lines = head.replace(b"\0", b"").decode("ascii", "ignore").splitlines()
    return find_review_header(lines) is not None


def _is_own_file(path: Path) -> bool:
    if path.name in (MANIFEST, MODEL_RECORD, ledger.LEDGER) or path.name.endswith(OWN_SUFFIXES):
        return True
    if re.fullmatch(r"patterns(-\d+)?\.txt", path.name):
        return (path.parent / MANIFEST).exists()
    return path.parent.parent.name == KEPT and (path.parents[2] / MANIFEST).exists()


@dataclass(frozen=True)
class Output:
    """A file to write. Making one checks the path, so make it before the slow work.

    `kind` names the output, such as "thesaurus". An earlier one of that kind is replaced.
    """

    path: Path
    kind: str
    force: bool = False

    def __post_init__(self) -> None:
        check_parent(self.path)
        self._check()

    def _check(self) -> None:
        path = self.path
        if self.force or is_stream(path) or not path.is_file():
            return
        if _is_review_file(path):
            raise refusal(path, "a review file, with a column of decisions")
        if _is_own_file(Path(os.path.realpath(path))):
            raise refusal(path, "part of a spembed workspace or model")
        if kind := ledger.read_as(path, self.kind):
            raise refusal(path, f"an input, which was read as a {kind}")

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        self._check()
        with target_file(self.path) as out:
            yield out
        if not is_stream(self.path):
            ledger.note_written(self.path, self.kind)

    def write_text(self, pieces: Iterable[str]) -> None:
        with self.open() as out:
            out.writelines(piece.encode("utf-8", "replace") for piece in pieces)
