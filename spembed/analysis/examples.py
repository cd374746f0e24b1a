"""Good examples, after Kilgarriff and others' GDEX (2008): whole, short, plain and typical."""

import re

import numpy as np

from spembed.analysis.indexed_text import Hits, IndexedText
from spembed.arrays import Array
from spembed.model.token_tables import MARK, NUMBER, RARE, STOP
from spembed.text.quotes import Quote

SHORTEST, LONGEST, _REACH = 8, 20, 36
# Words past this rank are hard for a learner.
PLAIN_WORDS = 6000
_WHOLE = re.compile(r"[^\W\d_][^\"“”«»()\[\]]*[.!?。！？।؟]")


def fitness(text: IndexedText, found: Hits) -> Array:
    """Return how short and plain each use's sentence is, from 0 to 1."""
    rows = np.hstack(text.sides(found, _REACH))
    is_name = np.append(text.model.is_name, [False] * 4)[rows]
    words = found.length + (rows > MARK).sum(axis=1)
    hard = ((rows == RARE) | (rows == NUMBER) | (rows > PLAIN_WORDS) | is_name).sum(axis=1)
    marks = np.maximum((rows == MARK).sum(axis=1) - 1, 0)
    repeats = (rows == found.rows[0]).sum(axis=1) * (found.length == 1)
    length_penalty = np.maximum(SHORTEST - words, 0) * 0.3 + np.maximum(words - LONGEST, 0) * 0.1
    is_open = (rows[:, _REACH - 1] != STOP) | (rows[:, -1] != STOP)
    return np.exp(-(length_penalty + 0.3 * hard + 0.2 * marks + 0.5 * repeats + is_open))


def _is_whole(quote: Quote) -> bool:
    """Return whether a quote is a whole sentence.

    A capital on the word itself, inside the sentence, marks a name.
    """
    is_name = quote.start > 0 and quote.text[quote.start].isupper()
    return bool(_WHOLE.fullmatch(quote.text)) and not (quote.text[0].islower() or is_name)


def best_examples(text: IndexedText, found: Hits, scores: Array, top: int) -> list[Quote]:
    """Return the best-scoring distinct sentences, whole ones first."""
    whole: dict[str, Quote] = {}
    others: dict[str, Quote] = {}
    for at in np.argsort(-scores, kind="stable")[: 5 * top + 3].tolist():
        quote = text.quote(int(found.positions[at]), found.length)
        (whole if _is_whole(quote) else others).setdefault(quote.text, quote)
        if len(whole) == top:
            break
    return [*whole.values(), *others.values()][:top]
