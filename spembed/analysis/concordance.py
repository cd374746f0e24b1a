"""A word's uses in their sentences, and its frequency in groups of documents."""

from dataclasses import dataclass, replace

import numpy as np

from spembed.analysis.examples import best_examples, fitness
from spembed.analysis.indexed_text import Hits, IndexedText
from spembed.analysis.sketch import Sketcher
from spembed.arrays import Array, slices
from spembed.model.token_tables import STOP
from spembed.text.fields.subcorpora import Where
from spembed.text.quotes import Quote

# Two words are together if they are in one sentence, and near enough for one quote to show both.
TOGETHER = 30
Z_95 = 1.96
_WEIGHED_USES = 20_000


@dataclass(frozen=True)
class Line:
    """One use: its sentence in three parts, its source, and its document's fields."""

    before: str
    word: str
    after: str
    file: str
    line: int
    fields: dict[str, str]


@dataclass(frozen=True)
class Frequency:
    """A word's uses among the `words` of a group's `documents`, with a 95% interval."""

    value: str
    count: int
    words: int
    documents: int
    per_million: float
    interval: tuple[float, float]


class Concordance(list[Line]):
    """Some of a word's `count` uses. `groups` has its frequency by the values of a field."""

    def __init__(self, lines: list[Line], count: int, groups: list[Frequency]) -> None:
        super().__init__(lines)
        self.count, self.groups = count, groups  # type: ignore[assignment, method-assign]


def as_line(quote: Quote) -> Line:
    text, start, end = quote.text, quote.start, quote.end
    return Line(text[:start], text[start:end], text[end:], quote.file, quote.line, quote.fields)


def spread(found: Hits, most: int) -> Hits:
    """Return at most so many of the uses, from all over the text."""
    size = len(found.positions)
    return replace(
        found,
        positions=found.positions[np.arange(min(size, most)) * size // max(min(size, most), 1)],
    )


def _together(text: IndexedText, first: Hits, second: Hits) -> Hits:
    kept, others = (
        np.zeros(len(first.positions), bool),
        np.pad(second.positions, 1, constant_values=-2 * TOGETHER),
    )
    for side, start in (("left", 0), ("right", 1)):
        nearest = others[np.searchsorted(second.positions, first.positions, side) + start]  # type: ignore[call-overload]
        close = np.flatnonzero(np.abs(nearest - first.positions) <= TOGETHER)
        for part in (close[part] for part in slices(len(close), 1 << 14)):
            low, high = np.sort([first.positions[part], nearest[part]], axis=0)[..., None]
            between = np.minimum(low + np.arange(TOGETHER), high)
            kept[part] |= (text.rows_at(between) != STOP).all(axis=1)
    return replace(first, positions=first.positions[kept])


def rate_interval(counts: Array, sizes: Array) -> tuple[float, float]:
    """Return a 95% interval for a rate over documents. Uses that cluster in a few widen it."""
    total, size = counts.sum(), sizes.sum()
    variance = ((counts - sizes * total / size) ** 2).sum() * len(sizes) / max(len(sizes) - 1, 1)
    # The score interval of a Poisson count, whose variance is so many times its mean.
    reach = Z_95**2 * max(1.0, variance / max(total, 1))
    half = np.sqrt(reach * total + reach**2 / 4)
    return max(0.0, float((total + reach / 2 - half) / size)), float(
        (total + reach / 2 + half) / size
    )


def frequencies(
    text: IndexedText, found: Hits, by: str, documents: Array | None
) -> list[Frequency]:
    sizes = text.document_sizes
    is_counted = (sizes > 0) & (True if documents is None else documents)
    values, codes = text.fields.groups(by, is_counted)
    codes = np.where(is_counted, codes, -1)
    counts = np.bincount(text.quoter.documents_at(found.positions), minlength=len(sizes))
    order, groups = np.argsort(codes, kind="stable"), []
    for value, members in zip(
        values, np.split(order, np.searchsorted(codes[order], range(len(values))))[1:], strict=True
    ):
        if len(members):
            count, words = int(counts[members].sum()), int(sizes[members].sum())
            low, high = (
                round(1e6 * rate, 2) for rate in rate_interval(counts[members], sizes[members])
            )
            groups.append(
                Frequency(
                    value, count, words, len(members), round(1e6 * count / words, 2), (low, high)
                )
            )
    return groups


def good_examples(text: IndexedText, found: Hits, top: int) -> list[Quote]:
    """Return fit sentences that hold the word's usual collocations, each a different one."""
    found = spread(found, max(_WEIGHED_USES, top))
    collocations, strength = Sketcher(text).typicality(found)
    scores = fitness(text, found) * (0.2 + strength**2)
    order = np.argsort(-scores, kind="stable")
    scores[order[np.unique(collocations[order], return_index=True)[1]]] *= 2
    return best_examples(text, found, scores, top)


def concordance(
    text: IndexedText,
    word: str,
    other: str | None,
    top: int,
    *,
    good: bool,
    where: Where,
    by: str | None,
) -> Concordance:
    documents = text.fields.select(where)
    found = text.find(word, documents)
    if other is not None:
        found = _together(text, found, text.find(other))
    groups = frequencies(text, found, by, documents) if by else []
    if good and len(found.positions) and top:
        quotes = good_examples(text, found, top)
    else:
        quotes = [text.quote(at, found.length) for at in spread(found, top).positions.tolist()]
    return Concordance(list(map(as_line, quotes)), len(found.positions), groups)
