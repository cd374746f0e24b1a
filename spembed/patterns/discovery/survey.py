"""What the table of patterns shows: each one's count, symmetry and an example."""

from collections.abc import Sequence

import numpy as np

from spembed.arrays import Array
from spembed.numeric.runs import COUNT, KEY
from spembed.patterns.discovery.candidates import WILDCARD_FREQUENCY, WILDCARD_WORDS
from spembed.patterns.files import CLAUSE_END, Pattern, PatternSummary
from spembed.patterns.matcher import ROW_BITS, Matcher, split_keys
from spembed.patterns.pairs import count_pairs
from spembed.runner import Runner
from spembed.text.multiword import Text


def survey(
    patterns: Sequence[Pattern], symmetry: dict[Pattern, float], text: Text, runner: Runner
) -> list[PatternSummary]:
    """Return the patterns that occur, commonest first. Any `symmetry` not given is measured."""
    vocabulary = text.vocabulary
    ids = vocabulary.word_ids
    row_of = np.full(len(text.counts), -1, np.int32)
    row_of[ids] = np.minimum(np.arange(len(ids)), (1 << ROW_BITS) - 1)
    stop_words = np.count_nonzero(text.counts[ids] >= WILDCARD_FREQUENCY * vocabulary.totals[0])

    def condense(run: Array) -> tuple[Array, Array]:
        x, y, index = split_keys(run[:, KEY])
        common = (np.minimum(x, y) >= stop_words) & (np.maximum(x, y) < WILDCARD_WORDS)
        common[np.unique(index, return_index=True)[1]] = True  # So that each has an example.
        table = np.column_stack([x[common], y[common], index[common], run[common, COUNT]])
        return np.bincount(index, run[:, COUNT], len(patterns)), table

    matcher = Matcher.compile([pattern.tokens for pattern in patterns], text, row_of)
    totals, tables = zip(*count_pairs(matcher, runner, condense, placed=False), strict=True)
    table = np.concatenate(tables)
    summaries = []
    for index, (pattern, total) in enumerate(zip(patterns, np.sum(totals, axis=0), strict=True)):
        if total:
            x, y, _, counts = table[table[:, 2] == index].T
            best = _most_typical(x, y, counts * (np.minimum(x, y) >= stop_words))
            filled = dict(zip("XY", vocabulary.names(ids[[x[best], y[best]]]), strict=True))
            example = " ".join(
                (filled | {CLAUSE_END: "."}).get(token, token) for token in pattern.tokens
            )
            share = symmetry[pattern] if pattern in symmetry else _symmetry(x, y, counts)
            summaries.append(PatternSummary(pattern.text, pattern.role, share, int(total), example))
    return sorted(summaries, key=lambda summary: -summary.count)


def _most_typical(x: Array, y: Array, counts: Array) -> int:
    """Return the pair that is commonest in its rarer order.

    One that is only repeated has one order.
    """
    _, pairs, orders = np.unique(
        np.minimum(x, y) << 32 | np.maximum(x, y), return_inverse=True, return_counts=True
    )
    rarer = np.minimum(counts, np.bincount(pairs, counts)[pairs] - counts) * (orders[pairs] > 1)
    return int(np.lexsort((np.maximum(x, y), -np.minimum(counts, 2), -rarer))[0])


def _symmetry(x: Array, y: Array, counts: Array) -> float:
    pairs = np.unique(np.minimum(x, y) << 32 | np.maximum(x, y), return_inverse=True)[1]
    seen_twice = np.count_nonzero(np.bincount(pairs, counts) >= 2)
    return int(np.count_nonzero(np.bincount(pairs) == 2)) / max(int(seen_twice), 1)
