"""Discover the patterns of contrast and the negating prefixes, in any language.

Opposites recur in symmetric patterns, in both orders, as each other's one partner. The frames that
such pairs stand in are candidates, and those that hold them unusually often mark contrast. Their
pairs then seed the next round.
"""

from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from scipy import sparse

from spembed.arrays import Array
from spembed.numeric.runs import COUNT, KEY
from spembed.patterns.files import CLAUSE_END, CLAUSE_MARKS, CONTRAST, LIST, Pattern, PatternFile
from spembed.patterns.matcher import Matcher, split_keys
from spembed.patterns.pairs import count_pairs
from spembed.runner import Runner
from spembed.text.multiword import Text
from spembed.text.vocabulary import BOUNDARY, NAME_SHARE

Frame: TypeAlias = tuple[str, ...]

FRAME_TYPES, WILDCARD_TYPES, STOP_FREQUENCY = 400, 30_000, 0.002
ROUNDS, SEEDS, FRAMES, MOST_PATTERNS = 2, 400, 200, 25
# A pattern needs this many different seeds, and to hold seeds this much more often than `and`.
LEAST_SEEDS, LEAST_ENRICHMENT, DOUBT = 5, 1.25, 1.5
# A frame's first word belongs to it if this share of that word's uses are there.
LEAST_TIE = 0.015
LONGEST_PREFIX, SHORTEST_STEM, LEAST_PREFIXED, PREFIX_SHARE = 4, 4, 4, 0.15


class _Search:
    def __init__(self, text: Text, runner: Runner) -> None:
        vocabulary = text.vocabulary
        self.text = text
        ids = vocabulary.word_ids[:WILDCARD_TYPES]
        ids = ids[text.counts[ids] < STOP_FREQUENCY * vocabulary.totals[0]]
        self.row_of = np.full(len(text.counts), -1, np.int32)
        self.row_of[ids] = np.arange(len(ids))
        self.words, self.runner = vocabulary.names(ids), runner
        self.is_plain = vocabulary.capitalised[ids] <= NAME_SHARE
        self.is_plain |= self.is_plain[:1000].mean() < 0.7  # Capitals then mark no names.
        self.frame_words = vocabulary.names(np.arange(min(FRAME_TYPES, len(text.counts))))
        self.marks = vocabulary.find(CLAUSE_MARKS)

    def count(self, patterns: Sequence[Frame]) -> list[sparse.csr_array]:
        """Return each pattern's instances, by X and Y."""
        matcher = Matcher.compile(patterns, self.text, self.row_of)
        run = np.concatenate(list(count_pairs(matcher, self.runner, np.asarray, placed=False)))
        (x, y, index), shape = split_keys(run[:, KEY]), (len(self.words),) * 2
        order = np.argsort(index, kind="stable")
        parts = np.split(order, np.searchsorted(index[order], np.arange(1, len(patterns))))
        return [sparse.csr_array((run[at, COUNT], (x[at], y[at])), shape, float) for at in parts]

    def seeds(self, ordered: sparse.csr_array, listed: sparse.csr_array) -> Array:
        """Return each word's one partner, or -1.

        Two of a kind have others too, and come in lists.
        """
        both = (ordered + ordered.T).tocoo()
        (x, y), totals = both.coords, both.sum(axis=1)
        partners = np.full(len(self.words) + 1, -1)
        if both.nnz:
            reverse = np.minimum(ordered[x, y], ordered[y, x])
            scores = (both.data - 1) / np.sqrt((totals[x] + 3) * (totals[y] + 3))
            scores *= (
                both.data / (both.data + 2 * (listed + listed.T)[x, y]) * (1 + 2 * (reverse > 0))
            )
            scores *= self.is_plain[x] & self.is_plain[y] & (x < y)
            for at in np.argsort(-scores, kind="stable")[: min(SEEDS, np.count_nonzero(scores))]:
                if partners[x[at]] < 0 and partners[y[at]] < 0:
                    partners[x[at]], partners[y[at]] = y[at], x[at]
        return partners

    def _sightings(self, partners: Array, shard: int) -> list[tuple[int, ...]]:
        """Return the seed, whether a clause ends after it, the token before it, and those within
        it.
        """
        span = self.text.stream.read(shard)
        found: list[tuple[int, ...]] = []
        tokens, rows = span.tokens, self.row_of[span.tokens]
        firsts = span.start + np.flatnonzero(partners[rows[span.start : span.stop]] >= 0)
        for gap in (2, 3, 4):
            at = firsts[partners[rows[firsts]] == rows[firsts + gap]]
            within = tokens[at[:, None] + np.arange(1, gap)]
            ends = np.isin(tokens[at + gap + 1], self.marks)
            table = np.column_stack(
                [np.minimum(rows[at], rows[at + gap]), ends, tokens[at - 1], within]
            )
            usable = ((within != BOUNDARY) & (within < len(self.frame_words))).all(axis=1)
            found += map(tuple, np.unique(table[usable], axis=0).tolist())
        return found

    def frames(self, partners: Array) -> list[Frame]:
        """Return the token sequences in which the most seed pairs stand."""
        shards = self.runner.map(lambda s: self._sightings(partners, s), self.text.stream.shards)
        names, seen = self.frame_words, set()
        for seed, ends, before, *within in {sighting for found in shards for sighting in found}:
            core = ("X", *(names[token].lower() for token in within), "Y")
            if any(map(str.isalpha, core[1:-1])):
                seen |= {(core, seed), ((*core, CLAUSE_END) if ends else core, seed)}
            if before < len(names) and names[before].isalpha():
                seen.add(((names[before].lower(), *core), seed))
        seeds = Counter(frame for frame, _ in sorted(seen))
        return [frame for frame, count in seeds.most_common(FRAMES) if count >= LEAST_SEEDS]

    def is_construction(self, frame: Frame, instances: float) -> bool:
        """Return whether its first word belongs to it, as in `both X and Y` or `in X and in Y`."""
        if frame[0] == "X" or frame[0] in frame[1:]:
            return True
        uses = self.text.counts[self.text.vocabulary.find_any_case(frame[:1]).max()]
        return instances >= LEAST_TIE * uses

    def prefixes(self, pairs: sparse.csr_array) -> list[str]:
        rows = {word: row for row, word in enumerate(self.words)}
        cuts = [
            (row, rows[word[size:]], word[:size])
            for word, row in rows.items()
            for size in range(1, LONGEST_PREFIX + 1)
            if len(word) - size >= SHORTEST_STEM and word[size:] in rows
        ]
        joined = set(zip(*(pairs + pairs.T).tocoo().coords, strict=True))
        seen = Counter(prefix for x, y, prefix in cuts if (x, y) in joined)
        least = max(LEAST_PREFIXED, PREFIX_SHARE * max(seen.values(), default=0))
        return [prefix for prefix, count in seen.most_common() if count >= least]


def _seed_weights(ordered: sparse.csr_array, partners: Array) -> tuple[float, float]:
    """Return the weight of the seeds and of all pairs.

    Roots keep one idiom from carrying a frame.
    """
    pairs = ordered.tocoo()
    weights = np.sqrt(pairs.data)
    return weights[partners[pairs.row] == pairs.col].sum(), weights.sum()


def _core(frame: Frame) -> Frame:
    return frame[frame.index("X") : frame.index("Y") + 1]


def _chosen(weights: dict[Frame, tuple[float, float]], plain: Frame) -> list[Frame]:
    """Return the purest frames. One that extends another must be much purer than that, too."""
    shares = {frame: seeds / max(total, 1) for frame, (seeds, total) in weights.items()}
    found = {}
    for frame, (seeds, total) in weights.items():
        usual = max(shares[plain], shares.get(_core(frame), 0) * (_core(frame) != frame))
        # Small frames look pure by chance, and the seeds were picked from them.
        sure = (seeds - DOUBT * seeds**0.5) / max(total, 1)
        if sure >= LEAST_ENRICHMENT * usual:
            found[frame] = sure
    return sorted(found, key=found.__getitem__, reverse=True)


def discover_contrast(symmetric: Sequence[Pattern], text: Text, runner: Runner) -> PatternFile:
    """Return the text's contrast and list patterns, and its negating prefixes.

    `symmetric` is commonest first, so its first of three tokens has the plain conjunction.
    """
    plain = next((p.tokens for p in symmetric if len(p.tokens) == 3), symmetric[0].tokens)
    lists = [("X", ",", "Y", ","), ("X", ",", "Y", plain[1])]
    search = _Search(text, runner)
    if not search.words:
        return PatternFile(())
    base, *others = search.count(
        [plain, *lists, *(p.tokens for p in symmetric if p.tokens != plain)]
    )
    listed, evidence = others[0] + others[1], sum(others[2:], base)
    joined, chosen, known = evidence, [], {pattern.tokens for pattern in symmetric}
    for _ in range(ROUNDS):
        partners = search.seeds(evidence, listed)
        frames = [frame for frame in search.frames(partners) if frame != plain]
        if not frames:
            break
        counted = dict(zip(frames, search.count(frames), strict=True))
        weights = {
            f: _seed_weights(ordered, partners) for f, ordered in (counted | {plain: base}).items()
        }
        chosen = [
            frame
            for frame in _chosen(weights, plain)
            if frame != (*plain, CLAUSE_END)
            and (_core(frame) not in known or search.is_construction(frame, counted[frame].sum()))
        ][:MOST_PATTERNS]
        evidence = sum((3 * counted[frame] for frame in chosen), joined)
    patterns = [
        *(Pattern(frame, CONTRAST) for frame in chosen),
        *(Pattern(frame, LIST) for frame in lists),
    ]
    directives = {"negating-prefixes": " ".join(search.prefixes(evidence)), "conjunction": plain[1]}
    return PatternFile(
        tuple(patterns), {name: value for name, value in directives.items() if value}
    )
