"""A text's terms, best first."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np
from scipy import special

from spembed.arrays import Array, best_first
from spembed.counting.function_words import function_words
from spembed.counting.terms import features
from spembed.counting.terms.features import NgramFeatures, Words
from spembed.counting.terms.ngrams import LONGEST, NgramTrie, count_ngrams
from spembed.numeric.ranker import shipped_ranker
from spembed.runner import Runner
from spembed.text.multiword import Text
from spembed.text.stream import looked_up
from spembed.text.tokens.identifiers import is_identifier
from spembed.text.tokens.normaliser import headword

LEAST_USES, MOST_LISTED, LEAST_SCORE = 5, 20_000, 0.03
# `--terms auto` takes so many of the terms that reach this score.
MOST_TAKEN, SURE = 3000, 0.05
# The least score of a term that the text defines an abbreviation by, twice or more.
DEFINED = 0.3
# What is left of a score if an end is a name or a verb. WordNet has many names, which few
# glossaries want, and the ranker saw only English, whose verbs have few forms.
UNWANTED_SHARE = 0.15
# A verb is spread over this many times the forms of the usual word, and over four or more.
VERB_FORMS = 2.5


@dataclass(frozen=True)
class Term:
    """`term` is its commonest wording. `score` goes from 0 to 1."""

    term: str
    count: int
    score: float


class TermCandidates:
    """The n-grams that occur `least` times, with the forms of a word counted together."""

    def __init__(
        self,
        text: Text,
        lemmas: Mapping[str, str],
        conjunction: str | None,
        least: int,
        runner: Runner,
    ) -> None:
        self._text, self._runner, vocabulary = text, runner, text.vocabulary
        ids = vocabulary.word_ids[text.counts[vocabulary.word_ids] > 1]
        forms = vocabulary.names(ids)
        is_word = [form.isalpha() or not is_identifier(form) for form in forms]
        ids, forms, numbers = ids[is_word], list(compress(forms, is_word)), dict[str, int]()
        word_of = np.full(len(text.counts), -1, np.int32)
        word_of[ids] = [numbers.setdefault(lemmas.get(form, form), len(numbers)) for form in forms]
        self.names = list(numbers)
        self.trie = count_ngrams(text.stream, word_of, least, runner)
        self._ids, self._known = ids, self._words(ids, conjunction)
        self.features = NgramFeatures(self.trie, self._known, runner)

    def _words(self, ids: Array, conjunction: str | None) -> Words:
        text, word_of, vocabulary = self._text, self.trie.word_of, self._text.vocabulary
        counts = np.bincount(word_of[ids], text.counts[ids], len(self.names))
        is_function = np.zeros(len(counts) + 1, bool)
        is_function[function_words(text, word_of, conjunction, self._runner)] = True
        kinds = np.full(len(word_of), features.BREAK, np.uint8)
        kinds[vocabulary.word_ids] = features.CONTENT
        kinds[is_function[word_of]] = features.FUNCTION
        joining = vocabulary.find([conjunction] if conjunction else [])
        kinds[joining[joining >= 0]] = features.CONJUNCTION
        is_function[word_of[joining[joining >= 0]]] = True
        return Words(
            counts, vocabulary.capitalised_in(word_of, len(counts)), is_function[:-1], kinds
        )

    def unwanted(self) -> Array:
        """Return which candidates start or end with a name, or with a verb of many forms."""
        known, words, ids = self._known, self.features.words, self._ids
        ends = np.array([words[:, 0], words[np.arange(len(words)), (words >= 0).sum(axis=1) - 1]])
        word_of, totals = self.trie.word_of[ids], np.maximum(known.counts, 1)
        vocabulary = self._text.vocabulary
        is_name = vocabulary.name_flags(self.trie.word_of, len(totals))
        is_name[word_of[vocabulary.is_acronym[ids]]] = False
        forms = np.exp(np.bincount(word_of, special.entr(self._text.counts[ids] / totals[word_of])))
        usual = np.median(forms[best_first(known.counts, 3000)])
        return (is_name | (forms > max(VERB_FORMS * usual, 4)))[ends].any(axis=0)

    def _wordings(self, chosen: Array) -> tuple[Array, Array]:
        """Return the distinct rows of a candidate, its types and one in brackets, with their
        counts.
        """
        words, numbers = self.features.words[chosen], []
        for length, level in enumerate(self.trie.levels, 2):
            fits = np.flatnonzero((words >= 0).sum(axis=1) == length)
            numbers.append(np.full(len(level.keys), -1))
            numbers[-1][self.trie.find(words[fits, :length])] = fits
        (bracket,) = self._text.vocabulary.find(["("])
        count = partial(_count_wordings, self.trie, self.trie.only(words[:, 0]), numbers, bracket)
        parts = self.trie.stream.scan(count, "Spelling terms", self._runner)
        return _distinct(*map(np.concatenate, zip(*parts, strict=True)))

    def terms(self, scores: Array) -> list[Term]:
        chosen = best_first(scores, MOST_LISTED)
        chosen = chosen[scores[chosen] >= LEAST_SCORE]
        (rows, counts), scores = self._wordings(chosen), scores[chosen]
        ids = np.unique(rows[:, 1:])
        names = map(headword, self._text.vocabulary.names(np.maximum(ids, 0)))
        name = dict(zip(ids.tolist(), names, strict=True))
        spelt = ([name[token] for token in row if token >= 0] for row in rows[:, 1:-1].tolist())
        usual: dict[int, list[str]] = {}
        for (number, *_, short), count, words in zip(rows.tolist(), counts, spelt, strict=True):
            usual.setdefault(number, words)
            if short >= 0 and count > 1 and _abbreviates(name[short], words):
                scores[number] = max(scores[number], DEFINED)
        totals = self.features.values["count"][chosen]
        terms = [
            Term(self._joined(usual[n]), int(totals[n]), round(float(scores[n]), 4)) for n in usual
        ]
        terms = [one for one in terms if " " in one.term or "'" not in one.term]  # Not `t'amo`.
        return sorted(terms, key=lambda term: (-term.score, -term.count, term.term))

    def _joined(self, words: list[str]) -> str:
        is_unspaced = self._text.vocabulary.tokenization.segmenter and not "".join(words).isascii()
        return "".join(words) if is_unspaced else " ".join(words).replace("' ", "'")


def _abbreviates(short: str, words: list[str]) -> bool:
    initials = "".join(part[:1] for word in words for part in word.split("-"))
    return initials in (short, short.removesuffix("s"))


def _distinct(rows: Array, counts: Array) -> tuple[Array, Array]:
    """Return the distinct rows and their summed counts, commonest first."""
    keys = rows @ np.cumprod(np.full(rows.shape[1], 0x1E3779B97F4A7C15))
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    totals = np.bincount(groups, counts).astype(np.int64)
    order = np.argsort(-totals, kind="stable")
    return rows[firsts[order]], totals[order]


def _count_wordings(
    trie: NgramTrie, firsts: Array, numbers: list[Array], bracket: int, shard: int
) -> tuple[Array, Array]:
    span, found = trie.stream.read(shard), []
    for length, (places, indices) in enumerate(trie.occurrences(span, firsts)[1:], 2):
        chosen = looked_up(numbers[length - 2], indices)
        tokens = span.tokens[places[chosen >= 0, None] + np.arange(LONGEST + 2)]
        short = np.where(tokens[:, length] == bracket, tokens[:, length + 1], -1)
        tokens[:, length:] = -1
        found.append(np.column_stack([chosen[chosen >= 0], tokens[:, :LONGEST], short]))
    rows = np.vstack(found)
    return _distinct(rows, np.ones(len(rows)))


def find_terms(
    text: Text, lemmas: Mapping[str, str], conjunction: str | None, least: int, runner: Runner
) -> list[Term]:
    found = TermCandidates(text, lemmas, conjunction, least, runner)
    if not len(found.features.words):
        return []
    seen = found.features.values
    scores = shipped_ranker(__package__, "terms").probabilities(seen, runner)
    scores = scores * seen["count"] / (seen["count"] + LEAST_USES)
    return found.terms(scores * np.where(found.unwanted(), UNWANTED_SHARE, 1))
