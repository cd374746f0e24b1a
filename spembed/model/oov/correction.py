"""The known word that an unknown one surely is: misspelt, or in another form."""

from functools import cached_property

from rapidfuzz import distance, process

from spembed.counting.lemmas.dictionary import is_known, lemmatizer
from spembed.model.model import Model
from spembed.patterns.languages import UNKNOWN

MISSPELLING, INFLECTION = "misspelling", "inflection"
# Shorter words are a swap or a doubled letter apart by chance, or any one slip.
SHORTEST_SWAPPED, SHORTEST_SLIPPED = 6, 8
MISSPELT_ROWS = 15_000


class SpellingCorrector:
    def __init__(self, model: Model) -> None:
        self._model, saved = model, model.saved
        self._language = saved.record.language if saved else UNKNOWN

    @cached_property
    def _common(self) -> dict[str, int]:
        """The row of each form of the common words."""
        forms, rows, _ = self._model.forms
        known = {
            form: row for form, row in zip(forms, rows.tolist(), strict=True) if row < MISSPELT_ROWS
        }
        return known | {word: row for row, word in enumerate(self._model.words[:MISSPELT_ROWS])}

    def _meant(self, word: str) -> int | None:
        """Return the row of the only word one slip away.

        A slip at either end may be an affix or a name.
        """
        near = process.extract(
            word, self._common.keys(), scorer=distance.OSA.distance, score_cutoff=1, limit=None
        )
        rows = {
            self._common[other]
            for other, *_ in near
            if (other[0], other[-1]) == (word[0], word[-1])
            and len(word) >= (SHORTEST_SWAPPED if set(other) == set(word) else SHORTEST_SLIPPED)
        }
        return rows.pop() if len(rows) == 1 else None

    def of(self, word: str) -> tuple[str, int] | None:
        """Return how a folded word stands to a known one, and that one's row."""
        if not word.isalpha():
            return None
        lemmatize = lemmatizer(self._language)
        if lemmatize and is_known(word, self._language):
            row = self._model.lookup.find(lemmatize(word))
            return None if row is None else (INFLECTION, row)
        row = self._meant(word)
        return None if row is None else (MISSPELLING, row)
