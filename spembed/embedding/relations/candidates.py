"""The pairs that may stand in a relation, and the numbers that the rankers judge them by.

No feature names a word or a language. Where a pair's two words each have a value, the features
are the lesser and the greater, so a pair is judged the same in both orders.
"""

from dataclasses import dataclass, field

import numpy as np
from rapidfuzz import distance, process
from scipy import sparse, special

from spembed.arrays import Array, inverse
from spembed.components import Component
from spembed.counting.distances import BANDS, count_by_distance
from spembed.counting.stages import CountStages
from spembed.embedding.relations.negation import PLAIN, affixed_pairs, compounded_pairs, families_of
from spembed.embedding.rows import Rows
from spembed.numeric.nearest import nearest_to_each, pair_cosines
from spembed.numeric.ranker import MISSING, shipped_ranker
from spembed.numeric.spaces import space_of, unit
from spembed.patterns.files import ANTONYM, CONTRAST, LIST, SYMMETRIC
from spembed.runner import Runner

BLOCKS = ("pattern", "window", "topic", "dependency", "prior")
# The features that the steps read. The others are for the rankers alone.
STEP_FEATURES = ("contrast_score", "list", "symmetric")


@dataclass(frozen=True)
class NliLogits:
    """A judge's log odds of entailment and contradiction, each (2 orders, pairs), or NaN.

    Unless a pair was `read_twice`, the second order repeats the first. `confirmed` scores the
    synonyms that passed a further reading. `rows` has the judge's own vector for each word.
    """

    entails: Array
    contradicts: Array
    read_twice: Array
    confirmed: Array
    rows: Array

    def probabilities(self, name: str, above: float = 0) -> Array:
        """Return how far each pair's mean log odds are above a level, from 0 to 1."""
        return np.nan_to_num(special.expit(getattr(self, name).mean(axis=0) - above))


@dataclass(frozen=True)
class Candidates:
    """The pairs of words that the rankers judge, and their features.

    `pairs` is (2, n), with the rarer word first and in order. `nearest` lists the neighbours of
    each of the commonest words, nearest first.
    """

    pairs: Array
    words: int
    nearest: Array
    features: dict[str, Array] = field(default_factory=dict)
    # For each relation, the probability that WordNet would list each pair in it.
    ranked: dict[str, Array] = field(default_factory=dict)
    # What a judge said of some of the pairs.
    nli_logits: NliLogits | None = None

    def probabilities(self, relation: str, runner: Runner) -> Array:
        if relation not in self.ranked:
            ranker = shipped_ranker(__package__, relation)
            self.ranked[relation] = ranker.probabilities(self.features, runner)
        return self.ranked[relation]

    def forget_ranker_features(self) -> None:
        for name in self.features.keys() - STEP_FEATURES:
            del self.features[name]

    def table(self, values: Array, least: float = 0) -> sparse.csr_array:
        """Return a symmetric matrix of the pairs whose value is above the least."""
        kept = values > least
        lower = sparse.csr_array((values[kept], tuple(self.pairs[:, kept])), (self.words,) * 2)
        return (lower + lower.T).tocsr().astype(np.float32)

    def at(self, matrix: sparse.csr_array, *, reverse: bool = False) -> Array:
        x, y = self.pairs[::-1] if reverse else self.pairs
        return matrix[x, y].astype(np.float32) if len(x) else np.empty(0, np.float32)

    def add(self, name: str, values: Array) -> None:
        """Add a feature: one value for each pair, or a row of them for each of its words."""
        if values.ndim == 1:
            self.features[name] = values.astype(np.float32)
        else:
            self.add(f"{name}_least", np.minimum(*values))
            self.add(f"{name}_most", np.maximum(*values))

    def totals(self, values: Array) -> Array:
        return np.bincount(self.pairs.ravel(), np.tile(values, 2), self.words)[self.pairs]

    def highest(self, values: Array) -> Array:
        highest = np.zeros(self.words, np.float32)
        np.maximum.at(highest, self.pairs.ravel(), np.tile(values, 2))
        return highest[self.pairs]


class CandidateSearch(Component):
    """The candidates are the contrasted pairs, and the commonest words with their nearest."""

    name = "search"
    nearest: int = 20
    commonest: int = 20_000
    axes: int = 240
    sampled_uses: int = 1000
    # What a negating prefix adds to a pair's contrast score.
    prefix_weight: float = 3.0

    def find(self, rows: Rows, counts: CountStages) -> Candidates:
        pattern_counts, runner, size = (
            counts.pattern_counts,
            counts.runner,
            len(counts.pattern_counts.words),
        )
        common = space_of(rows.components(self.axes, self.commonest))
        near, (negated, (bare, framed), contrasted) = runner.both(
            lambda: nearest_to_each(common, self.nearest, runner)[0],
            lambda: (
                affixed_pairs(pattern_counts),
                compounded_pairs(counts),
                pattern_counts.matrix(ANTONYM, CONTRAST),
            ),
        )
        built = bare + framed
        word, place = np.nonzero(near >= 0)
        closeness = sparse.csr_array((1 / (1 + place), (word, near[word, place])), (size, size))
        joined = contrasted + negated + built + closeness + closeness.T
        pairs = np.array(sparse.tril(joined, -1, format="csr").tocoo().coords)
        runner.require(400 * pairs.shape[1], f"ranking {pairs.shape[1]:,} pairs")
        found = Candidates(pairs, size, near)
        found.add("negated", np.sign(found.at(negated)))
        found.add("compounded", found.at(built))
        found.add("only_compounded", (found.at(bare) > 0) & (found.at(framed + contrasted) == 0))
        found.add("plainly_negated", found.at(negated) == PLAIN)
        found.add("closeness", np.array([found.at(closeness), found.at(closeness, reverse=True)]))

        def meanwhile() -> None:
            _add_words(found, counts)
            _add_patterns(found, counts, built)
            _add_cosines(found, rows, runner)
            self._add_contrast(found, common.cosine_scale)
            _add_surroundings(found, closeness)

        met, _ = runner.both(lambda: self._by_distance(pairs, counts), meanwhile)
        self._add_distances(found, *met, counts)
        return found

    def _add_contrast(self, found: Candidates, cosine_scale: float) -> None:
        """Add the contrast score, and its `strength` from 0 to 1 between words that are alike.

        Opposites come in twos and words of a kind in lists, so lists count against a contrast.
        """
        seen = found.features
        two_sided = (seen["contrast"] + 1) / (seen["contrast"] + 1 + seen["list"])
        score = np.sqrt(seen["contrast"] * two_sided) / 2 + self.prefix_weight * seen["negated"]
        found.add("contrast_score", score)
        # A floor under the cosine lets a small text's repeated contrasts speak for themselves.
        alike = np.clip(cosine_scale * seen["cosine"], np.clip(100 / found.words, 0.01, 0.3), 1)
        found.add("strength", score * alike / (score * alike + 0.3))

    def _by_distance(self, pairs: Array, counts: CountStages) -> tuple[Array, Array]:
        words = counts.text.stream, counts.row_of_type, counts.row_counts, counts.word_hashes
        return count_by_distance(*words, pairs, self.sampled_uses, counts.runner)

    def _add_distances(
        self, found: Candidates, met: Array, room: Array, counts: CountStages
    ) -> None:
        totals = counts.row_counts
        uses, rate = np.minimum(totals[found.pairs[0]], self.sampled_uses), totals[found.pairs[1]]
        expected = room * (rate / counts.size)[:, None]
        excess, total = np.log((met + 0.5) / (expected + 0.5), dtype=np.float32), met.sum(axis=1)
        for band, reach in enumerate(BANDS):
            found.add(f"excess_{reach}", excess[:, band])
            found.add(f"near_share_{reach}", (met[:, band] + 0.1) / (total + 1))
        found.add("met", total / uses)
        close = met[:, 1] / uses.astype(np.float32)
        found.add("most_met", close * inverse(found.highest(close)))


def _add_words(found: Candidates, counts: CountStages) -> None:
    totals, words = counts.row_counts[found.pairs], np.array(counts.pattern_counts.words, object)
    found.add("count", totals)
    found.add("frequency", totals / counts.size)
    found.add("count_ratio", totals[1] / totals[0])
    found.add("name", counts.is_name[found.pairs])
    for name, measure in (("start", distance.Prefix), ("end", distance.Postfix)):
        shared = process.cpdist(*words[found.pairs], scorer=measure.normalized_similarity)
        found.add(f"shared_{name}", shared)
    lengths = np.array(list(map(len, words)))[found.pairs]
    found.add("prefixed", shared * lengths.max(axis=0) > lengths.min(axis=0) - 0.5)
    found.add("same_class", np.einsum("ij,ij->i", *counts.classes[found.pairs]))


def _add_cosines(found: Candidates, rows: Rows, runner: Runner) -> None:
    named: dict[str, Array] = {}
    if rows.joined is None:
        cosines = pair_cosines(unit(rows.matrix), found.pairs[0], found.pairs[1], runner)
    else:
        cosines, by_block = rows.joined.cosines(found.pairs, runner)
        named = dict(zip(rows.names, by_block, strict=True))
    found.add("cosine", cosines)
    found.add("of_best", cosines * inverse(found.highest(cosines)))
    usual = found.totals(cosines) * inverse(found.totals(np.ones_like(cosines)))
    found.add("above_usual", cosines - usual)
    for name in BLOCKS:
        values = named.get(name, np.full(len(cosines), MISSING, np.float32))
        found.add(f"{name}_cosine", values)
        best = (values * inverse(found.highest(values))).mean(axis=0) if name in named else values
        found.add(f"{name}_of_best", best)


def _add_patterns(found: Candidates, counts: CountStages, built: sparse.csr_array) -> None:
    pattern_counts, plain = counts.pattern_counts, f"X {counts.pattern_counts.conjunction} Y"
    kinds = {
        "contrast": pattern_counts.matrix(ANTONYM, CONTRAST) + built,
        "list": pattern_counts.matrix(LIST),
        "plain": pattern_counts.counts.matrix([plain]),
        "symmetric": pattern_counts.matrix(SYMMETRIC, without=[plain]),
    }
    for name, matrix in kinds.items():
        seen, totals = found.at(matrix), matrix.sum(axis=1)[found.pairs]
        found.add(name, seen)
        found.add(f"{name}_share", seen / (totals + 2))
        if name in ("contrast", "list"):
            found.add(f"{name}_rate", totals / counts.row_counts[found.pairs])
    seen = np.sum([found.features[name] for name in kinds], axis=0)
    for name in kinds:
        found.add(f"{name}_part", found.features[name] / (seen + 1))
    found.add("variety", found.at(pattern_counts.variety(ANTONYM, CONTRAST)))
    affixed = np.flatnonzero(found.features["negated"])
    families = families_of(found.pairs[:, affixed], pattern_counts.words)
    contrasts = (found.features["contrast"] + found.features["symmetric"])[affixed]
    found.add("family_contrast", np.zeros(len(seen)))
    found.features["family_contrast"][affixed] = np.bincount(families, contrasts)[families]


def _add_surroundings(found: Candidates, closeness: sparse.csr_array) -> None:
    """Add features of the graph around each pair.

    Members of a set have rivals, and a word near one's opposite is likely an opposite too.
    """
    strength = found.features["strength"]
    found.add("rivals", found.totals(strength) - strength)
    found.add("best_strength", found.highest(strength))
    found.add("of_strongest", strength * inverse(found.highest(strength)))
    opposed, alike = found.table(strength, 0.3), (closeness + closeness.T).tocsr()
    listed = found.table((found.features["list"] > 1).astype(np.float32))
    across = opposed @ alike
    found.add("near_opposite", np.array([found.at(across), found.at(across, reverse=True)]))
    found.add("shared_opposites", found.at(opposed @ opposed))
    found.add("listed_with_both", found.at(listed @ listed))
