"""What a lexicographer reads of a sense: its share, its words, its sentences and its groups."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from spembed.analysis.concordance import Z_95
from spembed.arrays import Array, best_first
from spembed.senses.splitters import LABELS, Split
from spembed.senses.uses import Use
from spembed.text.analysers import common_words
from spembed.text.tokens.normaliser import Tokenization
from spembed.text.tokens.tokenizer import tokenize

EXAMPLES, NEAR_TOKENS, _SHORT_SENTENCE = 3, 6, 160


@dataclass(frozen=True)
class Sense:
    """`sources` has each example's `file` and `line`. `collocates` are the words that go with it.

    `groups` has its `share` of the sampled `uses` for each `value` of a field, with an `interval`.
    """

    substitutes: list[str]
    share: float
    examples: list[str]
    sources: list[dict[str, Any]] = field(default_factory=list)
    collocates: list[str] = field(default_factory=list)
    groups: list[dict[str, Any]] = field(default_factory=list)
    name: str = ""

    @property
    def label(self) -> str:
        """The name that it was given, or else some words that describe it."""
        return self.name or ", ".join(self.substitutes[:5]) or "too few uses to describe"


@dataclass(frozen=True)
class Grouping:
    """Each sampled use's document, and the index of its value or -1."""

    values: list[str]
    codes: Array
    documents: Array


def share_interval(weights: Array, documents: Array) -> list[float]:
    """Return Wilson's 95% interval for a mean weight. Uses in one document count as fewer."""
    share, (_, owners, sizes) = (
        weights.mean(),
        np.unique(documents, return_inverse=True, return_counts=True),
    )
    variance = (np.bincount(owners, weights - share) ** 2).sum() / len(weights) ** 2
    uses = min(len(weights), share * (1 - share) / variance) if variance > 1e-12 else len(sizes)
    reach = Z_95**2 / max(uses, 1)
    half = np.sqrt(reach * share * (1 - share) + reach**2 / 4)
    return [round(float((share + reach / 2 + sign * half) / (1 + reach)), 3) for sign in (-1, 1)]


def _groups(weights: Array, grouping: Grouping) -> list[dict[str, Any]]:
    return [
        {
            "value": grouping.values[code],
            "uses": int((members := grouping.codes == code).sum()),
            "share": round(float(weights[members].mean()), 3),
            "interval": share_interval(weights[members], grouping.documents[members]),
        }
        for code in np.setdiff1d(grouping.codes, -1).tolist()
    ]


def _collocates(
    uses: Sequence[Use], weights: Array, tokenization: Tokenization, language: str
) -> list[list[str]]:
    """Return the words near a sense's uses that are seldom near the others'."""
    near = [
        {
            *tokenize(use.before, tokenization)[-NEAR_TOKENS:],
            *tokenize(use.after, tokenization)[:NEAR_TOKENS],
        }
        for use in uses
    ]
    barred = common_words(language) | {use.target.lower() for use in uses}
    seen = Counter(
        word for words in near for word in words if word.isalpha() and word not in barred
    )
    words = sorted(word for word, count in seen.items() if count > 1)
    held = np.array([[word in one for one in near] for word in words], float).reshape(
        len(words), len(uses)
    )
    inside = held @ weights
    excess = inside - held.sum(axis=1, keepdims=True) * weights.mean(axis=0) * (
        weights.shape[1] > 1
    )
    scores = (excess * inside / held.sum(axis=1, keepdims=True)).T
    return [[words[at] for at in best_first(one, LABELS) if one[at] > 0.2] for one in scores]


def describe(
    split: Split,
    uses: Sequence[Use],
    tokenization: Tokenization,
    language: str,
    grouping: Grouping | None,
) -> list[Sense]:
    senses, collocates = [], _collocates(uses, split.weights, tokenization, language)
    brevity = np.array([min(1, _SHORT_SENTENCE / len(use.sentence)) for use in uses]) ** 0.2
    for number, weights in enumerate(split.weights.T):
        ranked = np.argsort(-split.typical[:, number] * weights * brevity, kind="stable")
        quoted: dict[str, Use] = {}
        for at in (at for at in ranked if weights[at] > 0 and len(quoted) < EXAMPLES):
            quoted.setdefault(uses[at].sentence, uses[at])
        sources = [{"file": use.file, "line": use.line} for use in quoted.values()]
        labels = (split.labels or collocates)[number]
        groups = _groups(weights, grouping) if grouping else []
        senses.append(
            Sense(labels, float(weights.mean()), list(quoted), sources, collocates[number], groups)
        )
    return senses
