"""The evidence behind a similarity, from a model's folder alone."""

from dataclasses import dataclass, field

import numpy as np

from spembed.arrays import Array, best_first, unit_rows
from spembed.compute.runner import Runner, single_threaded_blas
from spembed.compute.runs import COUNT, FIRST, KEY, LAST
from spembed.corpus.quotes import Quoter
from spembed.counting.evidence import Evidence
from spembed.counting.matcher import split_keys
from spembed.counting.pairs import PairCounts
from spembed.errors import SpembedError
from spembed.files.storage import DamagedError
from spembed.linalg.saving import has_matrix, load_matrix
from spembed.linalg.smoothing import smoothed_rows
from spembed.linalg.spaces import Matrix, as_dense, space_of, unmixed
from spembed.linalg.svd import project
from spembed.model.folder import SavedModel
from spembed.model.scorers import Model
from spembed.patterns import Pattern
from spembed.steps.finishing import Smooth

SHARED_NEIGHBOURS = 10


@dataclass(frozen=True)
class PatternEvidence:
    """`forward` has the first word as X. `sources` gives each example's file and line."""

    pattern: str
    role: str
    count: int
    forward: int
    reverse: int
    examples: list[str]
    sources: list[dict[str, str | int]]


@dataclass(frozen=True)
class Explanation:
    """`count` sums `patterns`. `other_patterns` serve only `antonyms` in this recipe."""

    words: tuple[str, str]
    similarity: float
    count: int
    patterns: list[PatternEvidence]
    other_patterns: list[PatternEvidence]
    shared_neighbours: list[dict[str, str | float]]
    beta: float
    similarity_without_beta: float
    # The words that had no vector, and for each the known words that its spelling drew on.
    inferred: list[str] = field(default_factory=list)
    inferred_from: dict[str, list[str]] = field(default_factory=dict)


class Witness:
    """Reads a model's counts and sentences."""

    def __init__(self, saved: SavedModel) -> None:
        if not saved.has_text:
            raise SpembedError(
                "This model was saved without its text, so it has no counts or sentences to show. "
                "Use the model in the workspace that built it."
            )
        self.record, self.files, self.entries = saved.record, saved.files, saved.record.patterns
        size = self.record.counted_rows
        rows = self.files.indices("rows", (self.record.vocabulary,), 0, size)
        self.files.array("pairs", (np.int64,), (None, 4))
        texts = list(dict.fromkeys(entry.pattern for entry in self.entries))
        self.counts = PairCounts(self.files, texts, size, rows)
        self.quoter = Quoter(self.files)

    def instances(self, first: int, second: int) -> dict[str, tuple[int, int, list[int]]]:
        """By pattern: the counts in each order, and the positions of examples."""
        found: dict[str, tuple[int, int, list[int]]] = {}
        for is_reverse, pair in enumerate([(first, second), (second, first)]):
            run = self.counts.between(*pair)
            for index, row in zip(split_keys(run[:, KEY])[2].tolist(), run.tolist(), strict=True):
                if index >= len(self.counts.patterns):
                    raise DamagedError(self.files.file("pairs"), "it names no such pattern")
                forward, reverse, places = found.get(self.counts.patterns[index], (0, 0, []))
                forward, reverse = (forward, row[COUNT]) if is_reverse else (row[COUNT], reverse)
                # Each order's first example comes before either one's last.
                places = [*places[:1], row[FIRST], *places[1:], row[LAST]]
                found[self.counts.patterns[index]] = forward, reverse, list(dict.fromkeys(places))
        return found

    def evidence(
        self, first: int, second: int, examples: int
    ) -> list[tuple[bool, PatternEvidence]]:
        found = []
        for text, (forward, reverse, places) in self.instances(first, second).items():
            entries = [entry for entry in self.entries if entry.pattern == text]
            entry = max(entries, key=lambda entry: entry.used)
            quotes = list({q.text: q for q in map(self.quoter.quote, places[::-1])}.values())
            quotes = sorted(quotes, key=lambda quote: len(quote.text))[:examples]
            sources: list[dict[str, str | int]] = [{"file": q.file, "line": q.line} for q in quotes]
            counts = forward + reverse, forward, reverse
            texts = [quote.text for quote in quotes]
            found.append((entry.used, PatternEvidence(text, entry.role, *counts, texts, sources)))
        return sorted(found, key=lambda item: -item[1].count)

    def _neutral_rows(self, words: list[str]) -> Matrix:
        if has_matrix(self.files, "neutral"):
            return load_matrix(self.files, "neutral", len(words))
        from spembed.blocks.pattern import symmetric_ppmi
        from spembed.recipes import format_1_steps
        from spembed.steps.step import Ground

        self.files.require("neutral", self.record.format == 1)
        patterns = [Pattern(tuple(entry.pattern.split(" ")), entry.role) for entry in self.entries]
        evidence = Evidence(self.counts, patterns, words)
        try:
            ground = Ground(evidence, symmetric_ppmi(evidence), Runner())
            space = space_of(ground.neutral)
            for step in format_1_steps(self.record.settings):
                space = step.apply(space, ground)
        except (IndexError, ValueError) as error:
            raise DamagedError(self.files.file("pairs"), error) from error
        return space.base

    def _neutral_pair(self, model: Model, rows: Array) -> Array:
        if space := unmixed(model.space):
            return space.rows(rows)
        base, runner, settings = (
            self._neutral_rows(model.words),
            Runner.create(),
            self.record.settings,
        )
        if settings["dim"] and self.record.format > 1:  # These were saved as projected.
            return base[rows]
        weight = self.record.neighbour_weight
        smoother = Smooth(neighbours=settings["neighbours"], alpha=weight, unit_mean=False)
        if not settings["dim"]:
            return as_dense(
                smoothed_rows(base, rows, smoother.nearest(base, rows, runner)[0], weight)
            )
        with single_threaded_blas():
            return project(smoother.smoothed(space_of(base), runner), settings["dim"], runner).rows(
                rows
            )

    def similarity_without_beta(self, model: Model, rows: Array) -> float:
        """The cosine at beta = 0, after the same smoothing and projection as the model's."""
        first, second = unit_rows(self._neutral_pair(model, rows))
        return float(np.clip(first @ second, -1, 1))


def _shared_neighbours(model: Model, pair: Array, rows: Array) -> list[dict[str, str | float]]:
    products = model.space.common_ground(pair)
    products[rows] = 0
    best = [row for row in best_first(products, SHARED_NEIGHBOURS) if products[row] > 0]
    return [{"word": model.words[row], "score": float(products[row])} for row in best]


def _explain_inferred(model: Model, pair: tuple[str, str], beta: float) -> Explanation:
    """No pattern was counted for an inferred word, so beta's share cannot be told apart."""
    from spembed.inference.inferring import Inferring, clues_of

    vectors = Inferring(model, pair).vectors(pair)
    similarity, kin = float(np.clip(vectors[0] @ vectors[1], -1, 1)), {}
    for word in (word for word in pair if not model.has(word)):
        weights = clues_of(model).kin([model.lookup.fold(word)]).toarray()[0]
        kin[word] = [other for other, _ in model.best(weights, 5)]
    first, second = (word if word in kin else model.words[model.lookup.row(word)] for word in pair)
    shared = _shared_neighbours(model, vectors, model.known_rows(pair))
    return Explanation(
        (first, second), similarity, 0, [], [], shared, beta, similarity, list(kin), kin
    )


def explain(
    model: Model, first: str, second: str, examples: int, *, infer: bool = False
) -> Explanation:
    witness = Witness(model.evidence("Explaining a score"))
    if infer and not (model.has(first) and model.has(second)):
        return _explain_inferred(model, (first, second), witness.record.settings["beta"])
    rows = model.rows([first, second])
    found = witness.evidence(int(rows[0]), int(rows[1]), examples)
    used = [evidence for is_used, evidence in found if is_used]
    similarity = float(np.clip(model.cosines([(first, second)])[0], -1, 1))
    beta = witness.record.settings["beta"]
    return Explanation(
        (model.words[rows[0]], model.words[rows[1]]),
        similarity,
        sum(evidence.count for evidence in used),
        used,
        [evidence for is_used, evidence in found if not is_used],
        _shared_neighbours(model, model.space.rows(rows), rows),
        beta,
        witness.similarity_without_beta(model, rows) if beta else similarity,
    )
