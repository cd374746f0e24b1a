"""A word's uses in their sentences, and its frequency in groups of documents."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from spembed.analysis.examples import best_examples, fitness
from spembed.analysis.indexed_text import Hits, IndexedText
from spembed.analysis.query import several
from spembed.analysis.sketch import Collocate, Sketcher
from spembed.arrays import Array, best_first, slices
from spembed.declaring import check_count
from spembed.errors import SpembedError, unknown_choice
from spembed.model.token_tables import STOP
from spembed.text.fields.column import text_key
from spembed.text.fields.subcorpora import Where
from spembed.text.quotes import Quote

# Two words are together if they are in one sentence, and near enough for one quote to show both.
TOGETHER = 30
Z_95 = 1.96
ORDERS, MAX_SORTED, _SORTED_TOKENS = ("text", "left", "right"), 2_000_000, 3
_WEIGHED_USES, _VARIED_AMONG, _VARIED_EXAMPLES = 20_000, 400, 50
# Takes a word's uses, and returns those of one sense and the share of all that it looked at.
Narrowing: TypeAlias = Callable[[Hits], tuple[Hits, float]]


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
    """A word's uses among the `words` of a group's `documents`, with a 95% interval.

    `values` has the group's value of each field, and `value` joins them.
    """

    value: str
    count: int
    words: int
    documents: int
    per_million: float
    interval: tuple[float, float]
    word: str = ""
    values: tuple[str, ...] = ()


@dataclass(frozen=True)
class UseOptions:
    """Which uses are wanted, and in what order. `Vectors.uses` describes each."""

    other: str | None = None
    top: int | None = 20
    good: bool = False
    where: Where = None
    by: str | None = None
    sort: str | None = None
    page: int | None = None
    relation: str | None = None

    def __post_init__(self) -> None:
        if self.top is not None:
            check_count("top", self.top, 0)
        if self.page is not None:
            check_count("page", self.page)
        if self.sort not in (None, *ORDERS):
            raise unknown_choice("order", str(self.sort), ORDERS)
        if self.good and (self.sort or self.page):
            raise SpembedError("--good has an order of its own. Leave out --sort and --page.")
        if self.relation and self.other is None:
            raise SpembedError("--relation needs a collocate. Give it as the second word.")


class Concordance(list[Line]):
    """Some of a word's `count` uses. `groups` has its frequency by the values of a field."""

    count: int  # type: ignore[assignment]

    def __init__(self, lines: list[Line], count: int, groups: list[Frequency]) -> None:
        super().__init__(lines)
        self.count, self.groups = count, groups


def as_line(quote: Quote) -> Line:
    text, start, end = quote.text, quote.start, quote.end
    return Line(text[:start], text[start:end], text[end:], quote.file, quote.line, quote.fields)


def evenly(size: int, most: int) -> Array:
    """Return at most so many indices, from all over a range."""
    return np.arange(min(size, most)) * size // max(min(size, most), 1)


def spread(found: Hits, most: int) -> Hits:
    """Return at most so many of the uses, from all over the text."""
    return replace(found, positions=found.positions[evenly(len(found.positions), most)])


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
    text: IndexedText, found: Sequence[Hits], by: str, documents: Array | None, share: float = 1.0
) -> list[Frequency]:
    """Return each query's frequency in each group. The hits are this `share` of all."""
    sizes, groups = text.document_sizes, []
    labels, codes = text.fields.crossed(
        by, (sizes > 0) & (True if documents is None else documents)
    )
    order = np.argsort(codes, kind="stable")
    parts = np.split(order, np.searchsorted(codes[order], range(len(labels))))[1:]
    for hits in found:
        counts = np.bincount(text.quoter.documents_at(hits.positions), minlength=len(sizes))
        for values, members in zip(labels, parts, strict=True):
            count, words = int(counts[members].sum()), int(sizes[members].sum())
            rates = count / words, *rate_interval(counts[members], sizes[members])
            rate, low, high = (round(1e6 * one / share, 2) for one in rates)
            figures = count, words, len(members), rate, (low, high)
            groups.append(Frequency(" / ".join(values), *figures, hits.word, values))
    return groups


def _varied(topics: Array, scores: Array, top: int) -> Array:
    """Return scores that put first some good uses, each unlike those before it in topic."""
    nearest, varied = np.zeros(len(scores)), scores.copy()
    for turn in range(min(top, len(scores), _VARIED_EXAMPLES)):
        at = int(np.argmax(np.where(varied > scores, -1, scores * (1 - nearest) ** 2)))
        varied[at] = scores.max() + _VARIED_EXAMPLES - turn
        nearest = np.maximum(nearest, topics @ topics[at])
    return varied


def good_examples(text: IndexedText, found: Hits, top: int) -> list[Quote]:
    """Return fit sentences that hold the word's usual collocations, from all its topics."""
    found = spread(found, max(_WEIGHED_USES, top))
    collocations, strength = Sketcher(text).typicality(found)
    scores = fitness(text, found) * (0.2 + strength**2)
    order = np.argsort(-scores, kind="stable")
    scores[order[np.unique(collocations[order], return_index=True)[1]]] *= 2
    if text.model.topics is not None:
        best = best_first(scores, _VARIED_AMONG)
        topics = text.topics_around(replace(found, positions=found.positions[best]))
        scores[best] = _varied(topics, scores[best], 5 * top)
    return best_examples(text, found, scores, top)


def _in_order(text: IndexedText, starts: Array, lengths: Array, sort: str) -> Array:
    """Return the order of some uses: in the text, or by the words on their left or right."""
    if sort == "text":
        return np.argsort(starts, kind="stable")
    if len(starts) > MAX_SORTED:
        raise SpembedError(
            f"There are {len(starts):,} uses, and --sort takes at most {MAX_SORTED:,}. Give a "
            "longer query, or a --where."
        )
    steps = np.arange(_SORTED_TOKENS)
    near = starts[:, None] - 1 - steps if sort == "left" else (starts + lengths)[:, None] + steps
    ended = np.logical_or.accumulate(text.rows_at(near) == STOP, axis=1)
    types, places = np.unique(text.type_of[text.spellings_at(near)], return_inverse=True)
    names = [text_key(text.type_name(number)) for number in types.tolist()]
    ranks = np.argsort(sorted(range(len(names)), key=names.__getitem__))[places.reshape(near.shape)]
    return np.lexsort([starts, *np.where(ended, -1, ranks).T[::-1]])


def _quotes(text: IndexedText, found: Sequence[Hits], asked: UseOptions) -> list[Quote]:
    top = sys.maxsize if asked.top is None else asked.top
    if asked.good:
        shares = ((hits, -(-top // len(found))) for hits in found if len(hits.positions) and top)
        return [quote for share in shares for quote in good_examples(text, *share)][:top]
    starts = np.concatenate([hits.positions for hits in found])
    lengths = np.concatenate([np.full(len(hits.positions), hits.length) for hits in found])
    order = _in_order(text, starts, lengths, asked.sort or "text")
    if asked.sort or asked.page:
        order = order[min(((asked.page or 1) - 1) * top, len(order)) :][:top]
    else:
        order = order[evenly(len(order), top)]
    return list(map(text.quote, starts[order].tolist(), lengths[order].tolist()))


def concordance(
    text: IndexedText, word: str | Iterable[str], asked: UseOptions, sense: Narrowing | None = None
) -> Concordance:
    """Return the uses of one or more queries. `sense` keeps those of one sense."""
    documents, share = text.fields.select(asked.where), 1.0
    found = [text.find(query, documents) for query in several(word)]
    if sense:
        (found[0], share) = sense(found[0])
    if asked.other is not None and asked.relation:
        found = [Sketcher(text).counted(hits, asked.other, asked.relation) for hits in found]
    elif asked.other is not None:
        found = [_together(text, hits, text.find(asked.other)) for hits in found]
    groups = frequencies(text, found, asked.by, documents, share) if asked.by else []
    lines = list(map(as_line, _quotes(text, found, asked)))
    return Concordance(lines, sum(len(hits.positions) for hits in found), groups)


def collocates(
    text: IndexedText,
    word: str,
    top: int,
    versus: str | None,
    where: Where,
    sense: Narrowing | None,
) -> list[Collocate]:
    """Return a query's collocates, or those that tell it from another."""
    documents = text.fields.select(where)
    sketcher, found = Sketcher(text, documents), text.find(word, documents)
    found = sense(found)[0] if sense else found
    if versus is None:
        return sketcher.collocates(found, top)
    return sketcher.differences(found, text.find(versus, documents), top)
