"""Ways of writing one word: regional, hyphenated, joined and misspelt."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from rapidfuzz import distance

from spembed.counting.lemmas.dictionary import is_another_word
from spembed.model.model import Model
from spembed.patterns.languages import Language
from spembed.text.derivation import Morphology
from spembed.thesaurus.forms import Forms

LEAST_USES, LEAST_SPACED_USES = 2, 10
# Shorter words differ by a letter or a hyphen by chance, so they must be used clearly alike.
LONG_WORD, SHORTEST = 8, 4
SLIP_SHARE, SHORTEST_SLIP = 0.05, 7
_INNER_HYPHEN = re.compile(r"(?<=\D)-|-(?=\D)")


def _regional(words: Sequence[str], rules: Sequence[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    known, listed = set(words), "\n".join(["", *words, ""])
    for old, new in rules:
        rule = re.escape(old[1:]) + "(?=\n)" if old.startswith("-") else re.escape(old)
        for found in re.finditer(rule, listed):
            start, end = listed.rfind("\n", 0, found.start()) + 1, listed.find("\n", found.end())
            if (other := listed[start : found.start()] + new + listed[found.end() : end]) in known:
                yield listed[start:end], other


def _grouped(words: Sequence[str], keys: Sequence[str]) -> Iterator[tuple[str, str]]:
    groups = defaultdict(list)
    for word, key in zip(words, keys, strict=True):
        groups[key].append(word)
    return (pair for group in groups.values() for pair in combinations(group[:8], 2))


def _slips(
    words: Sequence[str], model: Model, text: Forms, language: str
) -> Iterator[tuple[str, str]]:
    """Yield each word with a slip for it.

    A swap or a doubled letter, in a form that is rare beside the right one. `preformed` is no slip
    for `performed`, and too rare for a vector that would show it.
    """
    long = [word for word in words if len(word) >= SHORTEST_SLIP and word.isalpha()]
    is_prefix = Morphology(words).is_prefix

    def is_built(wrong: str, right: str) -> bool:
        """Return whether a slip is a prefix and a word, as `prefusion` is beside `perfusion`."""
        same = distance.Postfix.similarity(wrong, right)
        cuts = range(max(2, len(wrong) - same), min(5, len(wrong) - SHORTEST))
        return any(model.has(wrong[cut:]) and is_prefix(wrong[:cut]) for cut in cuts)

    for right, wrong in _grouped(long, [w[0] + w[-1] + "".join(sorted(set(w))) for w in long]):
        is_rare = text.count_of(wrong) < SLIP_SHARE * text.count_of(right)
        if is_rare and distance.OSA.distance(right, wrong) == 1 and model.has(right):
            is_doubling = re.sub(r"(.)\1", r"\1", right) == re.sub(r"(.)\1", r"\1", wrong)
            looks_slipped = is_doubling or sorted(right) == sorted(wrong)
            if looks_slipped and not (
                is_built(wrong, right) or is_another_word(wrong, right, language)
            ):
                yield right, wrong


def _spaced(words: Sequence[str], text: Forms) -> Iterator[tuple[str, str]]:
    """Yield pairs such as `wild-type` or `wildtype` beside `wild type`."""
    known = set(words)
    halves = {word: word.partition("-")[::2] for word in words if word.count("-") == 1}
    halves = {
        w: pair
        for w, pair in halves.items()
        if text.numbers.keys() >= set(pair) and min(map(len, pair)) > 0
    }
    uses = text.side_by_side(list(halves.values()))[0]
    for (word, pair), count in zip(halves.items(), uses, strict=True):
        # Engines cut at hyphens anyway, so this link matters only for a common term.
        if min(count, text.count_of(word)) >= LEAST_SPACED_USES:
            yield word, " ".join(pair)
            if "".join(pair) in known and text.count_of("".join(pair)) < 50 * text.count_of(word):
                yield "".join(pair), " ".join(pair)


def _used_alike(model: Model, pairs: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Yield the pairs whose vectors are alike.

    Where a form is too rare for a vector, only its length speaks for it.
    """
    close = model.space.close_cosine
    for pair, cosine in zip(pairs, model.cosines_or_zero(pairs), strict=True):
        length = min(map(len, pair))
        is_judged = all(map(model.has, pair)) and not model.space.axes_are_words
        least = close / 4 * is_judged if length >= LONG_WORD else close * 0.6
        if length >= SHORTEST - 1 and cosine >= least:
            yield pair


def find_spellings(model: Model, text: Forms, language: Language) -> set[tuple[str, str]]:
    common = np.flatnonzero(text.counts >= LEAST_USES)
    counted = zip(
        text.counts[common].tolist(), map(text.words.__getitem__, common.tolist()), strict=True
    )
    words = [
        word
        for _, word in sorted(counted, reverse=True)
        if word.isalpha() or any(map(str.isalpha, word))
    ]
    pairs = [
        *_regional([word for word in words if len(word) >= SHORTEST], language.pairs("spellings")),
        *_grouped(words, [_INNER_HYPHEN.sub("", w) if "-" in w else w for w in words]),
        *_slips(words, model, text, language.code),
    ]
    found = set(_used_alike(model, pairs))
    spaced = [
        (word, apart)
        for word, apart in _spaced(words, text)
        if "-" in word or found & {(word, joined := apart.replace(" ", "-")), (joined, word)}
    ]
    return found.union(spaced)
