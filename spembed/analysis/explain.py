"""The evidence behind a similarity, from what a model has saved."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from spembed.arrays import Array, best_first, unit_rows
from spembed.embedding.steps.smoother import Smooth
from spembed.model.model import Model
from spembed.model.saved import NO_TEXT, SavedModel
from spembed.model.verdicts import Verdict, verdict_on
from spembed.numeric.saving import has_matrix, load_matrix, load_numbers
from spembed.numeric.smoothing import as_graph
from spembed.numeric.spaces import as_dense, space_of, unmixed
from spembed.numeric.svd import project
from spembed.patterns.matcher import PATTERN_BITS
from spembed.patterns.pairs import PairCounts
from spembed.runner import Runner, single_threaded_blas
from spembed.storage.folders import DamagedError
from spembed.text.quotes import Quote, Quoter

if TYPE_CHECKING:
    from spembed.model.oov.inferring import Inference, Inferrer

SHARED_NEIGHBOURS = 10


@dataclass(frozen=True)
class PatternEvidence:
    """How often two words stand in one pattern, and some of the sentences.

    `forward` counts those with the first word as X. `sources` gives each example's file and line,
    and the `fields` of its document if that has any. `within` names a wider pattern that counts
    the same places, as `X or Y` does those of `either X or Y`.
    """

    pattern: str
    role: str
    count: int
    forward: int
    reverse: int
    examples: list[str]
    sources: list[dict[str, Any]]
    within: str = ""


@dataclass(frozen=True)
class Explanation:
    """The evidence behind the similarity of two words.

    `count` is the places in `patterns`, each once. The recipe used `other_patterns` only to find
    opposites. `verdict` is the judge's, if one read the pair.
    """

    words: tuple[str, str]
    similarity: float
    count: int
    patterns: list[PatternEvidence]
    other_patterns: list[PatternEvidence]
    shared_neighbours: list[dict[str, str | float]]
    beta: float
    similarity_without_beta: float | None
    # The words that had no vector, and for each the known words that its spelling drew on.
    inferred: list[str] = field(default_factory=list)
    inferred_from: dict[str, list[str]] = field(default_factory=dict)
    # Why there are no sentences, if the model is without its text.
    note: str = ""
    verdict: Verdict | None = None
    # What the inferred vectors rest on: together, and each one's.
    basis: str = ""
    weak: bool = False
    inferences: "list[Inference]" = field(default_factory=list)


@dataclass(frozen=True)
class Instances:
    """How often a pair stands in one pattern in one order, and where first and last."""

    pattern: str
    is_reverse: bool
    count: int
    places: list[int]


def wider_pattern(pattern: str, others: Iterable[str]) -> str:
    """Return the widest of the other patterns that matches wherever this one does, or ""."""
    wider = (other for other in others if other != pattern and f" {other} " in f" {pattern} ")
    return min(wider, key=len, default="")


def _source(quote: Quote) -> dict[str, Any]:
    return {"file": quote.file, "line": quote.line} | (
        {"fields": quote.fields} if quote.fields else {}
    )


class EvidenceReader:
    """Reads a model's counts and sentences."""

    def __init__(self, saved: SavedModel) -> None:
        self.record, self.files, self.entries = saved.record, saved.files, saved.record.patterns
        size = self.record.counted_rows
        rows = self.files.indices("rows", (self.record.vocabulary,), 0, size)
        texts = list(dict.fromkeys(entry.pattern for entry in self.entries))
        self._counts = (
            PairCounts(self.files, texts, size, rows) if self.files.has("pairs") else None
        )
        self._quoter = Quoter(self.files) if saved.has_text else None

    @property
    def note(self) -> str:
        lacking = "sentences" if self._counts is not None else "counts or sentences"
        return "" if self._quoter else f"There are no {lacking} to show: the model {NO_TEXT}"

    def quote(self, position: int) -> Quote:
        assert self._quoter  # Without the text, instances have no places.
        return self._quoter.quote(position)

    def instances(self, pairs: Array) -> list[list[Instances]]:
        """Return the instances of each pair of rows. `pairs` has the shape (n, 2)."""
        found: list[list[Instances]] = [[] for _ in pairs]
        if self._counts is None:
            return found
        texts, shape = self._counts.patterns, (len(self._counts), 2)
        run = self.files.load("pairs")
        places = self.files.array("places", (np.int64,), shape) if self._quoter else run[:, :0]
        for is_reverse, (x, y) in ((False, pairs.T), (True, pairs.T[::-1])):
            starts, stops = self._counts.between(x, y)
            for at in np.flatnonzero(stops > starts):
                for row in range(starts[at], stops[at]):
                    key, count = run[row].tolist()
                    if (pattern := key % (1 << PATTERN_BITS)) >= len(texts):
                        raise DamagedError(self.files.file("pairs"), "it names no such pattern")
                    found[at].append(
                        Instances(texts[pattern], is_reverse, count, places[row].tolist())
                    )
        return found

    def evidence(self, rows: Array, examples: int) -> list[tuple[bool, PatternEvidence]]:
        """Return what each pattern says of two rows, and whether the recipe used the pattern."""
        found, (seen,) = [], self.instances(rows[None])
        for text in dict.fromkeys(one.pattern for one in seen):
            orders = [one for one in seen if one.pattern == text]
            entry = max((e for e in self.entries if e.pattern == text), key=lambda e: e.used)
            # Each order's first example comes before either one's last.
            places = [
                place for ends in zip(*(o.places for o in orders), strict=True) for place in ends
            ]
            quotes = list({q.text: q for q in map(self.quote, places[::-1])}.values())
            quotes = sorted(quotes, key=lambda quote: len(quote.text))[:examples]
            total = sum(one.count for one in orders)
            reverse = sum(one.count for one in orders if one.is_reverse)
            shown = [quote.text for quote in quotes], list(map(_source, quotes))
            evidence = PatternEvidence(text, entry.role, total, total - reverse, reverse, *shown)
            found.append((entry.used, evidence))
        for at, (is_used, evidence) in enumerate(found):
            others = (other.pattern for used, other in found if used == is_used)
            found[at] = is_used, replace(evidence, within=wider_pattern(evidence.pattern, others))
        return sorted(found, key=lambda item: -item[1].count)

    def _neutral_pair(self, model: Model, rows: Array) -> Array:
        if space := unmixed(model.space):
            return space.rows(rows)
        if self.record.neutral_is_finished:
            return load_numbers(self.files, "neutral", (len(model.words), None), rows)
        base = load_matrix(self.files, "neutral", len(model.words))
        runner, settings = Runner.create(), self.record.settings
        weight = self.record.neighbour_weight
        smoother = Smooth(neighbours=settings["neighbours"], alpha=weight, unit_mean=False)
        if not settings["dim"]:
            near = as_graph(smoother.nearest(base, rows, runner)[0], weight, base.shape[0])
            return as_dense(base[rows] + near @ base)
        with single_threaded_blas():
            return project(smoother.smoothed(space_of(base), runner), settings["dim"], runner).rows(
                rows
            )

    def similarity_without_beta(self, model: Model, rows: Array) -> float | None:
        """Return the cosine at beta = 0, after the same smoothing and projection as the model's."""
        if not (unmixed(model.space) or has_matrix(self.files, "neutral")):
            return None
        first, second = unit_rows(self._neutral_pair(model, rows))
        return float(np.clip(first @ second, -1, 1))


def _shared_neighbours(model: Model, pair: Array, rows: Array) -> list[dict[str, str | float]]:
    products = model.space.common_ground(pair)
    products[rows] = 0
    best = [row for row in best_first(products, SHARED_NEIGHBOURS) if products[row] > 0]
    return [{"word": model.words[row], "score": float(products[row])} for row in best]


def explain_inferred(scorer: Model, inferrer: "Inferrer", pair: tuple[str, str]) -> Explanation:
    """Return what is known of a pair with an inferred word, for which no pattern was counted."""
    model, vectors = inferrer.model, scorer.vectors(pair)
    beta = model.require_saved("Explaining a score").record.settings["beta"]
    similarity = float(np.clip(vectors[0] @ vectors[1], -1, 1))
    inferences = [inferrer.account(w) for w in dict.fromkeys(pair) if not model.has(w)]
    first, second = (model.words[model.lookup.row(w)] if model.has(w) else w for w in pair)
    return Explanation(
        (first, second),
        similarity,
        0,
        [],
        [],
        _shared_neighbours(model, vectors, model.known_rows(pair)),
        beta,
        similarity,
        inferred=[one.word for one in inferences],
        inferred_from={one.word: one.known for one in inferences},
        basis=", ".join(dict.fromkeys(one.basis for one in inferences)),
        weak=any(one.weak for one in inferences),
        inferences=inferences,
    )


def explain(model: Model, first: str, second: str, examples: int) -> Explanation:
    evidence_reader = EvidenceReader(model.require_saved("Explaining a score"))
    rows = model.rows([first, second])
    found = evidence_reader.evidence(rows, examples)
    used = [evidence for is_used, evidence in found if is_used]
    similarity = float(np.clip(model.cosines([(first, second)])[0], -1, 1))
    beta = evidence_reader.record.settings["beta"]
    counts_nested = evidence_reader.record.counts_nested_patterns
    return Explanation(
        (model.words[rows[0]], model.words[rows[1]]),
        similarity,
        sum(evidence.count for evidence in used if counts_nested or not evidence.within),
        used,
        [evidence for is_used, evidence in found if not is_used],
        _shared_neighbours(model, model.space.rows(rows), rows),
        beta,
        evidence_reader.similarity_without_beta(model, rows) if beta else similarity,
        note=evidence_reader.note,
        verdict=verdict_on(model, first, second),
    )
