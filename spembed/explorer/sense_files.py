"""The senses that the page shows. Once a person changes a word's, they are a file in a folder."""

import re
from pathlib import Path

from spembed.analysis.indexed_text import IndexedText
from spembed.errors import StaleError
from spembed.explorer.slow import SlowAnswers
from spembed.senses.inducer import induce_aside
from spembed.senses.inventory import SenseInventory, edit_file
from spembed.senses.state import read_state
from spembed.storage.folders import digest, stamp_of

_DOING = {"mixture": "Sorting its uses", "default": "Asking the language model, for up to a minute"}


def version_of(senses: SenseInventory) -> str:
    """Return a value that changes when a sense's number may mean another sense."""
    return digest([(one.label, round(one.share, 4)) for one in senses.senses])


class SenseFiles:
    def __init__(self, folder: Path, slow: SlowAnswers) -> None:
        self._folder, self._slow = folder, slow

    def path_of(self, text: IndexedText, word: str) -> Path:
        row = text.model.lookup.find(word)
        head = text.model.lookup.fold(word) if row is None else text.model.words[row]
        name = re.sub(r"[^\w-]|[A-Z]", lambda mark: f"%{ord(mark[0]):X}", head)
        return self._folder / f"{name if len(name) < 50 else digest(name)}.json"

    def of(self, text: IndexedText, word: str, recipe: str, *, patient: bool) -> SenseInventory:
        """Return a word's saved senses, or else those that a recipe finds."""
        if (path := self.path_of(text, word)).exists():
            cache = text.model.require_saved("Senses").workspace

            def read() -> SenseInventory:
                return SenseInventory(read_state(path, cache, offline=True))

            return self._slow.get("Reading its senses", read, path, stamp_of(path), patient=patient)
        return self._slow.get(
            _DOING[recipe], lambda: induce_aside(text, word, recipe), path, patient=patient
        )

    def edit(
        self,
        text: IndexedText,
        word: str,
        recipe: str,
        version: str,
        senses: list[int],
        name: str,
        words: list[str],
    ) -> None:
        """Split off the uses with some `words`, or else give some senses one name."""

        def change(found: SenseInventory) -> None:
            if version_of(found) != version:
                raise StaleError(
                    "The senses were changed elsewhere. Here they are as they are now."
                )
            if words:
                found.split(senses[0], words, name)
            elif senses[1:]:
                found.merge(senses, name)
            else:
                found.name(senses[0], name)

        shown = self.of(text, word, recipe, patient=True)
        self._folder.mkdir(parents=True, exist_ok=True)
        edit_file(self.path_of(text, word), change, text, shown)
