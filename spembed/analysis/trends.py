"""Follow some words through periods. A period with few documents borrows its neighbours'."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from spembed.analysis.change import LEAST_WORD_DOCUMENTS, strata_of
from spembed.analysis.embedding_regression import EmbeddingRegression
from spembed.analysis.indexed_text import IndexedText
from spembed.analysis.use_vectors import UseVectors
from spembed.arrays import Array
from spembed.errors import SpembedError, shown
from spembed.progress import log
from spembed.runner import Runner, single_threaded_blas

MAX_WORDS, MAX_GROUPS, MOST_USES = 50, 300, 10_000
# A period's neighbours are drawn in until it rests on so many documents.
ENOUGH_DOCUMENTS = 15


@dataclass(frozen=True)
class Trend:
    """The `change` of a word's contexts from the first period to one `value`, with an `interval`.

    `values` has the period, whose number is `period`, and the value of any second field. `count`
    and `documents` are the period's own, and `span` names the first and last one that it draws on.
    `q` is the share of false discoveries among rows as sure as this one.
    """

    word: str
    value: str
    values: tuple[str, ...]
    period: int
    change: float
    interval: tuple[float, float]
    q: float
    count: int
    documents: int
    span: tuple[str, str]
    nearest: list[str]


def borrowed(documents: Array, distances: Array) -> Array:
    """Return the groups' weights in a mean around a period, given their `distances` from it.

    A document weighs by a triangular kernel, the narrowest that leaves enough effective documents.
    """
    for width in range(1, int(distances[np.isfinite(distances)].max()) + 3):
        kernel = np.maximum(1 - distances / width, 0)
        if (documents @ kernel) ** 2 >= ENOUGH_DOCUMENTS * (documents @ kernel**2) > 0:
            break
    return documents * kernel / (documents @ kernel)


class _Follower:
    def __init__(
        self, text: IndexedText, by: str, where: Array | None, control: str | None
    ) -> None:
        among = np.ones(len(text.quoter.documents), bool) if where is None else where
        self._labels, self._groups = text.fields.crossed(by, among, MAX_GROUPS)
        if len(self._labels) < 2:
            raise SpembedError(
                f"--by {by} makes no two groups. Give another field, or shorter spans."
            )
        numbered: list[dict[str, int]] = [{}, {}]
        self._periods, self._lines = (
            np.array([seen.setdefault("".join(v[at : at + 1]), len(seen)) for v in self._labels])
            for at, seen in enumerate(numbered)
        )
        self._strata = strata_of(text, control, self._groups)
        pairs = np.column_stack([self._groups, self._strata])[self._strata >= 0]
        found, cells = np.unique(pairs, axis=0, return_inverse=True)
        self._cells, self._group_of_cell = np.full(len(among), -1), found[:, 0]
        self._cells[self._strata >= 0] = cells.ravel()
        self.vectors = UseVectors(text, self._cells, Runner.create())

    def follow(self, rows: Array) -> Iterator[Trend]:
        """Yield each word's rows, with a p-value in place of q."""
        sample = self.vectors.sample(np.arange(len(self._group_of_cell)), rows, MOST_USES)
        for row in rows.tolist():
            vectors, documents = self.vectors.documents(sample, row)
            if len(documents) >= 2 * LEAST_WORD_DOCUMENTS:
                yield from self._rows_of(row, vectors, documents)

    def _rows_of(self, row: int, vectors: Array, documents: Array) -> Iterator[Trend]:
        groups, size, periods = self._groups[documents], len(self._labels), self._periods
        sizes, word = np.bincount(groups, minlength=size), self.vectors.text.model.words[row]
        uses = np.bincount(self._group_of_cell, self.vectors.counts[:, [row]].toarray()[:, 0], size)
        fit = EmbeddingRegression(vectors, groups, size, self._strata[documents])
        first = borrowed(sizes, np.abs(periods - periods[sizes > 0].min()).astype(float))
        for group in np.flatnonzero(sizes).tolist():
            is_own = self._lines == self._lines[group]
            weights = borrowed(sizes, np.where(is_own, np.abs(periods - periods[group]), np.inf))
            is_first = np.allclose(weights, first)
            if sizes @ is_own < LEAST_WORD_DOCUMENTS or not (
                is_first or (found := fit.estimate(weights - first))
            ):
                continue
            change, (low, high), p = (
                (0.0, (0.0, 0.0), 1.0)
                if is_first or not found
                else (found.distance, found.interval, found.p)
            )
            drawn, mean = (
                np.flatnonzero(weights),
                (weights / np.maximum(sizes, 1))[groups] @ vectors,
            )
            yield Trend(
                word,
                " / ".join(self._labels[group]),
                self._labels[group],
                int(periods[group]),
                round(change, 4),
                (round(low, 4), round(high, 4)),
                p,
                int(uses[group]),
                int(sizes[group]),
                (self._labels[drawn[0]][0], self._labels[drawn[-1]][0]),
                self.vectors.nearest(row, mean, self._counts(drawn)),
            )

    def _counts(self, groups: Array) -> Array:
        return self.vectors.counts[np.flatnonzero(np.isin(self._group_of_cell, groups))].sum(axis=0)


def trends(
    text: IndexedText, words: Sequence[str], by: str, where: Array | None, control: str | None
) -> list[Trend]:
    """Return how far each word's use lies from its first period's, in each period."""
    if not 0 < len(words) <= MAX_WORDS:
        raise SpembedError(
            f"--by follows 1 to {MAX_WORDS} words, not {len(words):,}. Give --words."
        )
    rows = np.array(list(dict.fromkeys(text.model.rows(words).tolist())))
    with single_threaded_blas():
        found = list(_Follower(text, by, where, control).follow(rows))
    followed, cause = (
        {one.word for one in found},
        f"a word needs {2 * LEAST_WORD_DOCUMENTS} documents",
    )
    lacking = [word for row in rows if (word := text.model.words[row]) not in followed]
    if not found:
        raise SpembedError(f"None of {shown(', '.join(words))} can be followed: {cause}.")
    if lacking:
        log.warning("Left out %s: %s.", shown(", ".join(lacking), 300), cause)
    adjusted = stats.false_discovery_control([one.q for one in found]).tolist()
    return [replace(one, q=q) for one, q in zip(found, adjusted, strict=True)]
