"""The sentences of a text that are nearest in meaning to a query.

One pass over the stored tokens scores every sentence roughly. The best are then encoded exactly.
"""

from dataclasses import dataclass

import numpy as np

from spembed.analysis.indexed_text import IndexedText
from spembed.arrays import Array, best_first
from spembed.errors import SpembedError, shown
from spembed.model.token_tables import STOP
from spembed.numeric.jit import kernel
from spembed.runner import Runner
from spembed.sentences.encoder import TextEncoder
from spembed.sentences.marking import BREAK, NEGATOR, REACH
from spembed.sentences.trie import as_text
from spembed.text.fields.subcorpora import Where

# Rarer types count for nothing in the first pass. It keeps so many sentences, and more for each
# one that is wanted.
MOST_TYPES, LEAST_KEPT, KEPT_FOR_EACH = 100_000, 1500, 5
_PLAIN, _NEGATES, _ENDS_REACH, _ENDS_SENTENCE = range(4)


@dataclass(frozen=True)
class Match:
    """A sentence, its cosine with the query, its source, and its document's fields."""

    text: str
    score: float
    file: str
    line: int
    fields: dict[str, str]


@kernel
def _rough_scores(tokens: Array, kinds: Array, dots: Array, squares: Array) -> tuple[Array, Array]:
    """Return each sentence's middle in tokens: (n,), and its cosine were its words orthogonal.

    kinds, squares: (types,). dots: (types, 2) has each one's product with the query, and negated.
    """
    middles, scores = np.empty(len(tokens), np.int64), np.empty(len(tokens), np.float32)
    total = length = 0.0
    size = start = reach = 0
    for at, token in enumerate(tokens):
        kind = kinds[token]
        reach = reach if kind == _PLAIN else 0
        total, length = total + dots[token, np.int64(reach > 0)], length + squares[token]
        reach = REACH if kind == _NEGATES else reach - 1
        if kind == _ENDS_SENTENCE or at == len(tokens) - 1:
            middles[size], scores[size] = (start + at) // 2, total / np.sqrt(length + 1e-9)
            size += length > 0 and (at > start or kind != _ENDS_SENTENCE)
            total, length, start = 0.0, 0.0, at + 1
    return middles[:size], scores[:size]


def _sums(values: Array, ends: Array) -> Array:
    """Return the sum of each stretch of values, and then a 0 for the rarer types."""
    return np.diff(np.append(0, np.cumsum(values, dtype=float))[[0, *ends, ends[-1]]])


class SentenceSearch:
    def __init__(self, text: IndexedText, encoder: TextEncoder) -> None:
        self._text, self._encoder, tokens = text, encoder, encoder.tokens
        names, marker = text.type_names(MOST_TYPES), tokens.marker
        negator = "".join(marker.negators[:1])
        self._rows = tokens.rows_in(names), tokens.rows_in([f"{negator} {n}" for n in names])
        self._type_of, (rows, ends) = np.minimum(text.type_of, len(names)), self._rows[0]
        self._squares = _sums(np.einsum("ij,ij->i", encoder.table, encoder.table)[rows], ends)
        enders = {BREAK, *marker.enders}
        self._kinds = np.array(
            [
                _NEGATES if NEGATOR in marked else _ENDS_REACH if marked in enders else _PLAIN
                for marked in as_text(marker.marked(names)).split("\0")
            ],
            np.uint8,
        )
        self._kinds[np.flatnonzero(text.row_of_type[: len(names)] == STOP)] = _ENDS_SENTENCE

    def find(self, query: str, top: int, where: Where, runner: Runner) -> list[Match]:
        """Return the nearest distinct sentences in the documents that meet some conditions."""
        text, documents = self._text, self._text.fields.select(where)
        (wanted,) = self._encoder.encode([query], runner)
        if not wanted.any():
            raise SpembedError(f"{shown(query)} has no word that the model can spell. Give some.")
        products, most = self._encoder.table @ wanted, LEAST_KEPT + KEPT_FOR_EACH * top
        dots = np.column_stack([_sums(products[rows], ends) for rows, ends in self._rows])

        def best_of(shard: int) -> tuple[Array, Array]:
            tokens = text.read(shard, self._type_of)
            middles, scores = _rough_scores(tokens, self._kinds, dots, self._squares)
            middles += text.firsts[shard]
            if documents is not None:
                is_chosen = documents[text.quoter.documents_at(middles)]
                middles, scores = middles[is_chosen], scores[is_chosen]
            # Copies of a sentence score the same, and must not crowd the others out.
            best = best_first(scores, 10 * most)
            best = best[np.unique(scores[best], return_index=True)[1][-most:]]
            return middles[best], scores[best]

        places, scores = map(np.concatenate, zip(*runner.map(best_of, text.shards), strict=True))
        quotes = map(text.quote, np.sort(places[best_first(scores, most)])[::-1].tolist())
        found = list({quote.text: quote for quote in quotes}.values())[::-1]
        cosines = self._encoder.encode([quote.text for quote in found], runner) @ wanted
        return [
            Match(
                quote.text,
                round(min(float(cosines[at]), 1), 4),
                quote.file,
                quote.line,
                quote.fields,
            )
            for at in best_first(cosines, top)
            for quote in [found[at]]
        ]
