"""A review file that the page, `thesaurus --review` and a spreadsheet all write to.

spembed's writers take turns, and each changes the file as it then is. A spreadsheet takes no turn,
and saves the rows that it loaded. So the page's decisions also go into a journal beside the file,
and those that are newer than the file's rows are put back.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from spembed.errors import SpembedError, shown
from spembed.storage.folders import discard
from spembed.storage.ledger import stamp_of
from spembed.storage.lock import locked
from spembed.storage.tables import CONTROL
from spembed.storage.targets import check_parent, target_file
from spembed.thesaurus.review import Review


class _Decided(msgspec.Struct, array_like=True):
    revision: int
    word: str
    entry: str
    kind: str
    before: str
    decision: str


class _SavedMeanwhile(Exception):
    """A spreadsheet saved the file after it was read."""


def _apply(review: Review, decided: _Decided) -> None:
    """Unless the spreadsheet's user has decided the same pair in the meantime."""
    row = review.rows.setdefault((decided.word, decided.entry), {"kind": decided.kind})
    if row.get("decision", "") in ("", decided.before):
        row["decision"] = decided.decision
    review.revision = decided.revision


@dataclass(frozen=True)
class ReviewFile:
    """Reads and changes a review file. `fold` normalises a word as the model does."""

    path: Path
    fold: Callable[[str], str]
    encoding: str | None = None
    # The review as it was last read or written, under the stamp that the file had then.
    _held: dict[object, Review] = field(default_factory=dict)

    def _beside(self, purpose: str) -> Path:
        real = Path(os.path.realpath(self.path))
        return real.with_name(f".{real.name[:200]}.{purpose}.sp.json")

    @property
    def stamp(self) -> object:
        """A value that changes whenever the file does."""
        with suppress(FileNotFoundError):
            return stamp_of(self.path)
        return None

    def _journal(self) -> list[_Decided]:
        """Deleting the review file starts afresh."""
        file = self._beside("journal")
        if not (self.path.exists() and file.exists()):
            return []
        try:
            return msgspec.json.decode(file.read_bytes(), type=list[_Decided])
        except msgspec.DecodeError as error:
            raise SpembedError(
                f"{file} is damaged ({error}). Delete it: {self.path} has the decisions too."
            ) from error

    def _hold(self, stamp: object, review: Review) -> Review:
        self._held.clear()
        return self._held.setdefault(stamp, review)

    def read(self) -> Review:
        """Return the review as the file has it now. Change it only through `update`."""
        check_parent(self.path)
        if (stamp := self.stamp) in self._held:
            return self._held[stamp]
        review = Review.read(self.path, self.fold, self.encoding)
        for decided in self._journal():
            if decided.revision > review.revision:
                _apply(review, decided)
        return self._hold(stamp, review)

    def update(self, change: Callable[[Review], object]) -> Review:
        """Apply a change to the file as it is now, and return the result."""
        check_parent(self.path)
        with locked(lock := self._beside("lock"), quietly=True):
            try:
                while True:
                    with suppress(_SavedMeanwhile):
                        return self._try_update(change)
            finally:
                discard(lock)

    def _try_update(self, change: Callable[[Review], object]) -> Review:
        stamp, journal, review = self.stamp, self._journal(), self.read()
        self._held.clear()  # It is about to differ from the file.
        decided = change(review)
        with target_file(self.path) as out:
            out.write(content := review.as_bytes())
            if self.stamp != stamp:
                raise _SavedMeanwhile
        if isinstance(decided, _Decided):
            with target_file(self._beside("journal")) as out:
                out.write(msgspec.json.encode([*journal, decided]))
        elif not journal:
            discard(self._beside("journal"))
        stamp = self.stamp
        return self._hold(stamp, review) if self.path.read_bytes() == content else review

    def decide(self, word: str, entry: str, decision: str, kind: str) -> None:
        """Record a decision, or take one back with an empty one."""
        pair = self.fold(word), self.fold(entry)
        for typed, folded in zip((word, entry), pair, strict=True):
            if not folded or CONTROL.search(typed):
                raise SpembedError(
                    f"The word {shown(typed)} is empty or has a control character. Type it again."
                )

        def change(review: Review) -> _Decided:
            before = review.rows.get(pair, {}).get("decision", "")
            decided = _Decided(review.revision + 1, *pair, kind, before, decision)
            _apply(review, decided)
            return decided

        self.update(change)
