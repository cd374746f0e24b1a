"""From a word as someone types it to a row."""

import difflib
from collections.abc import Mapping, Sequence
from functools import cached_property

from spembed.corpus.spelling import fold_entry
from spembed.errors import UnknownWordError, shown


class Lookup:
    """`keep_case` is None for other people's vectors, where any letter case may match."""

    def __init__(
        self, words: Sequence[str], forms: Mapping[str, int], keep_case: bool | None, advice: str
    ) -> None:
        self._rows = dict(zip(reversed(words), range(len(words) - 1, -1, -1), strict=True))
        self._forms, self._keep_case, self._advice = forms, keep_case, advice

    @cached_property
    def _folded_rows(self) -> dict[str, int]:
        by_rarity = sorted(self._rows.items(), key=lambda item: -item[1])
        return {fold_entry(word.replace("_", " ")): row for word, row in by_rarity}

    def find(self, word: object) -> int | None:
        if not isinstance(word, str):
            return None
        if word in self._rows:
            return self._rows[word]
        folded = fold_entry(word.replace("_", " "), keep_case=bool(self._keep_case))
        if self._keep_case is None:
            return self._folded_rows.get(folded)
        return self._rows.get(folded, self._forms.get(folded))

    def row(self, word: str) -> int:
        row = self.find(word)
        if row is None:
            close = ", ".join(self._close_spellings(fold_entry(str(word))[:100]))
            offer = f" Close spellings: {close}." if close else ""
            raise UnknownWordError(f"There is no vector for {shown(word)}.{offer} {self._advice}")
        return row

    def _close_spellings(self, word: str) -> list[str]:
        letters = set(word)
        matcher = difflib.SequenceMatcher(b=word)
        scored = []
        for known, row in {**self._forms, **self._rows}.items():
            if abs(len(known) - len(word)) <= 2 and len(letters ^ set(known.lower())) <= 2:
                matcher.set_seq1(known.lower())
                # Swapped letters are the commonest slip, and the quick ratio forgives them.
                score = (matcher.ratio() + matcher.quick_ratio()) / 2
                if score >= 0.75:
                    scored.append((-round(score, 1), row, known))
        return [known for *_, known in sorted(scored)[:5]]
