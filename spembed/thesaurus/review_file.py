"""A review file that the page, `thesaurus --review` and a spreadsheet all write to.

spembed's writers take turns, and each changes the file as it then is. A spreadsheet takes no turn,
and saves the rows that it loaded. So the decisions on each pair that the page has touched also go
into a journal beside the file. A cell that a spreadsheet left as it loaded it gets the latest.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from spembed.errors import SpembedError, shown
from spembed.storage.folders import discard, stamp_of
from spembed.storage.lock import briefly_locked
from spembed.storage.tables import CONTROL
from spembed.storage.targets import check_parent, target_file
from spembed.thesaurus.review import Pair, Review


class _Decided(msgspec.Struct, array_like=True):
    """One change. `sheet` is the revision that a spreadsheet had loaded, if it made the change."""

    revision: int
    word: str
    entry: str
    kind: str
    before: str
    decision: str
    sheet: int | None = None


class _SavedMeanwhile(Exception):
    """A spreadsheet saved the file after it was read."""


def _loaded_revision(review: Review, journal: list[_Decided]) -> int:
    """Return the revision that a saved sheet was loaded at.

    A file that has lost its revision is as new as the last of the page's decisions in it.
    """
    if review.revision is not None:
        return review.revision
    made = (one for one in journal if one.decision and one.sheet is None)
    shown = (one for one in made if review.decision_on((one.word, one.entry)) == one.decision)
    return max((one.revision for one in shown), default=0)


def _merged(review: Review, journal: list[_Decided]) -> list[_Decided]:
    """Put the later decisions into a review, and return the journal with the review's own."""
    loaded, histories = _loaded_revision(review, journal), dict[Pair, list[_Decided]]()
    for one in journal:
        histories.setdefault((one.word, one.entry), []).append(one)
    newest, changes = max([loaded, *(one.revision for one in journal)]), []
    for pair, history in histories.items():
        later, last = [one for one in history if one.revision > loaded], history[-1]
        saved_before = [one.decision for one in later if one.sheet == loaded]
        had = saved_before[-1] if saved_before else later[0].before if later else last.decision
        if (cell := review.decision_on(pair)) != had:
            changes.append(_Decided(newest + 1, *pair, last.kind, last.decision, cell, loaded))
        elif cell != last.decision:
            review.decide(pair, last.decision, last.kind)
    review.revision = newest + bool(changes)
    return journal + changes


@dataclass(frozen=True)
class ReviewFile:
    """Reads and changes a review file. `fold` normalises a word as the model does."""

    path: Path
    fold: Callable[[str], str]
    encoding: str | None = None
    # The review and journal as last read or written, under the stamp that the file had then.
    _held: dict[object, tuple[Review, list[_Decided]]] = field(default_factory=dict)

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
        """Return the page's decisions. Deleting the review file starts afresh."""
        file = self._beside("journal")
        if not (self.path.exists() and file.exists()):
            return []
        try:
            stored = msgspec.json.decode(file.read_bytes(), type=list[_Decided])
        except msgspec.DecodeError as error:
            raise SpembedError(
                f"{file} is damaged ({error}). Delete it: {self.path} has the decisions too."
            ) from error
        for one in stored:  # Another model may have told letter case apart.
            one.word, one.entry = self.fold(one.word), self.fold(one.entry)
        return stored

    def _current(self) -> tuple[Review, list[_Decided]]:
        check_parent(self.path)
        if (stamp := self.stamp) not in self._held:
            review = Review.read(self.path, self.fold, self.encoding)
            self._held.clear()
            self._held[stamp] = review, _merged(review, self._journal())
        return self._held[stamp]

    def read(self) -> Review:
        """Return the review as the file has it now. Change it only through `update`."""
        return self._current()[0]

    def update(self, change: Callable[[Review], object]) -> Review:
        """Apply a change to the file as it is now, and return the result."""
        check_parent(self.path)
        with briefly_locked(self._beside("lock")):
            while True:
                with suppress(_SavedMeanwhile):
                    return self._try_update(change)

    def _try_update(self, change: Callable[[Review], object]) -> Review:
        stamp, (review, journal) = self.stamp, self._current()
        self._held.clear()  # It is about to differ from the file.
        if isinstance(decided := change(review), _Decided):
            journal = [*journal, decided]
        with target_file(self.path) as out:
            out.write(content := review.as_bytes())
            if self.stamp != stamp:
                raise _SavedMeanwhile
        if journal:
            with target_file(self._beside("journal")) as out:
                out.write(msgspec.json.encode(journal))
        else:
            discard(self._beside("journal"))
        stamp = self.stamp
        if self.path.read_bytes() == content:
            self._held[stamp] = review, journal
        return review

    def decide(self, word: str, entry: str, decision: str, kind: str) -> None:
        """Record a decision, or take one back with an empty one."""
        pair = self.fold(word), self.fold(entry)
        for typed, folded in zip((word, entry), pair, strict=True):
            if not folded or CONTROL.search(typed):
                raise SpembedError(
                    f"The word {shown(typed)} is empty or has a control character. Type it again."
                )

        def change(review: Review) -> _Decided:
            review.revision = (review.revision or 0) + 1
            decided = _Decided(review.revision, *pair, kind, review.decision_on(pair), decision)
            review.decide(pair, decision, kind)
            return decided

        self.update(change)
