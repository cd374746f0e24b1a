"""The lists of words that users read, and the one place that decides what they leave out."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from spembed.arrays import Array, best_first
from spembed.declaring import check_count
from spembed.model.model import Model
from spembed.progress import log

WordList = list[tuple[str, float]]


def best_words(words: Sequence[str], scores: Array, top: int) -> WordList:
    """Return the words with the highest scores, less those at -inf and at exactly 0."""
    best = best_first(scores, check_count("top", top))
    best = best[np.isfinite(scores[best]) & (scores[best] != 0)]
    return [(words[row], min(1.0, float(scores[row]))) for row in best]


def excluded_ids(model: Model, word: str) -> Array:
    """Return the rows that have no place among a word's similar ones.

    Those are function words, for a content word, and its opposites, where β sets them apart.
    """
    row, saved = model.lookup.find(word), model.saved
    excluded = model.function_rows[:0] if row in model.function_rows else model.function_rows
    if row is not None and saved and saved.record.hides_opposites:
        return np.append(excluded, model.sure_opposites(row)[0])
    return excluded


def similar_words(
    model: Model, scores: Array, asked: Sequence[str], top: int, *, is_one_word: bool
) -> WordList:
    """Return the best words by their `scores`, without those `asked` about."""
    scores[model.known_rows(asked)] = -np.inf
    if is_one_word:
        scores[excluded_ids(model, asked[0])] = -np.inf
    return best_words(model.words, scores, top)


def opposite_words(model: Model, word: str, top: int) -> WordList:
    """Return a word's opposites that reach the model's threshold, best first."""
    rows, sure = model.sure_opposites(model.lookup.row(word))
    scores = np.zeros(len(model.words), np.float32)
    scores[rows] = sure
    found = best_words(model.words, scores, top)
    if not found and model.lack_of_contrast:
        log.warning("%s", model.lack_of_contrast)
    return found


def expansion(model: Model, seeds: list[str], against: list[str], top: int) -> WordList:
    """Return the words most like some seeds, less their likeness to the words `against` them."""

    def likeness(words: list[str]) -> Array:
        return model.space.scores(model.vectors(words).mean(axis=0)[None])[0]

    scores = likeness(seeds) - (np.maximum(likeness(against), 0) if against else 0)
    scores[model.rows(seeds + against)] = 0
    for row in model.rows(seeds) if model.saved else ():
        scores[model.sure_opposites(row)[0]] = 0
    scores[reduce(np.intersect1d, (excluded_ids(model, seed) for seed in seeds))] = 0
    return best_words(model.words, np.maximum(scores, 0), top)
