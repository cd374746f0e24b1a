"""The evidence behind a similarity, from a model's folder alone."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from spembed.arrays import Array, best_first, unit_rows
from spembed.compute.runner import Runner
from spembed.compute.runs import COUNT, FIRST, KEY, LAST
from spembed.corpus.quotes import Quoter
from spembed.counting.matcher import split_keys
from spembed.counting.pairs import PairCounts
from spembed.embedding.combining import combine, pattern_rows
from spembed.embedding.evidence import Evidence
from spembed.embedding.smoothing import find_neighbours, smoothed_rows
from spembed.embedding.spaces import DenseSpace
from spembed.files.storage import DamagedError
from spembed.patterns import Pattern
from spembed.vectors.folder import SavedModel

if TYPE_CHECKING:
    from spembed.vectors.model import Vectors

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


class Witness:
    """Reads a model's counts and sentences."""

    def __init__(self, saved: SavedModel) -> None:
        self.saved = saved
        self.entries = saved.record["patterns"]
        size = saved.record["counted_rows"]
        rows = saved.indices("rows", (saved.record["vocabulary"],), 0, size)
        saved.array("pairs", (np.int64,), (None, 4))
        texts = list(dict.fromkeys(entry["pattern"] for entry in self.entries))
        self.counts = PairCounts(saved.folder, texts, size, rows)
        self.quoter = Quoter(saved.folder)

    def instances(self, first: int, second: int) -> dict[str, tuple[int, int, list[int]]]:
        """By pattern: the counts in each order, and the positions of examples."""
        found: dict[str, tuple[int, int, list[int]]] = {}
        for is_reverse, pair in enumerate([(first, second), (second, first)]):
            run = self.counts.between(*pair)
            for index, row in zip(split_keys(run[:, KEY])[2].tolist(), run.tolist(), strict=True):
                if index >= len(self.counts.patterns):
                    raise DamagedError(self.saved.folder.file("pairs"), "it names no such pattern")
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
            entries = [entry for entry in self.entries if entry["pattern"] == text]
            entry = max(entries, key=lambda entry: entry["used"])
            quotes = list({q.text: q for q in map(self.quoter.quote, places[::-1])}.values())
            quotes = sorted(quotes, key=lambda quote: len(quote.text))[:examples]
            sources: list[dict[str, str | int]] = [{"file": q.file, "line": q.line} for q in quotes]
            counts = forward + reverse, forward, reverse
            texts = [quote.text for quote in quotes]
            found.append(
                (entry["used"], PatternEvidence(text, entry["role"], *counts, texts, sources))
            )
        return sorted(found, key=lambda item: -item[1].count)

    def similarity_without_beta(self, words: list[str], rows: Array) -> float:
        """The cosine at beta = 0, before any projection to --dim."""
        saved, settings = self.saved, self.saved.settings
        if saved.folder.has("neutral"):
            neutral = saved.array("neutral", (np.float16,), (len(words), None))
            pair = neutral[rows].astype(np.float32)
        else:
            patterns = [Pattern(tuple(e["pattern"].split(" ")), e["role"]) for e in self.entries]
            evidence = Evidence(self.counts, patterns, words)
            try:
                base = combine(pattern_rows(evidence), evidence, replace(settings, beta=0.0))
            except (IndexError, ValueError) as error:
                raise DamagedError(saved.folder.file("pairs"), error) from error
            near = find_neighbours(base, rows, settings.neighbours, Runner())
            smoothed = smoothed_rows(base, rows, near, saved.record["neighbour_weight"])
            pair = sparse.csr_array(smoothed).toarray()
        first, second = unit_rows(pair)
        return float(np.clip(first @ second, -1, 1))


def _shared_neighbours(vectors: "Vectors", rows: Array) -> list[dict[str, str | float]]:
    pair = vectors._space.rows(rows)
    if isinstance(vectors._space, DenseSpace):
        pair = np.maximum(vectors._space.scores(pair), 0)
    # A sparse row's coordinates are words, so these products are the very terms of the cosine.
    products = (pair[0] * pair[1])[: len(vectors)]
    products[rows] = 0
    best = [row for row in best_first(products, SHARED_NEIGHBOURS) if products[row] > 0]
    return [{"word": vectors.index_to_key[row], "score": float(products[row])} for row in best]


def explain(vectors: "Vectors", first: str, second: str, examples: int) -> Explanation:
    witness = Witness(vectors._evidence("Explaining a score"))
    rows = vectors._rows([first, second])
    found = witness.evidence(int(rows[0]), int(rows[1]), examples)
    used = [evidence for is_used, evidence in found if is_used]
    similarity, beta = vectors.similarity(first, second), witness.saved.settings.beta
    return Explanation(
        (vectors.index_to_key[rows[0]], vectors.index_to_key[rows[1]]),
        similarity,
        sum(evidence.count for evidence in used),
        used,
        [evidence for is_used, evidence in found if not is_used],
        _shared_neighbours(vectors, rows),
        beta,
        witness.similarity_without_beta(vectors.index_to_key, rows) if beta else similarity,
    )
