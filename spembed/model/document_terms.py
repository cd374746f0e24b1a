"""Find a model's terms in new documents."""

from collections.abc import Callable, Iterable
from functools import cache
from itertools import chain

import ahocorasick

from spembed.model.model import Model

# Each word of a term stands as one character, past the surrogates.
_FIRST_CODE, _OTHER = 0xE000, "\0"


class TermSpotter:
    """`tokens` cuts a piece of text without spaces into words. Any form of a word matches."""

    def __init__(self, model: Model, tokens: Callable[[str], list[str]]) -> None:
        self._lookup, self._automaton = model.lookup, ahocorasick.Automaton(ahocorasick.STORE_INTS)
        self._codes: dict[int | str, str] = {}
        has_terms = model.saved and model.saved.files.has("term_rows")
        size = len(model.words)
        rows = (
            model.require_saved("Terms").files.indices("term_rows", (None,), 0, size)
            if has_terms
            else ()
        )
        for row in rows:
            cut = (model.lookup.tokens(chunk) for chunk in model.words[row].split())
            self._automaton.add_word("".join(map(self._new_code, chain(*cut))), int(row))
        self._automaton.make_automaton()
        self._coded = cache(
            lambda chunk: "".join(
                self._codes.get(self._key(word), _OTHER) for word in tokens(chunk)
            )
        )

    def _key(self, word: str) -> int | str:
        row = self._lookup.find(word)
        return self._lookup.fold(word) if row is None else row

    def _new_code(self, word: str) -> str:
        return self._codes.setdefault(self._key(word), chr(_FIRST_CODE + len(self._codes)))

    def __bool__(self) -> bool:
        return bool(self._codes)

    def rows_in(self, chunks: Iterable[str]) -> list[int]:
        """Return the row of each term in a document. Of two that overlap, the longer counts."""
        return [row for _, row in self._automaton.iter_long("".join(map(self._coded, chunks)))]
