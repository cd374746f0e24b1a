"""Which words are used differently in two parts of a corpus, and how surely."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import getitem

import numpy as np
from scipy import stats

from spembed.analysis.concordance import Line, as_line
from spembed.analysis.embedding_regression import EmbeddingRegression, Estimate
from spembed.analysis.examples import best_examples, fitness
from spembed.analysis.indexed_text import Hits, IndexedText
from spembed.analysis.use_vectors import UseVectors
from spembed.arrays import Array, best_first, unit_rows
from spembed.errors import SpembedError, shown
from spembed.progress import log
from spembed.runner import Runner, single_threaded_blas

# What each part must have: in all, and of a word that is compared.
LEAST_DOCUMENTS, LEAST_USES, LEAST_WORD_DOCUMENTS = 10, 15, 8
MOST_WORDS, MOST_USES, EXAMPLES, QUOTED_WORDS = 12_000, 500, 2, 200
# A distance counts half where it is this many standard errors from 0.
HALF_SURE = 8.0
# Among thousands of words some seem to differ, so from this q on an interval reaches down to 0.
FALSE_DISCOVERIES = 0.05


@dataclass(frozen=True)
class Change:
    """The `distance` between a word's contexts in two parts, with its 95% `interval`.

    `change` ranks the words: it is the distance, scaled down within the interval where it is
    unsure. `q` is the share of false discoveries among words as sure as this one. `keyness` is log2
    of its rate in the second part over that in the first. `examples` has sentences from each part.
    """

    word: str
    change: float
    distance: float
    interval: tuple[float, float]
    q: float
    counts: tuple[int, int]
    keyness: float
    gained: list[str]
    lost: list[str]
    examples: tuple[list[Line], list[Line]]


def strata_of(text: IndexedText, control: str | None, groups: Array) -> Array:
    """Return each document's value of a control. It is -1 unless several groups have that value."""
    if not control:
        return np.where(groups < 0, -1, 0)
    strata = np.where(groups < 0, -1, text.fields.crossed(control, groups >= 0)[1])
    cells = np.unique(np.column_stack([strata, groups])[strata >= 0], axis=0)
    shared = np.flatnonzero(np.bincount(cells[:, 0]) > 1)
    if not len(shared):
        raise SpembedError(
            f"--control {control} leaves nothing to compare: no value of it occurs in more than "
            "one part. Give a field that cuts across the parts, or wider spans such as year/50."
        )
    if lone := np.count_nonzero((strata >= 0) & ~np.isin(strata, shared)):
        log.info("Left out %s document(s) whose %s only one part has.", f"{lone:,}", control)
    return np.where(np.isin(strata, shared), strata, -1)


def _sides(text: IndexedText, conditions: Sequence[str], where: Array | None) -> Array:
    """Return each document's part, 0 or 1, or -1."""
    chosen = [text.fields.select([condition]) for condition in conditions]
    first, second = (documents for documents in chosen if documents is not None)
    sizes = " and ".join(
        f"{shown(condition)} has {documents.sum():,} document(s)"
        for condition, documents in zip(conditions, (first, second), strict=True)
    )
    if shared := int((first & second).sum()):
        raise SpembedError(
            f"The parts overlap: {sizes}, with {shared:,} in both. Give parts that share none."
        )
    if min(first.sum(), second.sum()) < LEAST_DOCUMENTS:
        raise SpembedError(
            f"A test needs {LEAST_DOCUMENTS} documents in each part, and {sizes}. Give wider "
            "parts, or build from a file or a record for each document."
        )
    return np.where((first | second) & (True if where is None else where), second, -1)


def _selected(found: Estimate, q: float) -> tuple[float, Estimate]:
    """Return the figure that a word is ranked by, and its estimate as one of many."""
    shrunk = float(found.distance * max(found.z, 0) / np.hypot(found.z, HALF_SURE))
    if q < FALSE_DISCOVERIES:
        return max(shrunk, found.interval[0]), found
    return shrunk * FALSE_DISCOVERIES / q, replace(found, interval=(0.0, found.interval[1]))


class Comparison:
    """The test of every word that both parts use enough. `rows` are those words."""

    def __init__(
        self, text: IndexedText, sides: Array, control: str | None, runner: Runner
    ) -> None:
        self.text, self._is_controlled = text, bool(control)
        self._strata = strata_of(text, control, sides)
        cells = np.where(self._strata < 0, -1, 2 * self._strata + sides)
        if cells.max() < 0:
            raise SpembedError("No document of the parts meets --where. Give a wider condition.")
        self._vectors = vectors = UseVectors(text, cells, runner)
        own = [np.arange(side, cells.max() + 1, 2) for side in (0, 1)]
        self.counts = np.array([vectors.counts[part].sum(axis=0) for part in own])
        is_tested = self.counts.min(axis=0) >= LEAST_USES
        is_tested[text.model.function_rows] = False
        rows = np.flatnonzero(is_tested)[:MOST_WORDS]
        self._samples = [vectors.sample(part, rows, MOST_USES) for part in own if len(rows)]
        found = [one for one in map(self._test, rows.tolist()) if one is not None]
        if not found:
            raise SpembedError(
                f"No word has {LEAST_USES} uses and {LEAST_WORD_DOCUMENTS} documents in each part"
                f"{' that share a value of the control' * bool(control)}. The parts have "
                f"{self.counts[0].sum():,} and {self.counts[1].sum():,} words. Give larger ones."
            )
        self.rows, self.means = (np.array([one[at] for one in found]) for at in (0, 1))
        self.q = stats.false_discovery_control([one[2].p for one in found])
        change, self.estimates = zip(
            *map(_selected, (one[2] for one in found), self.q), strict=True
        )
        self.change = np.array(change)

    def _test(self, row: int) -> tuple[int, list[Array], Estimate] | None:
        parts, strata = [self._vectors.documents(sample, row) for sample in self._samples], None
        vectors = [means for means, _ in parts]
        if self._is_controlled:  # A document counts only if the other part has one like it.
            own = [self._strata[documents] for _, documents in parts]
            kept = [np.isin(one, other) for one, other in (own, own[::-1])]
            vectors = list(map(getitem, vectors, kept))
            strata = np.concatenate(list(map(getitem, own, kept)))
        if min(sizes := list(map(len, vectors))) < LEAST_WORD_DOCUMENTS:
            return None
        fit = EmbeddingRegression(np.vstack(vectors), np.arange(2).repeat(sizes), 2, strata)
        found = fit.estimate(np.array([-1.0, 1.0]))
        return (
            (row, [np.add.reduce(part) / len(part) for part in vectors], found) if found else None
        )

    def _examples(self, at: int, side: int) -> list[Line]:
        sample, row, means = self._samples[side], int(self.rows[at]), self.means[at]
        leaning = unit_rows((2 * means[side] - means[1 - side])[None])[0]
        likeness = self._vectors.uses(sample, uses := sample.of(row)) @ leaning
        best = best_first(likeness, 30)
        found = Hits("", sample.positions[uses][best], 1, [row])
        scores = likeness[best] * (0.5 + fitness(self.text, found))
        return list(map(as_line, best_examples(self.text, found, scores, EXAMPLES)))

    def described(self, at: int, *, with_examples: bool) -> Change:
        row, found, words = self.rows[at], self.estimates[at], self.text.model.words
        rates = (self.counts[:, row] + 0.5) / self._totals
        lost, gained = (
            self._vectors.nearest(
                row, self.means[at][side], self.counts[side], self.means[at][1 - side]
            )
            for side in (0, 1)
        )
        return Change(
            words[row],
            round(float(self.change[at]), 4),
            round(found.distance, 4),
            (round(found.interval[0], 4), round(found.interval[1], 4)),
            float(self.q[at]),
            (int(self.counts[0, row]), int(self.counts[1, row])),
            round(float(np.log2(rates[1] / rates[0])), 2),
            gained,
            lost,
            (self._examples(at, 0), self._examples(at, 1)) if with_examples else ([], []),
        )

    @cached_property
    def _totals(self) -> Array:
        return self.counts.sum(axis=1)

    def choose(self, words: Sequence[str] | None, top: int | None) -> Array:
        """Return the indices of the most changed of some words, or of all but names."""
        model, order = self.text.model, np.argsort(-self.change, kind="stable")
        if words is None:
            return order[~model.is_name[self.rows[order]]][:top]
        if lacking := [w for w in words if model.lookup.find(w) not in self.rows]:
            cause = (
                f"each needs {LEAST_USES} uses and {LEAST_WORD_DOCUMENTS} documents in both parts"
            )
            if len(lacking) == len(words):
                raise SpembedError(f"None of {shown(', '.join(words))} can be compared: {cause}.")
            log.warning("Left out %s: %s.", shown(", ".join(lacking), 300), cause)
        return order[np.isin(self.rows[order], model.known_rows(words))][:top]


def changes(
    text: IndexedText,
    conditions: Sequence[str],
    words: Sequence[str] | None,
    top: int | None,
    where: Array | None,
    control: str | None = None,
) -> list[Change]:
    with single_threaded_blas():
        comparison = Comparison(text, _sides(text, conditions, where), control, Runner.create())
        chosen = enumerate(comparison.choose(words, top).tolist())
        return [comparison.described(at, with_examples=n < QUOTED_WORDS) for n, at in chosen]
