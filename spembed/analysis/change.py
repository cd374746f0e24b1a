"""Which words are used differently in two parts of a corpus, and how surely."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from spembed.analysis.concordance import Line, as_line
from spembed.analysis.contexts import DIMENSIONS, Subcorpus, context_vectors, map_to_model
from spembed.analysis.examples import best_examples, fitness
from spembed.analysis.indexed_text import Hits, IndexedText
from spembed.arrays import Array, best_first, slices, unit_rows
from spembed.errors import SpembedError, shown
from spembed.numeric.svd import project
from spembed.progress import log
from spembed.runner import Runner, single_threaded_blas

# What each part must have: in all, and of a word that is compared.
LEAST_DOCUMENTS, LEAST_USES, LEAST_WORD_DOCUMENTS = 10, 15, 8
MOST_WORDS, NEIGHBOURS, EXAMPLES, QUOTED_WORDS = 12_000, 5, 2, 200
# A distance counts half where it is this many standard errors from 0.
HALF_SURE = 8.0


@dataclass(frozen=True)
class Change:
    """How far a word's contexts moved from the first part to the second. 0 is not at all.

    `q` is the share of false discoveries among words as sure as this one. `keyness` is log2 of
    its rate in the second part over that in the first. `examples` has sentences from each part.
    """

    word: str
    change: float
    q: float
    counts: tuple[int, int]
    keyness: float
    gained: list[str]
    lost: list[str]
    examples: tuple[list[Line], list[Line]]


def compare(first: Array, second: Array) -> tuple[float, float, float]:
    """Return the squared distance between two samples' means less its noise, its z, and a df.

    Were the documents dealt at random, the distance would be a weighted sum of chi-squares. One
    with df degrees of freedom has the same skew, and stands for it (Zhang and others 2020).
    """
    both = np.vstack([first, second])
    both -= both.mean(axis=0)
    inner = both @ both.T if len(both) < both.shape[1] else both.T @ both
    inner = inner * ((1 / len(first) + 1 / len(second)) / (len(both) - 1))
    one, two, three = np.trace(inner), np.vdot(inner, inner), np.vdot(inner @ inner, inner)
    if three <= 0:
        return 0.0, 0.0, 1.0
    gap = float(np.sum((first.mean(axis=0) - second.mean(axis=0)) ** 2))
    noise = sum(float(part.var(axis=0, ddof=1).sum()) / len(part) for part in (first, second))
    z, freedom = (
        float((gap - max(one, noise)) / np.sqrt(2 * two)),
        float(two) ** 3 / float(three) ** 2,
    )
    return gap - noise, z, freedom


def _parts(text: IndexedText, conditions: Sequence[str]) -> list[Array]:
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
    return [first, second]


class Comparison:
    """The test of every word that both parts use enough. `rows` are those words."""

    def __init__(
        self, text: IndexedText, conditions: Sequence[str], where: Array | None, runner: Runner
    ) -> None:
        self.text, self.runner, model = text, runner, text.model
        documents = [part if where is None else part & where for part in _parts(text, conditions)]
        self.counts = np.array(list(runner.map(text.counts, documents)))
        is_tested = self.counts.min(axis=0) >= LEAST_USES
        is_tested[model.function_rows] = False
        rows, vectors = (
            np.flatnonzero(is_tested)[:MOST_WORDS],
            context_vectors(model, DIMENSIONS, runner),
        )
        self.parts = [
            Subcorpus(text, *part, rows, vectors, runner)
            for part in zip(documents, self.counts, strict=True)
        ]
        tested = runner.map(lambda some: list(map(self._test, rows[some])), slices(len(rows), 100))
        found = [one for some in tested for one in some if one is not None]
        if not found:
            raise SpembedError(
                f"No word has {LEAST_USES} uses and {LEAST_WORD_DOCUMENTS} documents in each part. "
                f"The parts have {self.counts[0].sum():,} and {self.counts[1].sum():,} words. "
                "Give larger ones."
            )
        self.rows, self.means, figures = map(np.array, zip(*found, strict=True))
        distance, z, freedom = figures.T
        self.q = stats.false_discovery_control(
            stats.chi2.sf(freedom + z * np.sqrt(2 * freedom), freedom)
        )
        self.change = np.sign(distance) * np.sqrt(np.abs(distance) * z**2 / (z**2 + HALF_SURE**2))

    def _test(self, row: int) -> tuple[int, list[Array], tuple[float, float, float]] | None:
        first, second = (part.documents(row) for part in self.parts)
        if min(len(first), len(second)) < LEAST_WORD_DOCUMENTS:
            return None
        return row, [first.mean(axis=0), second.mean(axis=0)], compare(first, second)

    def _examples(self, at: int, side: int) -> list[Line]:
        part, row, means = self.parts[side], int(self.rows[at]), self.means[at]
        uses = part.sample.of(row)
        likeness = part.uses(uses) @ unit_rows((2 * means[side] - means[1 - side])[None])[0]
        best = best_first(likeness, 30)
        found = Hits("", part.sample.positions[uses][best], 1, [row])
        scores = likeness[best] * (0.5 + fitness(self.text, found))
        return list(map(as_line, best_examples(self.text, found, scores, EXAMPLES)))

    def _neighbours(self, chosen: Array) -> list[list[list[str]]]:
        """Return, for each chosen word, those that it is nearer to in the first part, and in the
        second.
        """
        model = self.text.model
        space = (
            project(model.space, DIMENSIONS, self.runner)
            if model.space.axes_are_words
            else model.space
        )
        to_model = map_to_model(self.means.mean(axis=1), space.base[self.rows], self.runner)
        usable = self.counts >= LEAST_USES
        usable[:, model.function_rows] = False
        known, found = np.flatnonzero(usable.any(axis=0)), []
        for part in slices(len(chosen), 128):
            moved = unit_rows(self.means[chosen[part]].reshape(-1, len(to_model)) @ to_model)
            cosines = (moved @ space.base[known].T).reshape(-1, 2, len(known))
            for row, both in zip(self.rows[chosen[part]], cosines, strict=True):
                scores = np.where(
                    usable[:, known] & (known != row) & (both > both[::-1]),
                    2 * both - both[::-1],
                    0,
                )
                best = (best_first(side, NEIGHBOURS) for side in scores)
                found.append(
                    [
                        [model.words[known[n]] for n in near if side[n] > 0]
                        for near, side in zip(best, scores, strict=True)
                    ]
                )
        return found

    def described(self, chosen: Array, with_examples: int) -> list[Change]:
        rates = (self.counts + 0.5) / self.counts.sum(axis=1, keepdims=True)
        changes = []
        for number, (at, (lost, gained)) in enumerate(
            zip(chosen.tolist(), self._neighbours(chosen), strict=True)
        ):
            row = self.rows[at]
            first, second = self.counts[:, row].tolist()
            examples = (
                (self._examples(at, 0), self._examples(at, 1))
                if number < with_examples
                else ([], [])
            )
            keyness = round(float(np.log2(rates[1, row] / rates[0, row])), 2)
            word, change = self.text.model.words[row], round(float(self.change[at]), 4)
            changes.append(
                Change(
                    word,
                    change,
                    float(self.q[at]),
                    (first, second),
                    keyness,
                    gained,
                    lost,
                    examples,
                )
            )
        return changes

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
) -> list[Change]:
    with single_threaded_blas():
        comparison = Comparison(text, conditions, where, Runner.create())
        return comparison.described(comparison.choose(words, top), QUOTED_WORDS)
