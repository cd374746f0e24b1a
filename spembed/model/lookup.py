"""From a word as someone types it to a row."""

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
            raise UnknownWordError(self._why_unknown(str(word)))
        return row

    def _why_unknown(self, word: str) -> str:
        close = ", ".join(self.close_spellings(word))
        offer = f" Close spellings: {close}." if close else ""
        return f"There is no vector for {shown(word)}.{offer} {self._advice}"

    def close_spellings(self, word: str) -> list[str]:
        """Known words a slip or two away: the nearest first, and then the commonest."""
        from rapidfuzz import distance, process

        known, typed = [*self._rows, *self._forms], fold_entry(word)[:100]
        slips = min(2, (len(typed) + 1) // 3)
        found = process.extract(
            typed,
            known,
            scorer=distance.OSA.distance,
            processor=str.lower,
            score_cutoff=slips,
            limit=None,
        )
        rows = {**self._forms, **self._rows}
        return [close for close, *_ in sorted(found, key=lambda f: (f[1], rows[f[0]]))[:5]]
