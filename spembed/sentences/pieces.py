"""Pieces of words, which spell an unknown word and lend it what the known ones have in common."""

from collections.abc import Sequence
from itertools import chain, product
from string import ascii_lowercase, digits

import numpy as np
from scipy import sparse

from spembed.arrays import best_first, inverse
from spembed.sentences.marking import CLOSE, OPEN

# So many pieces are taken from so many of the commonest words.
PIECES, SOURCE_WORDS = 20_000, 15_000
LONGEST_INNER, LONGEST_OUTER = 3, 10


def _pieces_of(unit: str) -> set[str]:
    """Return a spelt word's starts and ends, and its short runs of letters."""
    inner = range(1, LONGEST_INNER + 1)
    found = {unit[at : at + size] for size in inner for at in range(1, len(unit) - size)}
    outer = range(2, min(LONGEST_OUTER + 1, len(unit)))
    return found.union(*((unit[:size], unit[-size:]) for size in outer))


def find_pieces(spelt: Sequence[str]) -> tuple[list[str], sparse.csr_array]:
    """Return pieces, and the weights that make each a mean of the words that hold it.

    A common word counts for more, since an unknown one is likelier to be a slip for it.
    """
    numbers = map("".join, product([OPEN, ""], digits, digits, [CLOSE, ""]))
    always = [*ascii_lowercase, *digits, *numbers]
    number_of = dict(zip(always, range(len(always)), strict=True))
    held = [
        [number_of.setdefault(piece, len(number_of)) for piece in sorted(_pieces_of(unit))]
        if unit.count(OPEN) == 1 and len(unit) > len("<a>") else []
        for unit in spelt[:SOURCE_WORDS]
    ]  # fmt: skip
    rows = np.repeat(np.arange(len(held)), list(map(len, held)))
    places = np.fromiter(chain(*held), int), rows
    holders = sparse.csr_array(((rows + 100) ** -0.5, places), (len(number_of), len(spelt)))
    totals, pieces = holders.sum(axis=1), list(number_of)
    is_needed = (np.arange(len(pieces)) < len(always)) | (np.array(list(map(len, pieces))) == 1)
    chosen = best_first(np.where(is_needed, np.inf, totals), PIECES)
    means = sparse.diags_array(inverse(totals[chosen])) @ holders[chosen].astype(np.float32)
    return [pieces[at] for at in chosen.tolist()], means.tocsr()
