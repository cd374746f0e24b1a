"""The lists of words that users read, and the one place that decides what they leave out."""

from collections.abc import Sequence
from functools import reduce
from itertools import islice

import numpy as np

from spembed.arrays import Array, best_first, unit_rows
from spembed.declaring import check_count
from spembed.model.model import Model
from spembed.progress import log

WordList = list[tuple[str, float]]

# The least cosine between two words' classes. A word that is spelt like the other needs the
# second, which `color` reaches beside `colour`, and `buyer` beside `buy` does not.
SAME_CLASS, SAME_USE = 0.3, 0.9
# A list looks past so many words that it leaves out.
SPARE = 200
# docs/benchmarks.md has the lists' accuracy by a word's uses.
ENOUGH_USES = 20


def best_words(words: Sequence[str], scores: Array, top: int) -> WordList:
    """Return the words with the highest scores, less those at -inf and at exactly 0."""
    best = best_first(scores, check_count("top", top))
    best = best[np.isfinite(scores[best]) & (scores[best] != 0)]
    return [(words[row], min(1.0, float(scores[row]))) for row in best]


def _function_rows(model: Model, word: str) -> Array:
    """Return the function words, unless the word is one of them."""
    return model.function_rows[: 0 if model.lookup.find(word) in model.function_rows else None]


def _hidden_opposites(model: Model, word: str) -> Array:
    row, saved = model.lookup.find(word), model.saved
    if row is None or not (saved and saved.record.hides_opposites):
        return np.empty(0, int)
    return model.sure_opposites(row)[0]


def _class_cosines(model: Model, words: Sequence[str], rows: Array) -> Array:
    """Return how well some rows match the words' class: 1 where that is not known."""
    known = model.known_rows(words)
    if model.classes is None or not len(known):
        return np.ones(len(rows))
    return model.classes[rows] @ unit_rows(model.classes[known].sum(axis=0, keepdims=True))[0]


def stand_ins(model: Model, word: str, ranked: Array, top: int) -> list[int]:
    """Return the places in `ranked` of the first rows that could stand in a word's place.

    Those are of its class, and are not its opposites, its derivations or function words.
    """
    cosines, row = _class_cosines(model, [word], ranked), model.lookup.find(word)
    left_out = np.append(_function_rows(model, word), _hidden_opposites(model, word))
    places = np.flatnonzero((cosines >= SAME_CLASS) & ~np.isin(ranked, left_out))
    head = word if row is None else model.words[row]
    kept = (
        place
        for place in places.tolist()
        if cosines[place] >= SAME_USE
        or not model.morphology.is_derivation(head, model.words[ranked[place]])
    )
    return list(islice(kept, top))


def similar_words(
    model: Model,
    scores: Array,
    asked: Sequence[str],
    top: int,
    *,
    is_one_word: bool,
    unfiltered: bool,
) -> WordList:
    """Return the best words by their `scores`, without those `asked` about."""
    scores[model.known_rows(asked)] = -np.inf
    if is_one_word:
        scores[_hidden_opposites(model, asked[0])] = -np.inf
    if unfiltered or not is_one_word:
        return best_words(model.words, scores, top)
    scores[_function_rows(model, asked[0])] = -np.inf
    ranked = best_first(scores, check_count("top", top) + SPARE)
    kept = ranked[stand_ins(model, asked[0], ranked, top)]
    return best_words([model.words[row] for row in kept], scores[kept], top)


def is_weak(model: Model, row: int) -> bool:
    """Return whether a word's vector rests on too few uses. A prior makes up for them."""
    has_prior = model.require_saved("Counting").record.settings.get("prior")
    return bool(model.counts[row] < ENOUGH_USES and not has_prior)


def opposite_words(model: Model, word: str, top: int) -> WordList:
    """Return a word's opposites that reach the model's threshold, best first."""
    rows, sure = model.sure_opposites(model.lookup.row(word))
    scores = np.zeros(len(model.words), np.float32)
    scores[rows] = sure
    found = best_words(model.words, scores, top)
    if not found and model.lack_of_contrast:
        log.warning("%s", model.lack_of_contrast)
    return found


def expansion(
    model: Model, seeds: list[str], against: list[str], top: int, *, unfiltered: bool
) -> WordList:
    """Return the words most like some seeds, less their likeness to the words `against` them."""

    def likeness(words: list[str]) -> Array:
        return model.space.scores(model.vectors(words).mean(axis=0)[None])[0]

    scores = likeness(seeds) - (np.maximum(likeness(against), 0) if against else 0)
    scores[model.rows(seeds + against)] = 0
    for row in model.rows(seeds) if model.saved else ():
        scores[model.sure_opposites(row)[0]] = 0
    scores[reduce(np.intersect1d, (_function_rows(model, seed) for seed in seeds))] = 0
    if not unfiltered:
        scores[_class_cosines(model, seeds, np.arange(len(scores))) < SAME_CLASS] = 0
    return best_words(model.words, np.maximum(scores, 0), top)
