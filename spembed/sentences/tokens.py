"""The tokens that spell a text, and the row of the table that each stands for.

The table has a row for each word, then for each common word negated, then for each piece, and
last a row of zeros.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from spembed.arrays import Array
from spembed.sentences.marking import BREAK, CLOSE, NEGATED, NEGATOR, OPEN, Marker, negated
from spembed.sentences.pieces import find_pieces
from spembed.sentences.trie import Trie

# So many of the commonest words can be negated. The common ones can also be by a prefix that the
# text never shows.
NEGATED_WORDS, COMMON_WORDS = 15_000, 3000
# Log probabilities. Any word wins over pieces, and no two pieces tie.
_PREFIXED, _PIECE, _PIECE_STEP, _MARK = -25.0, -30.0, 1e-4, -1.0


class Tokens:
    """The tokens of some words, commonest first, and of their `forms`: each with its row."""

    def __init__(
        self,
        marker: Marker,
        words: Sequence[str],
        shares: Array,
        forms: Sequence[tuple[str, int]],
        prefixes: Sequence[str] = (),
    ) -> None:
        """`shares` has each word's share of the corpus, and `prefixes` negate a word."""
        self.spelt, size = marker.spelt(words), len(words)
        self.negatable = min(NEGATED_WORDS, size)
        self.marker = marker.with_idioms(self.spelt[: self.negatable])
        spelt_forms = zip(marker.spelt([f for f, _ in forms]), (r for _, r in forms), strict=True)
        self.row_of: dict[str, int] = {}
        for spelling, row in (*zip(self.spelt, range(size), strict=True), *spelt_forms):
            if spelling and BREAK not in spelling:
                self.row_of.setdefault(spelling, row)
        # A rare "easy-to-use" must not swallow the common phrase, which is spelt the same.
        for spelling, row in list(self.row_of.items()):
            if row >= COMMON_WORDS and "-" in words[row] and self._has_known_parts(spelling):
                del self.row_of[spelling]
        logs = np.log(shares).tolist()
        found = {spelling: (row, logs[row]) for spelling, row in self.row_of.items()}
        for spelling, row in self.row_of.items():
            # A negator's reach may end inside a word of several units.
            for units in range(spelling.count(OPEN) * (row < self.negatable)):
                found[negated(spelling, units + 1)] = size + row, logs[row]
        self.prefixed: list[tuple[int, int]] = []
        for prefix in marker.spelt(prefixes):
            self._add_prefixed(prefix.removesuffix(CLOSE), found)
        self.pieces, self.piece_words = find_pieces(self.spelt)
        first_piece = size + self.negatable
        for number, piece in enumerate(self.pieces):
            found.setdefault(piece, (first_piece + number, _PIECE - _PIECE_STEP * number))
        marks = OPEN, CLOSE, BREAK, NEGATOR, NEGATED
        found |= dict.fromkeys(marks, (first_piece + len(self.pieces), _MARK))
        self.strings = list(found)
        rows, self.scores = np.array(list(found.values())).T.copy()
        self.rows = rows.astype(np.int32)

    def _has_known_parts(self, spelling: str) -> bool:
        units = spelling.split(CLOSE)[:-1]
        return len(units) > 1 and all(unit + CLOSE in self.row_of for unit in units)

    def _add_prefixed(self, start: str, found: dict[str, tuple[int, float]]) -> None:
        """Note the known words that a prefix makes, and let the unknown ones negate their stem."""
        for row, spelling in enumerate(self.spelt[: self.negatable]):
            if len(spelling) > len("<old>") and spelling.count(OPEN) == 1:
                if (known := self.row_of.get(prefixed := start + spelling[1:])) is not None:
                    self.prefixed.append((known, row))
                elif row < COMMON_WORDS:
                    found[prefixed] = len(self.spelt) + row, _PREFIXED
                    found[negated(prefixed)] = row, _PREFIXED

    def parts(self) -> sparse.csr_array:
        """Return a matrix that marks the words within each word of several units."""
        pairs = [
            (row, self.row_of[unit + CLOSE])
            for row, spelling in enumerate(self.spelt)
            if spelling.count(OPEN) > 1
            for unit in spelling.split(CLOSE)
            if unit + CLOSE in self.row_of
        ]
        places = tuple(np.array(pairs, int).reshape(-1, 2).T)
        return sparse.csr_array((np.ones(len(pairs), np.float32), places), (len(self.spelt),) * 2)

    @cached_property
    def _search(self) -> tuple[Trie, float]:
        return Trie.of(self.strings), float(self.scores.min())

    def rows_in(self, texts: Sequence[str]) -> tuple[Array, Array]:
        """Return the rows of some texts' tokens, and where each text's rows end."""
        trie, least = self._search
        tokens, ends = trie.segment(self.marker.marked(texts), self.scores, least)
        return self.rows[tokens], ends
