"""The lists of words that users read, and the one place that decides what they leave out."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from rapidfuzz import distance

from spembed.arrays import Array, best_first, unit_rows
from spembed.declaring import check_count
from spembed.model.model import Model
from spembed.progress import log

WordList = list[tuple[str, float]]

# The least cosine between two words' classes. A word that is spelt like the other needs the
# second, which `color` reaches beside `colour`, and `buyer` beside `buy` does not.
SAME_CLASS, SAME_USE = 0.3, 0.9
# From this probability on, a pair of synonyms is worth a person's look.
LIKELY = 0.2
# Words look alike if they start with so many letters, or share this much of their spelling. They
# then need this cosine between their topics.
SHARED_LETTERS, SPELT_ALIKE, SAME_TOPIC = 3, 0.65, 0.3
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


def _likely_synonyms(model: Model, rows: Array) -> list[int]:
    scored = (pair for row in rows for pair in model.scores_of("synonyms", row).items())
    return [other for other, probability in scored if probability >= LIKELY]


def _cosines(vectors: Array | None, own: Array, rows: Array) -> Array:
    """Return the cosines of some rows with the mean of their `own`: 1 where that is not known."""
    if vectors is None or not len(own):
        return np.ones(len(rows))
    return vectors[rows] @ unit_rows(vectors[own].sum(axis=0, keepdims=True))[0]


def _look_alike(first: str, second: str) -> bool:
    short, long = sorted((first, second), key=len)
    if len(short) >= SHARED_LETTERS and (short in long or long.startswith(short[:SHARED_LETTERS])):
        return True
    return distance.OSA.normalized_similarity(first, second) >= SPELT_ALIKE


def stand_ins(model: Model, words: Sequence[str], ranked: Array, top: int) -> list[int]:
    """Return the places in `ranked` of the first rows that could stand in some words' place.

    Those are of their class, or else likely synonyms. They are not their opposites, derivations
    or function words, and do not merely look like one of them.
    """
    own = model.known_rows(words)
    heads = [*(model.words[row] for row in own), *(w for w in words if not model.has(w))]
    left_out = [*reduce(np.intersect1d, (_function_rows(model, word) for word in words))]
    left_out += [row for word in words for row in _hidden_opposites(model, word)]
    is_likely = np.isin(ranked, _likely_synonyms(model, own))
    classes = _cosines(model.classes, own, ranked)
    is_fit = ~np.isin(ranked, left_out) & (is_likely | (classes >= SAME_CLASS))
    # A prior reads spelling, and so puts `redial` beside `red`.
    topics = _cosines(model.topics if model.has_prior else None, own, ranked)
    kept: dict[str, int] = {}
    for place in np.flatnonzero(is_fit).tolist():
        other = model.words[ranked[place]]
        # `purchase` may stand for `buy` though it is a noun too. `purchasing` then adds nothing.
        kin = [*heads, *(kept if classes[place] < SAME_CLASS else ())]
        if classes[place] < SAME_USE and any(model.morphology.is_derivation(w, other) for w in kin):
            continue
        is_borne_out = is_likely[place] or topics[place] >= SAME_TOPIC
        if is_borne_out or not any(_look_alike(word, other) for word in heads):
            kept[other] = place
        if len(kept) == top:
            break
    return list(kept.values())


def _best_stand_ins(model: Model, scores: Array, words: Sequence[str], top: int) -> WordList:
    ranked = best_first(scores, check_count("top", top) + len(model.function_rows) + SPARE)
    kept = ranked[stand_ins(model, words, ranked, top)]
    return best_words([model.words[row] for row in kept], scores[kept], top)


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
    if is_one_word and not unfiltered:
        return _best_stand_ins(model, scores, asked, top)
    if is_one_word:
        scores[_hidden_opposites(model, asked[0])] = -np.inf
    return best_words(model.words, scores, top)


def is_weak(model: Model, row: int) -> bool:
    """Return whether a word's vector rests on too few uses. A prior makes up for them."""
    return bool(model.counts[row] < ENOUGH_USES and not model.has_prior)


def opposite_words(model: Model, word: str, top: int, *, unfiltered: bool) -> WordList:
    """Return a word's likely opposites, best first. `unfiltered` adds the possible ones."""
    rows, sure = model.sure_opposites(model.lookup.row(word), likely=not unfiltered)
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
    if unfiltered:
        return best_words(model.words, np.maximum(scores, 0), top)
    return _best_stand_ins(model, np.maximum(scores, 0), seeds, top)
