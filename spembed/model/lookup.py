"""From a word as someone types it to a row."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from spembed.errors import UnknownWordError, shown
from spembed.text.tokens.normaliser import PLAIN_TOKENIZATION, Tokenization, fold_entry, unifier

if TYPE_CHECKING:
    from spembed.patterns.languages import Language
    from spembed.text.vocabulary import Vocabulary

_TAGGED = re.compile(r"(.+)[_/|][A-Z]{1,5}|/c/[a-z]{2,3}/([^/]+)")


@dataclass(frozen=True)
class NormaliserSettings:
    """How a model's text was read. `keep_case` is None where any letter case may match."""

    keep_case: bool | None = None
    tokenization: Tokenization = PLAIN_TOKENIZATION
    same: Sequence[tuple[str, str]] = ()
    term_words: Mapping[str, str] = field(default_factory=dict)


class Lookup:
    def __init__(
        self,
        words: Sequence[str],
        forms: Mapping[str, int],
        normaliser: NormaliserSettings,
        advice: str = "",
    ) -> None:
        self._rows = dict(zip(reversed(words), range(len(words) - 1, -1, -1), strict=True))
        self._keys, self._forms, self.normaliser, self._advice = words, forms, normaliser, advice

    def _unify(self, word: str) -> str:
        return word if word.isascii() else unifier(self.normaliser.same)(word)

    def fold(self, word: str) -> str:
        return self.normaliser.tokenization.fold_entry(
            word, keep_case=bool(self.normaliser.keep_case)
        )

    def _key(self, folded: str) -> str:
        """Return what the spellings of a word and the inflections of a term have in common."""
        parts = (self.normaliser.term_words.get(p, p) for p in folded.replace("_", " ").split())
        return self._unify(("" if self.normaliser.tokenization.segmenter else " ").join(parts))

    @cached_property
    def _loose_rows(self) -> dict[str, int]:
        by_rarity = [*self._forms.items(), *sorted(self._rows.items(), key=lambda item: -item[1])]
        if self.normaliser.keep_case is not None:
            return {self._key(w): row for w, row in by_rarity if not (w.isalpha() and w.isascii())}
        # Other people's keys may carry a part of speech, as in river_NOUN, or be /c/en/river.
        tagged = ((_TAGGED.fullmatch(word), row) for word, row in by_rarity)
        bare = [(found[1] or found[2], row) for found, row in tagged if found]
        bare.sort(key=lambda item: self._keys[item[1]].startswith("/c/en/"))
        return {self._key(self.fold(word)): row for word, row in [*bare, *by_rarity]}

    @cached_property
    def _cases(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, word in enumerate(self._keys if self.normaliser.keep_case is None else ()):
            rows[word.lower()].append(row)
        return rows

    def in_any_case(self, word: str) -> list[int]:
        """Return a word's row. In a vector file, also those that differ from it only by case."""
        row = self.find(word)
        return [] if row is None else self._cases.get(self._keys[row].lower(), [row])

    def _exact(self, word: str) -> int | None:
        return self._rows.get(word, self._forms.get(word))

    def find(self, word: object) -> int | None:
        if not isinstance(word, str):
            return None
        if word in self._rows:
            return self._rows[word]
        folded, tokenization = self.fold(word), self.normaliser.tokenization
        if tokenization.version == 1:
            return self._exact(self.fold(word.replace("_", " ")))
        if self.normaliser.keep_case is None:
            return self._loose_rows.get(self._key(folded))
        for way in (folded, self._unify(folded)):
            if (row := self._exact(way)) is not None:
                return row
        if (row := self._loose_rows.get(self._key(folded))) is not None:
            return row
        elided = next((start for start in tokenization.elided if folded.startswith(start)), None)
        return self._exact(folded.removeprefix(elided)) if elided else None

    def tokens(self, chunk: str) -> list[str]:
        """Return the words and marks of a piece of running text that holds no space."""
        from spembed.text.tokens.tokenizer import tokenize

        tokenization = self.normaliser.tokenization
        is_known = tokenization.version > 1 and self._exact(self.fold(chunk)) is not None
        if (chunk.isalpha() or is_known) and (chunk.isascii() or not tokenization.segmenter):
            return [chunk]
        return tokenize(chunk, tokenization, keep_case=True)

    def row(self, word: str) -> int:
        row = self.find(word)
        if row is None:
            message = f"There is no vector for {shown(word)}."
            raise UnknownWordError(message, self._advice, lambda: self.close_spellings(str(word)))
        return row

    def close_spellings(self, word: str) -> list[str]:
        """Return known words a slip or two away: the nearest first, and then the commonest."""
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


def lookup_of(
    words: Sequence[str],
    forms: Sequence[str],
    rows: Sequence[int],
    vocabulary: "Vocabulary",
    language: "Language",
) -> Lookup:
    """Return the look-up for words that are counted and not yet saved. Each form has its row."""
    read_with = vocabulary.keep_case, vocabulary.tokenization, language.pairs("same")
    return Lookup(words, dict(zip(forms, rows, strict=True)), NormaliserSettings(*read_with))
