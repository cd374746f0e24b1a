"""Measure all templates of a corpus, and select the symmetric ones."""

from collections.abc import Sequence

import numpy as np

from spembed.arrays import Array
from spembed.errors import SpembedError
from spembed.patterns.discovery import candidates, symmetry
from spembed.patterns.discovery.lines import first_appearances
from spembed.patterns.discovery.symmetry import BOTH_ORDERS, HUB, INSTANCES, PAIRS, TEMPLATE
from spembed.patterns.files import ANTONYM, MAX_PATTERNS, Pattern
from spembed.runner import Runner
from spembed.text.stream import TokenStream
from spembed.text.vocabulary import Vocabulary

DEFAULT_THRESHOLD = 0.15
LEAST_PAIRS = 20
HUB_SHARE = 0.2


class NoPatternError(SpembedError):
    pass


def measure_candidates(vocabulary: Vocabulary, runner: Runner) -> tuple[Array, Array]:
    """Return a row, as `symmetry` describes it, for each template with enough pairs.

    Also the numbers of distinct lines and of all lines.
    """
    stream = TokenStream.open(vocabulary)
    new_lines = first_appearances(stream, runner)
    lines = np.array([(new[:-1].sum(), len(new) - 1) for new in new_lines]).sum(axis=0)
    count = candidates.CandidateCounter(stream, candidates.token_codes(vocabulary), new_lines)
    tally = stream.tally(count, "Tallying templates", runner)
    rows = tally.pieces(
        lambda run: symmetry.measure_templates(run, LEAST_PAIRS), group=1 << candidates.PAIR_BITS
    )
    return np.concatenate(list(rows)), lines


def _extends(longer: tuple[str, ...], selected: set[tuple[str, ...]]) -> bool:
    spans = ((a, b) for a in range(3) for b in range(a + 3, len(longer) + 1))
    return any(longer[a:b] in selected for a, b in spans if b - a < len(longer))


def select_patterns(
    measured: Array,
    lines: Array,
    vocabulary: Vocabulary,
    threshold: float,
    antonyms: Sequence[Pattern],
) -> dict[Pattern, float]:
    """Return the symmetric patterns with their symmetry, commonest first."""
    shares = measured[:, BOTH_ORDERS] / measured[:, PAIRS]
    has_hub = measured[:, HUB] >= HUB_SHARE * measured[:, BOTH_ORDERS]
    words = vocabulary.names(vocabulary.word_ids[: candidates.PATTERN_WORDS])
    passed: dict[tuple[str, ...], float] = {}
    for row in np.argsort(-measured[:, INSTANCES], kind="stable"):
        if shares[row] >= threshold and not has_hub[row]:
            tokens = candidates.template_tokens(int(measured[row, TEMPLATE]), words)
            passed.setdefault(tokens, float(shares[row]))
    if not passed:
        best = shares[~has_hub].max(initial=0)
        advice = f"lower --threshold to {np.floor(best * 100) / 100}, " if best >= 0.01 else ""
        distinct, total = lines.tolist()
        repeats = f" (repeated lines count once, and {distinct:,} of the {total:,} are distinct)"
        raise NoPatternError(
            f"No pattern passes --threshold {threshold} in these {vocabulary.totals[0]:,} words"
            f"{repeats if distinct < 0.8 * total else ''}: "
            f"a pattern needs {LEAST_PAIRS} word pairs seen twice, which takes some hundred "
            f"thousand words. Supply more text, {advice}or skip discovery with "
            "`spembed build CORPUS --patterns schwartz2015` (English) or --patterns FILE."
        )
    marked = {pattern.tokens for pattern in antonyms}
    symmetric = set(passed)
    selected = {
        Pattern(tokens, ANTONYM) if tokens in marked else Pattern(tokens): share
        for tokens, share in passed.items()
        if tokens in marked or not _extends(tokens, symmetric)
    }
    if len(selected) > MAX_PATTERNS:
        raise SpembedError(
            f"--threshold {threshold} selects {len(selected):,} patterns, and the limit is "
            f"{MAX_PATTERNS:,}. Raise it."
        )
    return selected
